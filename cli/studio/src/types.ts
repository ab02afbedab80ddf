// What the server sends and takes. See cli/src/studio.

export type Loc = "workspace" | "global" | "builtin";
export interface FlowId {
  loc: Loc;
  name: string;
}
export interface Draft {
  flow: FlowId;
  text: string;
}
export interface Seen {
  flow: FlowId;
  revision: string;
}
export interface Point {
  x: number;
  y: number;
}
export interface Port {
  node: string;
  port: string;
}
export type Inputs = Record<string, string>;

export type Scalar =
  { String: string } | { Integer: number } | { Float: number } | { Boolean: boolean };
export interface Call {
  action: string;
  params: Record<string, { Literal: Scalar } | { Ref: string }>;
}
export interface Decision {
  instructions: string;
  state_template: string | null;
  asks: {
    Noul?: { threshold: { Number?: number; Reference?: string } };
    Choice?: { criteria: Record<string, string> };
    Score?: { levels: string[]; at_least: string };
  };
}
export interface Case {
  syntax: "Shell" | "Glob" | "Regex";
  patterns: string[];
  except: string[];
}
export interface Match {
  input: string;
  cases: Record<string, Case>;
  wrappers: string[];
}
export interface Expression {
  condition: string;
  assign: Record<string, string>;
}
export interface FlowNode {
  id: string;
  label: string | null;
  inputs: Inputs;
  next: Record<string, string[]>;
  kind: { Decision?: Decision; Expression?: Expression; Action?: Call; Match?: Match };
}
export interface Definition {
  flow: {
    name: string;
    on: string;
    start: string[];
    enabled: boolean;
    enforce: boolean;
    blocking: boolean;
    budget_ms: number | null;
    when: string | null;
    inputs: Inputs;
  };
  constants: Record<string, Scalar>;
  nodes: FlowNode[];
  fallback: { inputs: Inputs; chains: Record<string, Call[]> };
  layout: Record<string, Point>;
}

export type NodeKind = "match" | "expression" | "noul" | "choice" | "score" | "action";
export interface Span {
  start: number;
  end: number;
}
export interface Diagnostic {
  file: string;
  code: string;
  message: string;
  path: string;
  node_id: string | null;
  line: number | null;
  hint: string | null;
  span?: Span | null;
}
export interface View {
  definition: Definition | null;
  nodes: { kind: NodeKind; ports: string[] }[];
  diagnostics: Diagnostic[];
  spans: [string, Span][];
}

export type Path = string[];
export type Literal = string | number | boolean | Literal[] | { [key: string]: Literal };
export type Edit =
  | { op: "set"; path: Path; value: Literal }
  | { op: "set_constant"; name: string; value: Scalar }
  | { op: "remove" | "raise"; path: Path }
  | { op: "rename"; path: Path; to: string }
  | { op: "add_node"; kind: string; at?: Point; from?: Port }
  | { op: "set_action"; path: Path; action: string }
  | { op: "connect" | "disconnect"; from: Port; to: string }
  | { op: "place"; id: string; at: Point };

export interface Inspection {
  offers: { reference: string; value_type: string | null }[];
  state: { Ok?: string; Err?: string } | null;
}

export interface Catalogue {
  triggers: {
    name: string;
    can_block: boolean;
    allowed_actions: string[];
    sample_payload: unknown;
  }[];
  actions: {
    name: string;
    kind: "verdict" | "effect";
    params: { name: string; value_type: string }[];
  }[];
  limits: { blocking_budget_ms: number };
}
export interface FlowRow {
  name: string;
  location: Loc;
  trigger: string | null;
  enabled: boolean;
  trusted: boolean;
  saved: "valid" | "invalid" | "deleted";
  running: "saved" | "earlier" | "none";
  shadowed_by: Loc | null;
  /** Why a built-in flow does not run here. */
  off?: string;
}
export interface Overview {
  status: {
    workspace: string;
    generation: number;
    trust: "trusted" | "untrusted" | "revoked";
    digests: { saved: string; running: string | null };
    older: boolean;
    inherited_from: string | null;
    flows: FlowRow[];
    workflows: FlowRow[];
    damage: string[];
    warnings: string[];
  };
  catalogue: Catalogue;
  /** What each action does, by name. */
  meanings: Record<string, string>;
  has_provider: boolean;
}
export type Lean = "weakens" | "widens" | "may_weaken" | "behaviour" | "none";
export interface Review {
  digest: string;
  mistakes: Diagnostic[];
  differences: {
    name: string;
    path: string;
    edit: string;
    changes: { impact: Lean; text: string }[];
  }[];
  lines: string[];
  impact_summary: string;
  impact: { changes: { id: string; call: string; before: string; after: string }[] } | null;
}
export interface Conflict {
  revision: string | null;
  stretches: { disk: string; draft: string }[];
}

export interface Failure {
  kind: string;
  message: string;
}
export interface NodeRecord {
  id: string;
  status: "not_reached" | "completed" | "failed";
  port: string | null;
  answer: { noul?: number; choice?: string; score?: number } | null;
  variables: Record<string, unknown>;
  error: Failure | null;
  selected_inputs?: Record<string, { captured: { value: unknown; cut: boolean } }>;
  evidence?: { kind: string; pattern?: string; subject?: string; except?: string; reason?: string };
}
export interface Proposal {
  node_id: string | null;
  action: string;
  params: Record<string, unknown>;
}
export interface RunRecord {
  run_id: string;
  mode: "live" | "sample" | "replay";
  started_at: string;
  duration_ms: number;
  event: { trigger: string; payload: unknown };
  nodes: NodeRecord[];
  batches: { node_ids: string[]; state: string }[];
  status: "success" | "skipped" | "failure";
  failure: Failure | null;
  actions: Proposal[];
  fallback_actions: Proposal[];
  cost_usd: number | null;
  application: {
    status: string;
    actions: { action: string; status: string; message: string | null }[];
  };
}
export interface Shown {
  record: RunRecord;
  invented: boolean;
}
export interface ReplayedNode {
  id: string;
  status: string;
}
export interface RunRow extends Pick<RunRecord, "run_id" | "started_at" | "mode" | "status"> {
  actions: string[];
  agent: string | null;
  subject: string | null;
}
export interface FlowHealth {
  name: string;
  runs: number;
  fired: number;
  verdicts: Record<string, number>;
  trial_verdicts: Record<string, number>;
  failures: number;
  fallbacks_applied: number;
  p50_ms: number | null;
  p95_ms: number | null;
  cost_usd: number | null;
  hourly_runs: number[];
  hourly_fired: number[];
}
export interface Health {
  window_start: string;
  events: number;
  capture_failures: number;
  flows: FlowHealth[];
}
