import { edit } from "../state/draft";
import type { Inputs as Table, Inspection, Path } from "../types";
import { freshName } from "../util";
import { Entry, Errors, Section, Text } from "./fields";

interface Props {
  title?: string;
  about: string;
  owner: Path;
  inputs: Table;
  offers: Inspection["offers"];
  /** A match node can read one argument of a tool. */
  readsArguments?: boolean;
}

const aliasFor = (reference: string) =>
  (reference.split(".").at(-1) ?? "").replace(/\W/g, "_").replace(/^\d/, "level_$&");
const isNear = (reference: string) =>
  /^(event|answer|result|variable|constant)\./.test(reference) && !/^answer\.\w+\./.test(reference);

export function Inputs({ title = "Inputs", about, owner, inputs, offers, readsArguments }: Props) {
  const table = [...owner, "inputs"];
  const declare = (reference: string) =>
    edit({
      op: "set",
      path: [...table, freshName(aliasFor(reference), Object.keys(inputs))],
      value: reference,
    });
  const unused = offers.filter(({ reference }) => !Object.values(inputs).includes(reference));
  const chips = (near: boolean) => (
    <div className="chips">
      {unused
        .filter(({ reference }) => isNear(reference) === near)
        .map(({ reference, value_type }) => (
          <button
            key={reference}
            className="chip"
            title={`Declare ${aliasFor(reference)}: ${value_type ?? "unknown type"}`}
            onClick={() => void declare(reference)}
          >
            {reference}
          </button>
        ))}
    </div>
  );
  return (
    <Section title={title} about={about}>
      {Object.entries(inputs).map(([alias, reference], index) => (
        <Entry key={index} what="input" path={[...table, alias]}>
          <code className="reference" title={reference}>
            {reference}
          </code>
        </Entry>
      ))}
      <Errors path={table} />
      {chips(true)}
      <details>
        <summary>More inputs</summary>
        {chips(false)}
        {readsArguments && offers.some(({ reference }) => reference === "event.args") && (
          <Text
            label="One argument of the tool"
            placeholder="KEY, for event.args.KEY"
            value=""
            whenDone
            onChange={(key) => declare(`event.args.${key.trim()}`)}
          />
        )}
      </details>
    </Section>
  );
}
