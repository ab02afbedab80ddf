import type * as T from "./types";

interface Written {
  revision: string | null;
  kept: string | null;
}
interface Outcome {
  succeeded: boolean;
  said: string;
}
type Nothing = Record<string, never>;

/** Each call's request and answer. */
interface Calls {
  overview: [Nothing, T.Overview];
  review: [Nothing, T.Review];
  trust: [{ digest: string }, Outcome];
  reload: [Nothing, Outcome];
  open: [
    T.FlowId,
    {
      text: string;
      revision: string;
      path: string | null;
      read_only: { message: string } | null;
      view: T.View;
    },
  ];
  check: [T.Draft, T.View];
  edit: [{ draft: T.Draft; edits: T.Edit[] }, { text: string; view: T.View }];
  inspect: [{ draft: T.Draft; owner: string; payload: string }, T.Inspection];
  save: [{ draft: T.Draft; revision: string | null; overwrite: boolean }, Written];
  keep: [T.Draft, Written];
  create: [{ flow: T.FlowId; on: string }, Written];
  copy: [{ from: T.Seen; to: T.FlowId }, Written];
  rename: [{ from: T.Seen; name: string }, Written];
  delete: [T.Seen, Written];
  sample: [{ draft: T.Draft; payload: string; answers: Record<string, unknown> | null }, T.Shown];
  runs: [T.FlowId, T.RunRow[]];
  run: [{ run_id: string }, T.Shown];
  replay: [
    { draft: T.Draft; run_id: string },
    { original: T.Shown; nodes: T.ReplayedNode[]; outcome: T.RunRecord | null },
  ];
  health: [Nothing, T.Health];
}

export class Problem extends Error {
  constructor(
    message: string,
    readonly status = 0,
    readonly conflict?: T.Conflict,
  ) {
    super(message);
  }
}

export const messageOf = (error: unknown) =>
  error instanceof Error ? error.message : String(error);

// Storage belongs to this port alone, and the token dies with the launch that listens on it.
const TOKEN = "token";
let offered = new URLSearchParams(location.search).get(TOKEN);

/** A token is kept only once it has worked, so a link with a wrong one cannot displace it. */
function keepToken() {
  if (offered === null) return;
  localStorage.setItem(TOKEN, offered);
  offered = null;
  history.replaceState(null, "", location.pathname + location.hash);
}

export async function call<Name extends keyof Calls>(
  name: Name,
  request: Calls[Name][0],
): Promise<Calls[Name][1]> {
  const response = await fetch(`/api/${name}`, {
    method: "POST",
    headers: { authorization: `Bearer ${offered ?? localStorage.getItem(TOKEN) ?? ""}` },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Problem("the Studio's server does not answer; is `nav studio` still running?");
  });
  if (response.ok) {
    keepToken();
    return (await response.json()) as Calls[Name][1];
  }
  const unexplained = { message: `the server refused: ${response.statusText}` };
  const body = (await response.json().catch(() => unexplained)) as {
    message: string;
    hint?: string | null;
    conflict?: T.Conflict;
  };
  throw new Problem(
    [body.message, body.hint].filter(Boolean).join("; "),
    response.status,
    body.conflict,
  );
}
