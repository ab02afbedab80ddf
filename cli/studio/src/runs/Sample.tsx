import { json } from "@codemirror/legacy-modes/mode/javascript";
import { FlaskConical } from "lucide-react";
import { CodeEditor } from "../code/CodeEditor";
import { NotANumber, Select } from "../inspector/fields";
import { Switch } from "../shell/parts";
import { isInventing, payloadOf, setPayload } from "../state/runs";
import { update, useStudio } from "../state/store";
import type { Decision } from "../types";
import { numberIn, own } from "../util";

export function Sample() {
  const payload = useStudio(payloadOf);
  const nodes = useStudio((it) => it.doc?.drawn?.definition.nodes);
  const hasProvider = useStudio((it) => it.overview?.has_provider);
  const invents = useStudio(isInventing);
  const decisions =
    nodes?.flatMap(({ id, kind }) => (kind.Decision ? [{ id, decision: kind.Decision }] : [])) ??
    [];
  return (
    <>
      <div className="payload">
        <CodeEditor
          label="Sample payload JSON"
          language={json}
          text={payload}
          onChange={setPayload}
          ownUndo
        />
      </div>
      {decisions.length > 0 && (
        <div className="answers">
          <Switch
            label="Type the answers myself"
            checked={invents}
            onChange={(invents) => update({ invents })}
          />
          {invents && (
            <p className="invented">
              <FlaskConical /> {hasProvider ? "" : "No provider is configured. "}These answers are
              invented.
            </p>
          )}
          {invents ? (
            decisions.map((it) => <Answer key={it.id} {...it} />)
          ) : (
            <p className="about">
              {hasProvider
                ? "A sample really asks the provider."
                : "No provider is configured, so a decision fails and the fallback is shown."}
            </p>
          )}
        </div>
      )}
    </>
  );
}

function Answer({ id, decision: { asks, instructions } }: { id: string; decision: Decision }) {
  const answer = useStudio((it) => own(it.answers, id));
  const label = `Answer of ${id}`;
  const give = (value: string | number) =>
    update(({ answers }) => ({
      answers: Object.fromEntries(
        Object.entries({ ...answers, [id]: value }).filter(([, it]) => it !== ""),
      ),
    }));
  return (
    <label title={instructions}>
      <code>{id}</code>
      {asks.Noul ? (
        <span className="number">
          <input
            type="text"
            inputMode="decimal"
            aria-label={label}
            aria-invalid={typeof answer === "string"}
            placeholder="Probability of yes, 0 to 1"
            defaultValue={answer}
            onChange={({ target }) => give(numberIn(target.value) ?? target.value)}
          />
          {typeof answer === "string" && <NotANumber />}
        </span>
      ) : (
        <Select
          label={label}
          prompt="Choose…"
          value={answer?.toString()}
          options={asks.Score?.levels ?? Object.keys(asks.Choice?.criteria ?? {})}
          onChange={give}
        />
      )}
    </label>
  );
}
