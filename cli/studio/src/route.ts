import type { FlowId, Loc } from "./types";

const LOCS: Loc[] = ["workspace", "global", "builtin"];

export function readRoute(): { workspace: string | null; flow: FlowId | null } {
  const query = new URLSearchParams(location.hash.replace(/^[^?]*/, ""));
  const name = query.get("flow");
  const loc = LOCS.find((loc) => loc === query.get("loc")) ?? "workspace";
  return { workspace: query.get("ws"), flow: name ? { loc, name } : null };
}

export function routeTo(workspace: string, flow?: FlowId): string {
  const query = new URLSearchParams({
    ws: workspace,
    ...(flow && { flow: flow.name, loc: flow.loc }),
  });
  return `#/studio?${query.toString().replaceAll("%2F", "/")}`;
}

export const keyOf = (flow: FlowId) => `${flow.loc}/${flow.name}`;
