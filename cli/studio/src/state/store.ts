import { create } from "zustand";
import { messageOf } from "../api";
import type * as T from "../types";

export const TRIGGER = "trigger";

/** The flow that is open. Its text is the only thing that is edited; all else follows from it. */
export interface Doc extends T.Draft {
  path: string | null;
  readOnly: string | null;
  /** The file that the draft began from. */
  saved: string;
  revision: string;
  /** Of the latest text that was checked, which is `checked`. */
  view: T.View;
  checked: string;
  /** The latest view that could be drawn. */
  drawn: (T.View & { definition: T.Definition }) | null;
  past: string[];
  future: string[];
}

export interface ShownRun {
  /** What View run and Replay act on. */
  original: T.Shown;
  /** What the canvas shows. A replay that cannot be compared has none. */
  record: T.RunRecord | null;
  replayed?: T.ReplayedNode[];
}

export type Tone = "good" | "caution" | "bad" | "quiet";
export type Drawer = "payload" | "run" | "runs" | "health";
export type Dialog = "new" | "rename" | "duplicate" | "delete" | "keys";

interface Mistyped {
  text: string;
  label: string;
  /** Whose inspector has the field. */
  card: string | null;
}

interface State {
  overview: T.Overview | null;
  review: T.Review | null;
  /** Why there is no overview, or no flow. */
  trouble: string | null;
  doc: Doc | null;
  selected: string | null;
  /** By path, the numeric fields whose text is no number, and so cannot be in the draft. */
  mistyped: Record<string, Mistyped>;
  showsToml: boolean;
  notice: { tone: Tone; text: string } | null;
  dialog: Dialog | null;
  conflict: T.Conflict | null;
  drawer: Drawer | null;
  run: ShownRun | null;
  isRunning: boolean;
  /** By trigger. */
  payloads: Record<string, string>;
  /** By node id. */
  answers: Record<string, string | number>;
  /** `null` leaves it to whether there is a provider. */
  invents: boolean | null;
}

export const useStudio = create<State>(() => ({
  overview: null,
  review: null,
  trouble: null,
  doc: null,
  selected: null,
  mistyped: {},
  showsToml: false,
  notice: null,
  dialog: null,
  conflict: null,
  drawer: null,
  run: null,
  isRunning: false,
  payloads: JSON.parse(sessionStorage.getItem("payloads") ?? "{}") as Record<string, string>,
  answers: {},
  invents: null,
}));

export const { getState: state, setState: update } = useStudio;

export const tell = (tone: Tone, text: string) => update({ notice: { tone, text } });

let queue: Promise<unknown> = Promise.resolve();

/** Runs `task` after all before it, so that a save sees every edit. A failure is shown. */
export function inTurn<V>(task: () => Promise<V>): Promise<V | undefined> {
  const result = queue.then(task).catch((error: unknown) => {
    tell("bad", messageOf(error));
    return undefined;
  });
  queue = result;
  return result;
}

/** Why the canvas and the inspector take no edits. */
export function lockOf(doc: Doc | null): string | null {
  if (!doc) return "no flow is open";
  return doc.readOnly ?? (doc.drawn === doc.view ? null : "the TOML cannot be read as a flow");
}

/** Whether anything has been typed that the file does not have. */
export const isUnsaved = ({ doc, mistyped }: State) =>
  doc !== null && (doc.text !== doc.saved || Object.keys(mistyped).length > 0);

export const forgetMistyped = (isGone: (path: string, entry: Mistyped) => boolean) =>
  update(({ mistyped }) => ({
    mistyped: Object.fromEntries(Object.entries(mistyped).filter((it) => !isGone(...it))),
  }));

/** Fails, and shows the field, while the draft has another number than the user meant. */
export function requireNumbers() {
  const [first] = Object.values(state().mistyped);
  if (!first) return;
  update({ selected: first.card, showsToml: false });
  throw new Error(`${first.label} is not a valid number; mend it first`);
}

export const useLocked = () => useStudio((it) => lockOf(it.doc) !== null);
