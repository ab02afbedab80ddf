// Turns a view of the draft, and a run, into cards and wires.

import type { Edge, Node } from "@xyflow/react";
import { isMessage, valueOf } from "../runs/describe";
import { type Doc, type ShownRun, TRIGGER } from "../state/store";
import type { FlowNode, NodeKind, Port } from "../types";
import { classes, own, spoken, textOf } from "../util";
import { lookOf } from "./looks";

export type Drawn = NonNullable<Doc["drawn"]>;

export type CardData = {
  kind: NodeKind | "trigger";
  /** The action's name, or else the kind. */
  look: string;
  title: string;
  caption: string;
  summary: string;
  ports: { name: string; note: string; targets: string[] }[];
  errors: string[];
  run: { status: string; port: string | null; value: string; isMessage?: boolean } | null;
};
export type CardNode = Node<CardData, "card">;
export type Wire = Edge<{ from: Port }>;

// These are the sizes in canvas.css. Knowing them lets the layout come before the first paint.
export const CARD_WIDTH = 188;
export const heightOf = (card: CardData) => 88 + 20 * card.ports.length;

function summaryOf({ kind, inputs }: FlowNode): string {
  if (kind.Match) {
    const patterns = Object.values(kind.Match.cases).flatMap((it) => it.patterns);
    return patterns.length === 1
      ? patterns.join()
      : `${own(inputs, kind.Match.input) ?? kind.Match.input}\n${patterns.length} patterns`;
  }
  const params = Object.values(kind.Action?.params ?? {});
  const texts = params.map((param) =>
    "Ref" in param ? param.Ref : textOf(Object.values(param.Literal)[0]),
  );
  return (
    kind.Decision?.instructions ??
    kind.Expression?.condition ??
    (texts.join(", ") || lookOf(kind.Action?.action ?? "").does)
  );
}

function noteOn(port: string, { kind }: FlowNode): string {
  const { Noul, Score } = kind.Decision?.asks ?? {};
  if (Noul && port === "yes")
    return `≥ ${Noul.threshold.Number ?? Noul.threshold.Reference?.replace("constant.", "")}`;
  return Score && port === "at_least" ? Score.at_least : "";
}

function runOf(id: string, run: ShownRun | null): CardData["run"] {
  if (!run) return null;
  const { record, replayed } = run;
  if (!record) {
    const status = replayed?.find((node) => node.id === id)?.status ?? "not_reached";
    const isAtFault = !["comparable", "not_reached"].includes(status);
    return {
      status: isAtFault ? "failed" : "not_reached",
      port: null,
      value: isAtFault ? spoken(status) : "",
    };
  }
  if (id === TRIGGER) {
    const began = record.nodes.some((node) => node.status !== "not_reached");
    return {
      status: "completed",
      port: began ? "event" : null,
      value: record.status === "skipped" ? "skipped" : "",
    };
  }
  const node = record.nodes.find((node) => node.id === id);
  return {
    status: node?.status ?? "not_reached",
    port: node?.port ?? null,
    value: node ? valueOf(node, record) : "",
    isMessage: node && isMessage(node),
  };
}

export function cardsOf(
  { definition, nodes, diagnostics }: Drawn,
  run: ShownRun | null,
): Map<string, CardData> {
  const { flow } = definition;
  const marks = (id: string) => ({
    errors: diagnostics.filter((it) => (it.node_id ?? TRIGGER) === id).map((it) => it.message),
    run: runOf(id, run),
  });
  const cards = new Map<string, CardData>();
  cards.set(TRIGGER, {
    kind: "trigger",
    look: "trigger",
    title: flow.on,
    caption: [
      "trigger",
      flow.blocking && `blocks ${flow.budget_ms ?? "?"} ms`,
      !flow.enforce && "trial",
    ]
      .filter(Boolean)
      .join(" · "),
    summary: flow.when ? `when ${flow.when}` : "every event",
    ports: [{ name: "event", note: "", targets: flow.start }],
    ...marks(TRIGGER),
  });
  definition.nodes.forEach((node, index) => {
    const { kind = "action", ports = [] } = nodes[index] ?? {};
    const look = node.kind.Action?.action ?? kind;
    const readsShell = Object.values(node.kind.Match?.cases ?? {}).some(
      (it) => it.syntax === "Shell",
    );
    const canBeTaken = (port: string) =>
      !node.kind.Match || port !== "unknown" || readsShell || own(node.next, port)?.length;
    cards.set(node.id, {
      kind,
      look,
      title: node.label || node.id,
      caption: node.label ? `${look} · ${node.id}` : look,
      summary: summaryOf(node),
      ports: ports
        .filter(canBeTaken)
        .map((name) => ({ name, note: noteOn(name, node), targets: own(node.next, name) ?? [] })),
      ...marks(node.id),
    });
  });
  return cards;
}

export function wiresOf(cards: Map<string, CardData>): Wire[] {
  return [...cards].flatMap(([node, { ports, run }]) =>
    ports.flatMap(({ name: port, targets }) =>
      [...new Set(targets)]
        .filter((target) => cards.has(target))
        .map((target) => ({
          id: `${node}.${port}.${target}`,
          source: node,
          sourceHandle: port,
          target,
          data: { from: { node, port } },
          ariaLabel: `Wire from ${node} ${port} to ${target}`,
          className: classes(run && (run.port === port ? "taken" : "passed-over")),
        })),
    ),
  );
}
