import { Trash2, X } from "lucide-react";
import { useCallback, useMemo } from "react";
import { call } from "../api";
import { Badge } from "../canvas/Card";
import { focusCard } from "../canvas/focus";
import { type CardData, cardsOf, type Drawn } from "../canvas/graph";
import { lookOf } from "../canvas/looks";
import { IconButton } from "../shell/parts";
import { edit, rename } from "../state/draft";
import { payloadOf } from "../state/runs";
import { TRIGGER, update, useLocked, useStudio } from "../state/store";
import type { FlowId, FlowNode, Inspection } from "../types";
import { own, useLoaded } from "../util";
import { ActionFields } from "./ActionFields";
import { Errors, Field, Section, Select, Text, TextField } from "./fields";
import { Budget, Constants, Fallbacks, TriggerFields } from "./FlowFields";
import { Inputs } from "./Inputs";
import { DecisionFields, ExpressionFields, MatchFields, StatePreview } from "./NodeFields";

export function Inspector() {
  const doc = useStudio((it) => it.doc);
  const id = useStudio((it) => it.selected);
  return (
    doc?.drawn &&
    id !== null && <Panel key={id} id={id} flow={doc.flow} text={doc.checked} drawn={doc.drawn} />
  );
}

function Panel({
  id,
  flow,
  text,
  drawn,
}: {
  id: string;
  flow: FlowId;
  text: string;
  drawn: Drawn;
}) {
  const isLocked = useLocked();
  const payload = useStudio(payloadOf);
  const inspection = useLoaded(
    useCallback(
      () => call("inspect", { draft: { flow, text }, owner: id, payload }),
      [flow, text, id, payload],
    ),
  ).value;
  const cards = useMemo(() => cardsOf(drawn, null), [drawn]);
  const { definition } = drawn;
  const [card, node] = [cards.get(id), definition.nodes.find((node) => node.id === id)];
  if (!card) return null;
  const whole = { definition, offers: inspection?.offers ?? [] };
  return (
    <section
      className="panel inspector"
      aria-label="Inspector"
      tabIndex={-1}
      onKeyDown={(event) => event.key === "Escape" && focusCard(id)}
    >
      <div className="title">
        <Badge look={card.look} />
        <h2>
          {node ? card.title : "Trigger and flow"}
          <small>{lookOf(card.look).does}</small>
        </h2>
        {node && (
          <IconButton
            icon={Trash2}
            label="Remove node"
            disabled={isLocked}
            onClick={() => void edit({ op: "remove", path: ["node", id] })}
          />
        )}
        <IconButton
          icon={X}
          label="Close the inspector"
          onClick={() => update({ selected: null })}
        />
      </div>
      <div className="scroll" tabIndex={isLocked ? 0 : undefined}>
        <fieldset disabled={isLocked}>
          {node ? <NodePanel node={node} inspection={inspection} /> : <TriggerFields {...whole} />}
          <Wires id={id} card={card} cards={cards} />
          {!node && (
            <>
              <Budget {...whole} />
              <Constants {...whole} />
              <Fallbacks {...whole} />
            </>
          )}
        </fieldset>
      </div>
    </section>
  );
}

function NodePanel({ node, inspection }: { node: FlowNode; inspection?: Inspection }) {
  const { Match, Expression, Decision, Action } = node.kind;
  const [path, aliases, offers] = [
    ["node", node.id],
    Object.keys(node.inputs),
    inspection?.offers ?? [],
  ];
  async function changeId(to: string) {
    const before = useStudio.getState().selected;
    // The user may have left this field by selecting another card.
    if (
      (await rename(path, to)) &&
      [node.id, null].includes(useStudio.getState().selected) &&
      before === node.id
    )
      update({ selected: to });
  }
  const about = Decision
    ? "The evidence that is sent with the question."
    : "The event, and what the nodes before this one found.";
  return (
    <>
      <div className="section">
        <div className="pair">
          <Field label="Id">
            <Text label="Id" value={node.id} whenDone onChange={changeId} />
          </Field>
          <TextField
            label="Label"
            path={[...path, "label"]}
            value={node.label ?? ""}
            optional
            prose
            placeholder="Optional"
          />
        </div>
        <Errors path={[...path, "id"]} />
        {Action && (
          <ActionFields
            path={path}
            call={Action}
            callIn={({ nodes }) => nodes.find((it) => it.id === node.id)?.kind.Action}
            aliases={aliases}
          />
        )}
      </div>
      {Match && (
        <MatchFields
          path={path}
          match={Match}
          aliases={aliases}
          hasUnknown={own(node.next, "unknown") !== undefined}
        />
      )}
      {Expression && <ExpressionFields path={path} expression={Expression} />}
      {Decision && <DecisionFields path={path} decision={Decision} offers={offers} />}
      <Inputs
        about={about}
        owner={path}
        inputs={node.inputs}
        offers={offers}
        readsArguments={Match !== undefined}
      />
      {Decision && <StatePreview id={node.id} decision={Decision} preview={inspection?.state} />}
    </>
  );
}

/** The way to wire without a mouse. */
function Wires({ id, card, cards }: { id: string; card: CardData; cards: Map<string, CardData> }) {
  const others = [...cards.keys()].filter((other) => other !== id && other !== TRIGGER);
  return (
    <Section title="Wires">
      {card.ports.map(({ name: port, targets }) => {
        const from = { node: id, port };
        return (
          <div key={port} className="wires">
            <code title={port}>{port}</code>
            <div className="chips">
              {[...new Set(targets)].map((to) => (
                <button
                  key={to}
                  className="chip on"
                  aria-label={`Remove the wire from ${port} to ${to}`}
                  onClick={() => void edit({ op: "disconnect", from, to })}
                >
                  {to} <X />
                </button>
              ))}
              <Select
                label={`Wire ${port} to`}
                prompt="+ wire to…"
                options={others.filter((to) => !targets.includes(to))}
                onChange={(to) => edit({ op: "connect", from, to })}
              />
            </div>
          </div>
        );
      })}
      <Errors path={id === TRIGGER ? ["flow", "start"] : ["node", id, "next"]} deep />
    </Section>
  );
}
