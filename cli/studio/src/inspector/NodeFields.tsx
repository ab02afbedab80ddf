// The keys that each type of node has for itself.

import { ArrowUp } from "lucide-react";
import { IconButton } from "../shell/parts";
import { edit, rename, set } from "../state/draft";
import { useStudio } from "../state/store";
import type { Decision, Expression, Inspection, Match, Path } from "../types";
import { freshName } from "../util";
import {
  Add,
  Entry,
  Errors,
  Field,
  Lines,
  NumberText,
  Section,
  Select,
  Text,
  TextField,
} from "./fields";

function Raise({ path, index }: { path: Path; index: number }) {
  return (
    <IconButton
      icon={ArrowUp}
      label={`Move ${path.at(-1)} up`}
      disabled={index === 0}
      onClick={() => void edit({ op: "raise", path })}
    />
  );
}

const EXAMPLES: Record<string, string> = {
  shell: "npm publish",
  glob: "*.pem",
  regex: "(?i)drop table",
};

export function MatchFields({
  path,
  match,
  aliases,
  hasUnknown,
}: {
  path: Path;
  match: Match;
  aliases: string[];
  hasUnknown: boolean;
}) {
  const cases = Object.entries(match.cases);
  const usual = cases.at(-1)?.[1].syntax.toLowerCase() ?? "shell";
  const readsShell = cases.some(([, { syntax }]) => syntax === "Shell");
  return (
    <Section title="Cases" about="The first case that matches is the port.">
      <Field label="Input to match" path={[...path, "input"]}>
        <Select
          label="Input to match"
          value={match.input}
          options={aliases}
          onChange={(alias) => set([...path, "input"], alias)}
        />
      </Field>
      {cases.map(([name, { syntax, patterns, except }], index) => {
        const [at, key] = [[...path, "cases", name], syntax.toLowerCase()];
        return (
          <div key={index} className="box" role="group" aria-label={`Case ${name}`}>
            <Entry what="case" path={at}>
              <Select
                label="Kind of pattern"
                value={key}
                options={Object.keys(EXAMPLES)}
                onChange={(to) => rename([...at, key], to)}
              />
              <Raise path={at} index={index} />
            </Entry>
            <Lines
              label="Patterns, one on each line"
              path={[...at, key]}
              items={patterns}
              placeholder={EXAMPLES[key]}
            />
            <Lines label="Except" path={[...at, "except"]} items={except} optional />
          </div>
        );
      })}
      <Errors path={[...path, "cases"]} />
      <Add
        what="case"
        onClick={() =>
          set([...path, "cases", freshName("case", Object.keys(match.cases))], { [usual]: [] })
        }
      />
      {readsShell && !hasUnknown && (
        <button onClick={() => void set([...path, "next", "unknown"], [])}>
          Let unreadable commands pass
        </button>
      )}
      {(readsShell || match.wrappers.length > 0) && (
        <Lines
          label="More wrappers"
          path={[...path, "wrappers"]}
          items={match.wrappers}
          optional
          placeholder="op run"
        />
      )}
    </Section>
  );
}

export function ExpressionFields({
  path,
  expression: { condition, assign },
}: {
  path: Path;
  expression: Expression;
}) {
  return (
    <Section
      title="Expression"
      about="Variables are computed in order of name, then the condition."
    >
      <TextField label="Condition" path={[...path, "condition"]} value={condition} multiline />
      {Object.entries(assign).map(([name, text], index) => (
        <div key={index} className="box">
          <Entry what="variable" path={[...path, "assign", name]} />
          <Text
            label={`Value of ${name}`}
            multiline
            value={text}
            onChange={(text) => set([...path, "assign", name], text)}
          />
        </div>
      ))}
      <Errors path={[...path, "assign"]} />
      <Add
        what="variable"
        onClick={() => set([...path, "assign", freshName("value", Object.keys(assign))], "0")}
      />
    </Section>
  );
}

const A_NUMBER = "a number";

export function DecisionFields({
  path,
  decision,
  offers,
}: {
  path: Path;
  decision: Decision;
  offers: Inspection["offers"];
}) {
  const { Noul, Choice, Score } = decision.asks;
  const threshold = [...path, "threshold"];
  const constants = offers.filter(
    (it) =>
      it.reference.startsWith("constant.") && ["number", "integer"].includes(it.value_type ?? ""),
  );
  return (
    <Section title="Question">
      <TextField
        label="Instructions"
        path={[...path, "instructions"]}
        value={decision.instructions}
        multiline
        prose
      />
      {Noul && (
        <Field label="Threshold for yes" path={threshold}>
          <span className="entry">
            {Noul.threshold.Number !== undefined && (
              <NumberText
                label="Threshold"
                path={threshold}
                value={Noul.threshold.Number}
                onChange={(number) => set(threshold, number)}
              />
            )}
            <Select
              label="Source of the threshold"
              value={Noul.threshold.Reference ?? A_NUMBER}
              options={[A_NUMBER, ...constants.map((it) => it.reference)]}
              onChange={(source) => set(threshold, source === A_NUMBER ? 0.75 : source)}
            />
          </span>
        </Field>
      )}
      {Choice && (
        <>
          {Object.entries(Choice.criteria).map(([name, text], index) => {
            const at = [...path, "criteria", name];
            return (
              <div key={index} className="box">
                <Entry what="option" path={at}>
                  <Raise path={at} index={index} />
                </Entry>
                <Text
                  label={`Description of ${name}`}
                  multiline
                  prose
                  placeholder="When to choose it"
                  value={text}
                  onChange={(text) => set(at, text)}
                />
              </div>
            );
          })}
          <Errors path={[...path, "criteria"]} />
          <Add
            what="option"
            onClick={() =>
              set([...path, "criteria", freshName("option", Object.keys(Choice.criteria))], "")
            }
          />
        </>
      )}
      {Score && (
        <>
          <Lines label="Levels, weakest first" path={[...path, "levels"]} items={Score.levels} />
          <Field label="At least" path={[...path, "at_least"]}>
            <Select
              label="At least"
              value={Score.at_least}
              options={Score.levels}
              onChange={(level) => set([...path, "at_least"], level)}
            />
          </Field>
        </>
      )}
    </Section>
  );
}

export function StatePreview({
  id,
  decision,
  preview,
}: {
  id: string;
  decision: Decision;
  preview: Inspection["state"] | undefined;
}) {
  const sent = useStudio(
    (it) => it.run?.record?.batches.find((batch) => batch.node_ids.includes(id))?.state,
  );
  const about =
    sent === undefined
      ? "For the sample payload. `<…>` is known only in a run."
      : "As it was in the run that is shown.";
  return (
    <Section title="State · inputs sent with the question" about={about}>
      <pre className="state">{sent ?? preview?.Ok ?? `No preview: ${preview?.Err ?? "…"}`}</pre>
      <TextField
        label="State template"
        path={["node", id, "state_template"]}
        value={decision.state_template ?? ""}
        optional
        placeholder="A file beside the flow"
      />
    </Section>
  );
}
