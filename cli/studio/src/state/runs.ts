// Samples and replays.

import { call, Problem } from "../api";
import { own } from "../util";
import { refreshWithFlow } from "./sets";
import { inTurn, requireNumbers, type ShownRun, state, update } from "./store";

type State = ReturnType<typeof state>;

const triggerOf = (it: State) => it.doc?.drawn?.definition.flow.on ?? "";

export function payloadOf(it: State): string {
  const trigger = it.overview?.catalogue.triggers.find(({ name }) => name === triggerOf(it));
  return own(it.payloads, triggerOf(it)) ?? JSON.stringify(trigger?.sample_payload ?? {}, null, 2);
}

export function setPayload(text: string) {
  const payloads = { ...state().payloads, [triggerOf(state())]: text };
  update({ payloads });
  sessionStorage.setItem("payloads", JSON.stringify(payloads));
}

export function isInventing(it: State): boolean {
  const asks = it.doc?.drawn?.definition.nodes.some((node) => node.kind.Decision) ?? false;
  return asks && (it.invents ?? !it.overview?.has_provider);
}

const isUntrusted = (error: unknown) => error instanceof Problem && error.status === 403;

const show = (find: () => Promise<ShownRun | null>) =>
  inTurn(async () => {
    update({ isRunning: true, run: null });
    try {
      update({ run: await find(), notice: null });
    } catch (error) {
      // The refusal points to the banner, which the page may not know of yet.
      if (isUntrusted(error)) await refreshWithFlow();
      throw error;
    } finally {
      update({ isRunning: false });
    }
  });

export const runSample = () =>
  show(async () => {
    requireNumbers();
    const it = state();
    if (!it.doc) return null;
    const request = {
      draft: { flow: it.doc.flow, text: it.doc.text },
      payload: payloadOf(it),
      answers: isInventing(it) ? it.answers : null,
    };
    const original = await call("sample", request).catch((error: unknown) => {
      // What the user can mend is in there: the payload, or an answer.
      if (!isUntrusted(error)) update({ drawer: "payload" });
      throw error;
    });
    return { original, record: original.record };
  });

export const viewRun = (run_id: string) =>
  show(async () => {
    const original = await call("run", { run_id });
    update({ drawer: "run" });
    return { original, record: original.record };
  });

export const replay = (run_id: string) =>
  show(async () => {
    requireNumbers();
    const { doc } = state();
    if (!doc) return null;
    const draft = { flow: doc.flow, text: doc.text };
    const { original, nodes, outcome } = await call("replay", { draft, run_id });
    return { original, record: outcome, replayed: nodes };
  });

export const clearRun = () =>
  update(({ drawer }) => ({ run: null, drawer: drawer === "run" ? null : drawer }));
