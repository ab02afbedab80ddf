// A record in words.

import type { Definition, NodeRecord, Proposal, RunRecord } from "../types";
import { spoken, textOf } from "../util";

const paramsOf = (proposal: Proposal) => Object.values(proposal.params).map(textOf).join(", ");

export const proposalText = (proposal: Proposal) =>
  [proposal.action, paramsOf(proposal)].filter(Boolean).join(": ");

/** Whether `valueOf` is a message from nav. In the user's text, a backtick is only a backtick. */
export const isMessage = ({ error, evidence }: NodeRecord) => Boolean(error ?? evidence?.reason);

/** What a node found or proposed. */
export function valueOf(
  { id, error, answer, evidence, variables, port }: NodeRecord,
  record: RunRecord,
): string {
  if (error) return `${spoken(error.kind)}: ${error.message}`;
  const proposal = record.actions.find((it) => it.node_id === id);
  if (proposal) return paramsOf(proposal) || proposal.action;
  if (answer) return answer.choice ?? String(Number((answer.noul ?? answer.score)?.toFixed(3)));
  if (evidence)
    return (
      evidence.reason ??
      (evidence.except ? `excused by ${evidence.except}` : (evidence.subject ?? ""))
    );
  const assigned = Object.entries(variables).map(([name, value]) => `${name} = ${textOf(value)}`);
  return assigned.length > 0 ? assigned.join(", ") : port === "then" ? "" : (port ?? "");
}

export function pathOf(record: RunRecord, flow?: Definition["flow"]): string {
  const actions = (proposals: Proposal[]) =>
    proposals.map((it) => it.action).join(", ") || "nothing";
  if (record.failure)
    return `failed (${spoken(record.failure.kind)}); the fallback proposes ${actions(record.fallback_actions)}`;
  if (record.status !== "skipped") return `proposes ${actions(record.actions)}`;
  if (record.mode !== "live" && flow?.enabled === false) return "skipped: the flow is disabled";
  return flow && flow.on !== record.event.trigger
    ? "skipped: another trigger"
    : "skipped: when is false";
}

export const timeOf = (at: string | number) =>
  new Date(at).toLocaleString(undefined, {
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: "2-digit",
  });
