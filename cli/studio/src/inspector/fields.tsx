// The controls of the inspector. Each shows the draft's value, except while it is being typed in.

import { Plus, X } from "lucide-react";
import { type ReactNode, useEffect, useId, useRef, useState } from "react";
import { IconButton, Prose } from "../shell/parts";
import { edit, rename, set } from "../state/draft";
import { forgetMistyped, inTurn, state, update, useStudio } from "../state/store";
import type { Path } from "../types";
import { classes, numberIn, own } from "../util";

/** The errors at `path`, and with `deep` those below it. */
export function Errors({ path, deep }: { path: Path; deep?: boolean }) {
  const diagnostics = useStudio((it) => it.doc?.view.diagnostics);
  const [first, id, ...rest] = path;
  const at = (first === "node" ? [`node[${id}]`, ...rest] : path).join(".");
  const found = diagnostics?.filter(
    (it) => it.path === at || (deep && it.path.startsWith(`${at}.`)),
  );
  return found?.map(({ message, hint }, index) => (
    <p key={index} className="mistake">
      <Prose text={message} />
      {hint && (
        <small>
          <Prose text={hint} />
        </small>
      )}
    </p>
  ));
}

export function Section({
  title,
  about,
  children,
}: {
  title: string;
  about?: string;
  children: ReactNode;
}) {
  const id = useId();
  return (
    <div className="section" role="group" aria-labelledby={id}>
      <h3 id={id}>{title}</h3>
      {about && (
        <p className="about">
          <Prose text={about} />
        </p>
      )}
      {children}
    </div>
  );
}

export function Field({
  label,
  path,
  children,
}: {
  label: string;
  path?: Path;
  children: ReactNode;
}) {
  return (
    <div>
      <label className="field">
        <span>{label}</span>
        {children}
      </label>
      {path && <Errors path={path} />}
    </div>
  );
}

interface TextProps {
  label: string;
  value: string;
  /** Called on each change or, with `whenDone`, on Enter and on leaving the field. */
  onChange: (text: string) => unknown;
  whenDone?: boolean;
  multiline?: boolean;
  prose?: boolean;
  placeholder?: string;
  invalid?: boolean;
}

export function Text({
  label,
  value,
  onChange,
  whenDone,
  multiline,
  prose,
  placeholder,
  invalid,
}: TextProps) {
  const [typed, setTyped] = useState<string | null>(null);
  const pending = useRef<string | null>(null);
  function finish() {
    if (whenDone && pending.current !== null && pending.current !== value)
      onChange(pending.current);
    pending.current = null;
    void inTurn(async () => pending.current === null && setTyped(null));
  }
  const shared = {
    "aria-label": label,
    "aria-invalid": invalid,
    // The page warns before it is left with this.
    "data-uncommitted": (whenDone && typed !== null && typed !== value) || undefined,
    className: classes(!prose && "mono"),
    spellCheck: prose ?? false,
    placeholder,
    value: typed ?? value,
    onBlur: finish,
    onChange({ target }: { target: { value: string } }) {
      pending.current = target.value;
      setTyped(target.value);
      if (!whenDone) onChange(target.value);
    },
  };
  return multiline ? (
    <textarea rows={2} {...shared} />
  ) : (
    <input type="text" {...shared} onKeyDown={(event) => event.key === "Enter" && finish()} />
  );
}

/** A labelled string of the flow. An `optional` one is removed when it is emptied. */
export function TextField({
  path,
  optional,
  ...text
}: Omit<TextProps, "onChange"> & { path: Path; optional?: boolean }) {
  return (
    <Field label={text.label} path={path}>
      <Text {...text} onChange={(value) => set(path, optional && value === "" ? null : value)} />
    </Field>
  );
}

export function NotANumber({ whole }: { whole?: boolean }) {
  return (
    <span className="mistake" role="alert">
      {whole ? "Type a whole number, such as 1500." : "Type a number, such as 0.75."}
    </span>
  );
}

/** Text that is no number stays in the field, and blocks Save until it is mended. */
export function NumberText(props: {
  label: string;
  path: Path;
  value: number | null;
  whole?: boolean;
  onChange: (value: number) => unknown;
}) {
  const { label, value, whole, onChange } = props;
  const key = props.path.join(".");
  const mistyped = useStudio((it) => own(it.mistyped, key));
  const before = useRef(value);
  useEffect(() => {
    const card = state().selected;
    return () => {
      // The error outlasts a look at something else, but not the field itself.
      if (state().selected === card && !state().showsToml) forgetMistyped((path) => path === key);
    };
  }, [key, whole]);

  function change(text: string) {
    const number = numberIn(text, whole);
    if (number !== null) {
      forgetMistyped((path) => path === key);
      return onChange(number);
    }
    update((it) => ({ mistyped: { ...it.mistyped, [key]: { text, label, card: it.selected } } }));
    // The `0` of `0,8` has reached the draft already.
    return before.current !== null && onChange(before.current);
  }
  return (
    <span className="number" onFocus={() => (before.current = value)}>
      <Text
        label={label}
        value={mistyped?.text ?? String(value ?? "")}
        invalid={mistyped !== undefined}
        onChange={change}
      />
      {mistyped && <NotANumber whole={whole} />}
    </span>
  );
}

/** One item on each line. An `optional` list is removed when it is emptied. */
export function Lines({
  label,
  path,
  items,
  optional,
  placeholder,
}: {
  label: string;
  path: Path;
  items: string[];
  optional?: boolean;
  placeholder?: string;
}) {
  function change(text: string) {
    const lines = text.split("\n").filter((line) => line.trim() !== "");
    return set(path, optional && lines.length === 0 ? null : lines);
  }
  return (
    <Field label={label} path={path}>
      {items.some((item) => item.includes("\n")) ? (
        <small>An item has a line break in it. Edit this list in the TOML view.</small>
      ) : (
        <Text
          label={label}
          multiline
          placeholder={placeholder}
          value={items.join("\n")}
          onChange={change}
        />
      )}
    </Field>
  );
}

/** With `prompt`, a menu of things to add. */
export function Select(props: {
  label: string;
  value?: string;
  prompt?: string;
  options: string[];
  onChange: (value: string) => unknown;
}) {
  const { label, value = "", prompt, options, onChange } = props;
  return (
    <select
      aria-label={label}
      className={prompt && value === "" ? "adder" : "mono"}
      value={value}
      onChange={(event) => onChange(event.target.value)}
    >
      {!options.includes(value) && (
        <option value={value} disabled>
          {value || prompt}
        </option>
      )}
      {options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

/** An entry of a table whose keys the author chooses: its name, `children`, and a way to remove it. */
export function Entry({
  what,
  path,
  children,
}: {
  what: string;
  path: Path;
  children?: ReactNode;
}) {
  const name = path.at(-1) ?? "";
  return (
    <div>
      <div className="entry">
        <Text
          label={`Name of ${what} ${name}`}
          value={name}
          whenDone
          onChange={(to) => rename(path, to)}
        />
        {children}
        <IconButton
          icon={X}
          label={`Remove ${what} ${name}`}
          onClick={() => void edit({ op: "remove", path })}
        />
      </div>
      <Errors path={path} />
    </div>
  );
}

export function Add({ what, onClick }: { what: string; onClick: () => unknown }) {
  return (
    <button className="plain add" onClick={onClick}>
      <Plus /> Add {what}
    </button>
  );
}
