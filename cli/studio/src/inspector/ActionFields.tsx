import { keyOf } from "../route";
import { Switch } from "../shell/parts";
import { edit, set } from "../state/draft";
import { state, useStudio } from "../state/store";
import type { Call, Definition, Edit, Literal, Path } from "../types";
import { own } from "../util";
import { Errors, Field, NumberText, Select, Text } from "./fields";

const NONE: string[] = [];
const WRITTEN = "written out";

export const useAllowedActions = () =>
  useStudio(
    ({ overview, doc }) =>
      overview?.catalogue.triggers.find(({ name }) => name === doc?.drawn?.definition.flow.on)
        ?.allowed_actions ?? NONE,
  );

export const setAction = (path: Path, action: string) => edit({ op: "set_action", path, action });

/** By flow and path, the parameters that an action had before it was changed to another. */
const setAside = new Map<string, Call["params"]>();

/** What one change of action drops, a later one brings back. */
function changeAction(path: Path, call: Call, action: string): Edit[] {
  const { doc, overview } = state();
  if (!doc) return [];
  const key = [keyOf(doc.flow), ...path].join(".");
  const known = { ...setAside.get(key), ...call.params };
  setAside.set(key, known);
  const wanted = overview?.catalogue.actions.find(({ name }) => name === action)?.params ?? [];
  // The server hands a lone text on, whatever its parameter is called.
  const isHandedOn = wanted.length === 1 && Object.keys(call.params).length === 1;
  const restored = wanted.flatMap(({ name }): Edit[] => {
    const param = isHandedOn ? undefined : own(known, name);
    if (!param) return [];
    const value =
      "Ref" in param ? { ref: param.Ref } : (Object.values(param.Literal)[0] as Literal);
    return [{ op: "set", path: [...path, "params", name], value }];
  });
  return [{ op: "set_action", path, action }, ...restored];
}

function literalOf(call: Call, name: string): unknown {
  const param = own(call.params, name);
  return param && "Literal" in param ? Object.values(param.Literal)[0] : "";
}

/** An action and its parameters, in a node or a fallback. */
export function ActionFields({
  path,
  call,
  callIn,
  aliases,
}: {
  path: Path;
  call: Call;
  /** Finds the same call in a later version of the flow. */
  callIn: (definition: Definition) => Call | undefined;
  aliases: string[];
}) {
  const offered = useStudio((it) =>
    it.overview?.catalogue.actions.find(({ name }) => name === call.action),
  );
  const actions = useAllowedActions();
  const editCall = (change: (latest: Call) => Edit[], field?: string) =>
    edit((definition) => change(callIn(definition) ?? call), field);
  return (
    <>
      <Field label="Action" path={[...path, "action"]}>
        <Select
          label="Action"
          value={call.action}
          options={actions}
          onChange={(action) =>
            editCall((latest) => changeAction(path, latest, action), [...path, "action"].join("."))
          }
        />
      </Field>
      {offered?.params.map(({ name, value_type }) => {
        const at = [...path, "params", name];
        const param = own(call.params, name);
        const alias = param && "Ref" in param ? param.Ref : null;
        const value = literalOf(call, name);
        const append = (text: string) =>
          editCall((latest) => [
            { op: "set", path: at, value: String(literalOf(latest, name)) + text },
          ]);
        const source = (choice: string) =>
          set(at, choice === WRITTEN ? `{${alias}}` : { ref: choice });
        return (
          <div key={name} className="stack">
            {alias === null && (
              <Field label={name}>
                {value_type === "string" ? (
                  <Text
                    label={name}
                    multiline
                    prose
                    value={String(value)}
                    onChange={(text) => set(at, text)}
                  />
                ) : value_type === "boolean" ? (
                  <Switch
                    label={name}
                    checked={value === true}
                    onChange={(flag) => set(at, flag)}
                  />
                ) : (
                  <NumberText
                    label={name}
                    path={at}
                    whole={value_type === "integer"}
                    value={Number(value)}
                    onChange={(number) => set(at, number)}
                  />
                )}
              </Field>
            )}
            {alias === null && aliases.length > 0 && (
              <div className="chips">
                {aliases.map((it) => (
                  <button
                    key={it}
                    className="chip"
                    title="Append this placeholder"
                    onClick={() => void append(`{${it}}`)}
                  >{`{${it}}`}</button>
                ))}
              </div>
            )}
            {(alias !== null || aliases.length > 0) && (
              <Field label={`Source of ${name}`}>
                <Select
                  label={`Source of ${name}`}
                  value={alias ?? WRITTEN}
                  options={[WRITTEN, ...aliases]}
                  onChange={source}
                />
              </Field>
            )}
          </div>
        );
      })}
      <Errors path={[...path, "params"]} deep />
    </>
  );
}
