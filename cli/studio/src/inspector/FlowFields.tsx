// What the trigger card stands for: the flow's header, constants and fallbacks.

import { X } from "lucide-react";
import { IconButton, Switch } from "../shell/parts";
import { edit, set } from "../state/draft";
import { useStudio } from "../state/store";
import type { Call, Definition, Inspection, Scalar } from "../types";
import { freshName, own } from "../util";
import { ActionFields, setAction, useAllowedActions } from "./ActionFields";
import { Add, Entry, Errors, Field, NumberText, Section, Select, Text, TextField } from "./fields";
import { Inputs } from "./Inputs";

interface Props {
  definition: Definition;
  offers: Inspection["offers"];
}

export function TriggerFields({ definition: { flow }, offers }: Props) {
  const triggers = useStudio((it) => it.overview?.catalogue.triggers);
  return (
    <>
      <div className="section">
        <Field label="Event it listens to" path={["flow", "on"]}>
          <Select
            label="Event it listens to"
            value={flow.on}
            options={triggers?.map(({ name }) => name) ?? []}
            onChange={(on) => set(["flow", "on"], on)}
          />
        </Field>
        <TextField
          label="When"
          path={["flow", "when"]}
          value={flow.when ?? ""}
          optional
          multiline
          placeholder="Always"
        />
        {["name", "version"].map((key) => (
          <Errors key={key} path={["flow", key]} />
        ))}
        <Errors path={["layout"]} deep />
      </div>
      <Inputs
        about="Declare an input here, then use its alias in `when`."
        owner={["flow"]}
        inputs={flow.inputs}
        offers={offers}
      />
    </>
  );
}

export function Budget({ definition: { flow } }: Props) {
  const catalogue = useStudio((it) => it.overview?.catalogue);
  const canBlock = catalogue?.triggers.find(({ name }) => name === flow.on)?.can_block;
  const budget = ["flow", "budget_ms"];
  const block = (value: boolean) =>
    edit(({ flow }) => [
      { op: "set", path: ["flow", "blocking"], value },
      value
        ? { op: "set", path: budget, value: flow.budget_ms ?? 1000 }
        : { op: "remove", path: budget },
    ]);
  return (
    <Section
      title="Blocking and budget"
      about="A blocking flow holds the event, and only it can give a verdict. One that is not enforced is only recorded."
    >
      <div className="entry">
        <Switch
          label="Blocking"
          checked={flow.blocking}
          disabled={!canBlock && !flow.blocking}
          onChange={block}
        />
        <Switch
          label="Enforced"
          checked={flow.enforce}
          onChange={(enforce) => set(["flow", "enforce"], enforce && null)}
        />
      </div>
      <Errors path={["flow", "blocking"]} />
      {flow.blocking && (
        <Field label={`Budget in ms, up to ${catalogue?.limits.blocking_budget_ms}`}>
          <NumberText
            label="Budget in ms"
            path={budget}
            whole
            value={flow.budget_ms}
            onChange={(ms) => set(budget, ms)}
          />
        </Field>
      )}
      <Errors path={budget} />
    </Section>
  );
}

function scalar(type: string, value: unknown): Scalar {
  if (type === "String") return { String: String(value) };
  if (type === "Boolean") return { Boolean: Boolean(value) };
  return type === "Integer"
    ? { Integer: Math.trunc(Number(value)) || 0 }
    : { Float: Number(value) || 0 };
}

export function Constants({ definition: { constants } }: Props) {
  const put = (name: string, value: Scalar) =>
    edit({ op: "set_constant", name, value }, `constants.${name}`);
  return (
    <Section title="Constants">
      {Object.entries(constants).map(([name, constant], index) => {
        const [type = "String", value] = Object.entries(constant)[0] ?? [];
        const [label, change] = [
          `Value of ${name}`,
          (value: unknown) => put(name, scalar(type, value)),
        ];
        return (
          <div key={index} className="box">
            <Entry what="constant" path={["constants", name]}>
              <Select
                label={`Type of ${name}`}
                value={type}
                options={["Float", "Integer", "String", "Boolean"]}
                onChange={(type) => put(name, scalar(type, value))}
              />
            </Entry>
            {type === "String" && <Text label={label} value={String(value)} onChange={change} />}
            {type === "Boolean" && (
              <Switch label={label} checked={value === true} onChange={change} />
            )}
            {typeof value === "number" && (
              <NumberText
                label={label}
                path={["constants", name]}
                whole={type === "Integer"}
                value={value}
                onChange={change}
              />
            )}
          </div>
        );
      })}
      <Add
        what="constant"
        onClick={() => put(freshName("VALUE", Object.keys(constants)), { Float: 0.75 })}
      />
    </Section>
  );
}

const FALLBACKS = ["on_failure", "on_timeout", "on_provider_error", "on_invalid_answer"];

export function Fallbacks({ definition: { fallback }, offers }: Props) {
  const aliases = ["failure_kind", "failure_message", ...Object.keys(fallback.inputs)];
  return (
    <>
      <Section
        title="Fallbacks"
        about="They replace all that a failed run proposed. With none, a blocking tool flow asks the Captain."
      >
        {FALLBACKS.map((key) => (
          <Chain key={key} name={key} chain={own(fallback.chains, key) ?? []} aliases={aliases} />
        ))}
      </Section>
      {Object.keys({ ...fallback.chains, ...fallback.inputs }).length > 0 && (
        <Inputs
          title="Inputs of the fallbacks"
          about="`failure_kind` and `failure_message` are always there."
          owner={["fallback"]}
          inputs={fallback.inputs}
          offers={offers}
        />
      )}
    </>
  );
}

function Chain({ name, chain, aliases }: { name: string; chain: Call[]; aliases: string[] }) {
  const actions = useAllowedActions();
  const pathTo = (depth: number) => ["fallback", name, ...Array<string>(depth).fill("then")];
  const prompt = chain.length > 0 ? "+ then…" : `+ ${name}…`;
  return (
    <div className={chain.length > 0 ? "box" : undefined} role="group" aria-label={name}>
      {chain.map((call, depth) => (
        <div key={depth} className="stack">
          <div className="entry">
            <h4>{depth > 0 ? "then" : name}</h4>
            <IconButton
              icon={X}
              label={`Remove ${call.action} and what follows`}
              onClick={() => void edit({ op: "remove", path: pathTo(depth) })}
            />
          </div>
          <ActionFields
            path={pathTo(depth)}
            call={call}
            callIn={({ fallback }) => fallback.chains[name]?.[depth]}
            aliases={aliases}
          />
          <Errors path={pathTo(depth)} />
        </div>
      ))}
      <Select
        label={`Add an action to ${name}`}
        prompt={prompt}
        options={actions}
        onChange={(action) => setAction(pathTo(chain.length), action)}
      />
    </div>
  );
}
