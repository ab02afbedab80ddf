// Saving, trusting and reloading.

import { call, messageOf, Problem } from "../api";
import type { Conflict, FlowId, FlowRow, Overview } from "../types";
import { changeDoc, followDisk } from "./draft";
import { inTurn, isUnsaved, requireNumbers, state, tell, type Tone, update } from "./store";

export async function refresh() {
  try {
    const overview = await call("overview", {});
    const review = overview.status.trust === "trusted" ? null : await call("review", {});
    update({ overview, review });
  } catch (error) {
    if (state().overview) throw error;
    update({ trouble: messageOf(error) });
  }
}

/** The canvas must not show one version while another is trusted or reloaded. A draft is left as it is. */
export async function refreshWithFlow() {
  await refresh();
  const { doc, overview } = state();
  if (!doc || !overview || isUnsaved(state())) return;
  if ((rowOf(overview, doc.flow)?.saved ?? "deleted") !== "deleted") await followDisk();
}

/** For when the user comes back from another window. */
export const catchUp = () => inTurn(refreshWithFlow);

/** With `over`, the draft replaces the version that the conflict showed. */
export const save = (over?: Conflict) =>
  inTurn(async () => {
    requireNumbers();
    const { doc } = state();
    if (!doc || doc.text === doc.saved) return;
    const draft = { flow: doc.flow, text: doc.text };
    try {
      const written = await call("save", {
        draft,
        revision: (over ?? doc).revision,
        overwrite: over !== undefined,
      });
      await refresh().finally(() =>
        changeDoc({ saved: draft.text, revision: written.revision ?? "" }),
      );
      update({ conflict: null, notice: null });
      if (written.kept) tell("quiet", `Saved. The other version is kept in ${written.kept}`);
    } catch (error) {
      if (!(error instanceof Problem && error.conflict)) throw error;
      update({ conflict: error.conflict });
    }
  });

export const takeDiskVersion = () =>
  inTurn(async () => {
    const { doc } = state();
    if (!doc) return;
    const { kept } = await call("keep", { flow: doc.flow, text: doc.text });
    await followDisk();
    await refresh();
    update({ conflict: null });
    tell("quiet", `Your draft is kept in ${kept}`);
  });

export const trust = (digest: string) =>
  inTurn(async () => {
    const { succeeded, said } = await call("trust", { digest }).finally(refreshWithFlow);
    if (succeeded) tell("good", "Trusted. Nothing that runs has changed until you reload.");
    else tell("bad", said);
  });

export const reload = () =>
  inTurn(async () => {
    const { succeeded, said } = await call("reload", {});
    await refreshWithFlow();
    const { doc } = state();
    const leftOut = doc && doc.text !== doc.saved ? "\nYour unsaved draft is not part of it." : "";
    const warns = leftOut !== "" || /^warning: /m.test(said);
    tell(!succeeded ? "bad" : warns ? "caution" : "good", said + leftOut);
  });

export const rowOf = ({ status }: Overview, { name, loc }: FlowId) =>
  status.flows.find((row) => row.name === name && row.location === loc);

/** In the words of `nav flows status`. */
export function standingOf(row: FlowRow, { older }: Overview["status"]): [Tone, string] {
  if (older && row.location === "workspace" && row.running !== "saved")
    return [
      "quiet",
      `older · ${row.running === "none" ? "no longer runs" : "a later version runs"}`,
    ];
  if (row.saved === "invalid") return ["bad", "invalid"];
  if (row.saved === "deleted") return ["caution", "deleted · still runs"];
  if (row.running !== "saved")
    return ["caution", row.trusted ? "saved · not reloaded" : "saved · not trusted"];
  if (row.shadowed_by) return ["quiet", `shadowed by the ${row.shadowed_by} flow`];
  if (row.off) return ["quiet", "off"];
  return row.enabled ? ["good", "running"] : ["quiet", "disabled"];
}
