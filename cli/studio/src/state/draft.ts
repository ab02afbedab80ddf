// Opening, editing and undoing. Every edit is made by the server, on the draft's text.

import { call, messageOf, Problem } from "../api";
import { keyOf } from "../route";
import type { Definition, Edit, FlowId, Literal, Path, View } from "../types";
import { type Doc, forgetMistyped, inTurn, lockOf, state, TRIGGER, update } from "./store";

const UNDO_STEPS = 200;
/** Changes to one field that follow each other within this time are undone together. */
const TYPING_PAUSE_MS = 1000;

type Stored = Pick<Doc, "text" | "saved" | "revision">;

const DRAFT = "draft:";
const storageKey = (flow: FlowId) => DRAFT + keyOf(flow);
export const hasDraft = (flow: FlowId) => sessionStorage.getItem(storageKey(flow)) !== null;
export const hasAnyDraft = () => Object.keys(sessionStorage).some((key) => key.startsWith(DRAFT));
export const forgetDraft = (flow: FlowId) => sessionStorage.removeItem(storageKey(flow));

export function changeDoc(change: Partial<Doc>) {
  const { doc: old } = state();
  if (!old) return;
  const doc = { ...old, ...change };
  update({ doc });
  const stored: Stored = { text: doc.text, saved: doc.saved, revision: doc.revision };
  if (doc.text === doc.saved) forgetDraft(doc.flow);
  else sessionStorage.setItem(storageKey(doc.flow), JSON.stringify(stored));
}

function viewed(text: string, view: View): Partial<Doc> {
  const ids = new Set(view.definition?.nodes.map((node) => node.id));
  const canDraw = view.definition !== null && ids.size === view.nodes.length && !ids.has("trigger");
  return { view, checked: text, ...(canDraw && { drawn: view as Doc["drawn"] }) };
}

async function load(flow: FlowId): Promise<Doc> {
  const stored = JSON.parse(sessionStorage.getItem(storageKey(flow)) ?? "null") as Stored | null;
  const opened = await call("open", flow).catch((error: unknown) => {
    // A draft outlives its file, and Save then says what happened.
    if (stored && error instanceof Problem && error.status === 404) return null;
    throw error;
  });
  const fresh = {
    text: opened?.text ?? "",
    saved: opened?.text ?? "",
    revision: opened?.revision ?? "",
  };
  const texts = stored && stored.text !== fresh.text ? stored : fresh;
  if (texts === fresh) forgetDraft(flow);
  const view =
    opened && texts === fresh ? opened.view : await call("check", { flow, text: texts.text });
  return {
    flow,
    ...texts,
    path: opened?.path ?? null,
    readOnly: opened?.read_only?.message ?? null,
    view,
    checked: texts.text,
    drawn: null,
    ...viewed(texts.text, view),
    past: texts === fresh ? [] : [texts.saved],
    future: [],
  };
}

export const open = (flow: FlowId | null) =>
  inTurn(async () => {
    const blank = { selected: null, run: null, answers: {}, conflict: null, trouble: null };
    update({ mistyped: {} });
    streak = null;
    try {
      const doc = flow && (await load(flow));
      update({ ...blank, doc, ...(doc && !doc.drawn && { showsToml: true }) });
    } catch (error) {
      update({ ...blank, doc: null, trouble: messageOf(error) });
    }
  });

/** Shows the file as it is now. An undo past this would be saved over it with no conflict. */
export async function followDisk() {
  const { doc } = state();
  if (!doc) return;
  const { text, revision, view } = await call("open", doc.flow);
  if (revision === doc.revision && text === doc.text) return;
  if (state().doc?.text !== doc.text) return;
  lastChange = { field: "", at: 0 };
  streak = null;
  update({ mistyped: {} });
  changeDoc({ text, saved: text, revision, ...viewed(text, view), past: [], future: [] });
}

let lastChange = { field: "", at: 0 };

/**
 * The changes to one field that have followed each other. Each is made on the text `from` before the
 * first, so that what the field held on the way, such as half a line or nothing, costs no comment.
 */
let streak: { field: string; from: string; to: string; revision: string } | null = null;

function advance(text: string, rest: Partial<Doc>, field = "") {
  const { doc } = state();
  if (!doc) return;
  if (text === doc.text) return changeDoc(rest);
  const goesOn =
    field !== "" && field === lastChange.field && Date.now() - lastChange.at < TYPING_PAUSE_MS;
  lastChange = { field, at: Date.now() };
  const past = goesOn ? doc.past : [...doc.past.slice(-UNDO_STEPS), doc.text];
  changeDoc({ text, past, future: [], ...rest });
}

const check = () =>
  inTurn(async () => {
    const { doc } = state();
    if (!doc || doc.checked === doc.text) return;
    changeDoc(viewed(doc.text, await call("check", { flow: doc.flow, text: doc.text })));
  });

export function typeToml(text: string) {
  update({ mistyped: {} });
  advance(text, {}, "toml");
  void check();
}

function travel(from: "past" | "future", to: "past" | "future") {
  void inTurn(async () => {
    const { doc } = state();
    const text = doc?.[from].at(-1);
    if (!doc || text === undefined) return;
    lastChange = { field: "", at: 0 };
    update({ mistyped: {} });
    changeDoc({ text, [from]: doc[from].slice(0, -1), [to]: [...doc[to], doc.text] });
  });
  void check();
}

export const undo = () => travel("past", "future");
export const redo = () => travel("future", "past");
export const discard = () => typeToml(state().doc?.saved ?? "");

/** Edits that depend on a value are a function: what is drawn lags behind what was just typed. */
type Edits = Edit | Edit[] | ((definition: Definition) => Edit[]);

let waiting: { field: string; edits: Edits; done?: Promise<boolean> } | null = null;

/** Gives whether the edits were made. Edits to a `field` replace the ones to it just before. */
export function edit(edits: Edits, field = ""): Promise<boolean> {
  if (field !== "" && waiting?.field === field && waiting.done) {
    waiting.edits = edits;
    return waiting.done;
  }
  const turn: NonNullable<typeof waiting> = { field, edits };
  waiting = turn;
  turn.done = inTurn(async () => {
    if (waiting === turn) waiting = null;
    const { doc } = state();
    const lock = lockOf(doc);
    if (!doc?.drawn || lock) throw new Error(`nothing can be changed: ${lock}`);
    const edits = typeof turn.edits === "function" ? turn.edits(doc.drawn.definition) : turn.edits;
    const { revision } = doc;
    const goesOn =
      streak?.field === field && streak.to === doc.text && streak.revision === revision;
    const draft = { flow: doc.flow, text: streak && goesOn ? streak.from : doc.text };
    const { text, view } = await call("edit", { draft, edits: [edits].flat() });
    if (state().doc?.text !== doc.text) throw new Error("the text changed meanwhile; try again");
    streak = field === "" ? null : { field, from: draft.text, to: text, revision };
    advance(text, viewed(text, view), field);
    const cards = [TRIGGER, ...(view.definition?.nodes.map((node) => node.id) ?? [])];
    forgetMistyped((_, { card }) => !cards.includes(card ?? ""));
    if (state().notice?.tone === "bad") update({ notice: null });
    return true;
  }).then(Boolean);
  return turn.done;
}

/** `null` removes the key. */
export const set = (path: Path, value: Literal | null) =>
  edit(value === null ? { op: "remove", path } : { op: "set", path, value }, path.join("."));

export const rename = (path: Path, to: string) => edit({ op: "rename", path, to });
