import { type ReactNode, useState } from "react";
import { call, messageOf } from "../api";
import { routeTo } from "../route";
import { forgetDraft } from "../state/draft";
import { refresh } from "../state/sets";
import { type Doc, inTurn, tell, update, useStudio } from "../state/store";
import type { FlowId, Loc, Overview } from "../types";
import { classes, freshName, startsWithWord } from "../util";
import { ConflictDialog } from "./ConflictDialog";
import { Modal, Prose } from "./parts";
import { PLACES } from "./Sidebar";

const close = () => update({ dialog: null });

export function Dialogs({ overview }: { overview: Overview }) {
  const dialog = useStudio((it) => it.dialog);
  const conflict = useStudio((it) => it.conflict);
  const doc = useStudio((it) => (it.dialog ? it.doc : null));
  if (conflict) return <ConflictDialog conflict={conflict} />;
  if (dialog === "new") return <NewFlow overview={overview} />;
  if (dialog === "keys") return <Keys />;
  if (!doc) return null;
  if (dialog === "delete") return <Delete overview={overview} doc={doc} />;
  return <NewName overview={overview} doc={doc} copies={dialog === "duplicate"} />;
}

/** `submit` gives the flow to open next. */
function Form(props: {
  overview: Overview;
  title: string;
  verb: string;
  danger?: boolean;
  submit: () => Promise<FlowId | undefined>;
  children: ReactNode;
}) {
  const [error, setError] = useState<string | null>(null);
  const [isBusy, setBusy] = useState(false);
  async function submit() {
    setBusy(true);
    try {
      const next = await props.submit();
      await refresh();
      location.hash = routeTo(props.overview.status.workspace, next);
      close();
    } catch (error) {
      setError(messageOf(error));
      setBusy(false);
      // A refusal may point to the trust banner.
      void inTurn(refresh);
    }
  }
  return (
    <Modal title={props.title} onClose={close}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void submit();
        }}
      >
        {props.children}
        {error && (
          <p className={classes("mistake", startsWithWord(error) && "sentence")} role="alert">
            <Prose text={error} />
          </p>
        )}
        <div className="buttons">
          <button type="button" onClick={close}>
            Cancel
          </button>
          <button className={props.danger ? "danger" : "primary"} disabled={isBusy}>
            {props.verb}
          </button>
        </div>
      </form>
    </Modal>
  );
}

function Destination(props: { flow: FlowId; movable: boolean; onChange: (flow: FlowId) => void }) {
  const { flow, onChange } = props;
  const reach: Partial<Record<Loc, string>> = {
    workspace: "Kept in git; needs trust",
    global: "Yours, in every directory",
  };
  return (
    <>
      <label className="field">
        <span>Name</span>
        <input
          type="text"
          className="mono"
          spellCheck={false}
          value={flow.name}
          onChange={(event) => onChange({ ...flow, name: event.target.value })}
        />
      </label>
      {props.movable && (
        <div className="choices" role="radiogroup" aria-label="Where it is kept">
          {PLACES.filter(([loc]) => reach[loc]).map(([loc, title]) => (
            <label key={loc}>
              <input
                type="radio"
                name="loc"
                checked={flow.loc === loc}
                onChange={() => onChange({ ...flow, loc })}
              />
              <span>
                {title}
                <small>{reach[loc]}</small>
              </span>
            </label>
          ))}
        </div>
      )}
    </>
  );
}

const unusedName = (overview: Overview, wanted: string) =>
  freshName(
    wanted,
    overview.status.flows.map((row) => row.name),
    "-",
  );

function NewFlow({ overview }: { overview: Overview }) {
  const [flow, setFlow] = useState<FlowId>({
    loc: "workspace",
    name: unusedName(overview, "new-flow"),
  });
  const [on, setOn] = useState("tool.pre_call");
  return (
    <Form
      overview={overview}
      title="New flow"
      verb="Create"
      submit={() => call("create", { flow, on }).then(() => flow)}
    >
      <Destination flow={flow} movable onChange={setFlow} />
      <label className="field">
        <span>Event it listens to</span>
        <select className="mono" value={on} onChange={(event) => setOn(event.target.value)}>
          {overview.catalogue.triggers.map(({ name }) => (
            <option key={name}>{name}</option>
          ))}
        </select>
      </label>
    </Form>
  );
}

function NewName({ overview, doc, copies }: { overview: Overview; doc: Doc; copies: boolean }) {
  const [to, setTo] = useState<FlowId>({
    loc: doc.flow.loc === "builtin" ? "global" : doc.flow.loc,
    name: copies ? unusedName(overview, `${doc.flow.name}-copy`) : doc.flow.name,
  });
  async function submit() {
    const from = { flow: doc.flow, revision: doc.revision };
    await (copies ? call("copy", { from, to }) : call("rename", { from, name: to.name }));
    return to;
  }
  const isBuiltIn = doc.flow.loc === "builtin";
  const verb = isBuiltIn ? "Copy" : copies ? "Duplicate" : "Rename";
  const title = `${verb} ${doc.flow.name}${isBuiltIn ? " to edit" : ""}`;
  return (
    <Form overview={overview} title={title} verb={verb} submit={submit}>
      <Destination flow={to} movable={copies} onChange={setTo} />
      {isBuiltIn && <p>A copy with the same name takes the place of the built-in flow.</p>}
    </Form>
  );
}

function Delete({ overview, doc }: { overview: Overview; doc: Doc }) {
  async function submit() {
    const { kept } = await call("delete", { flow: doc.flow, revision: doc.revision });
    forgetDraft(doc.flow);
    tell("quiet", `Deleted. A copy is kept in ${kept}`);
    return undefined;
  }
  return (
    <Form
      overview={overview}
      title={`Delete ${doc.flow.name}?`}
      verb="Delete"
      danger
      submit={submit}
    >
      <p>
        This removes <code>{doc.path}</code>
        {doc.text !== doc.saved && " and your unsaved draft"}. If the flow is running, it goes on
        until you reload.
      </p>
    </Form>
  );
}

const KEYS = [
  ["Tab", "Go to the next card or wire"],
  ["Enter", "Select it; a second time, go to its inspector"],
  ["Arrows", "Move the selected cards; with Shift, further"],
  ["Delete", "Remove the selected cards and wires"],
  ["Shift+drag", "Select several"],
  ["Escape", "Go back to the card; there, select nothing"],
  ["Ctrl+Z", "Undo; with Shift, redo"],
  ["Ctrl+S", "Save"],
  ["Ctrl+Enter", "Run sample"],
];

function Keys() {
  return (
    <Modal title="Keyboard" onClose={close}>
      <dl className="facts">
        {KEYS.map(([key, does]) => (
          <div key={key}>
            <dt>
              <kbd>{key}</kbd>
            </dt>
            <dd>{does}</dd>
          </div>
        ))}
      </dl>
    </Modal>
  );
}
