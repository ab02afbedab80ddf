import { Switch } from "../shell/parts";
import { edit, set } from "../state/draft";
import { useStudio } from "../state/store";
import type { Call, Path } from "../types";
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

/** An action and its parameters, in a node or a fallback. */
export function ActionFields({
  path,
  call,
  aliases,
}: {
  path: Path;
  call: Call;
  aliases: string[];
}) {
  const offered = useStudio((it) =>
    it.overview?.catalogue.actions.find(({ name }) => name === call.action),
  );
  const actions = useAllowedActions();
  return (
    <>
      <Field label="Action" path={[...path, "action"]}>
        <Select
          label="Action"
          value={call.action}
          options={actions}
          onChange={(action) => setAction(path, action)}
        />
      </Field>
      {offered?.params.map(({ name, value_type }) => {
        const at = [...path, "params", name];
        const param = own(call.params, name);
        const alias = param && "Ref" in param ? param.Ref : null;
        const value: unknown = param && "Literal" in param ? Object.values(param.Literal)[0] : "";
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
                    onClick={() => void set(at, `${String(value)}{${it}}`)}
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
