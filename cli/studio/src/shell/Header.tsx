import { CodeXml, Copy, Pencil, RefreshCw, Trash2 } from "lucide-react";
import { discard, set } from "../state/draft";
import { reload, rowOf, save, standingOf } from "../state/sets";
import {
  type Doc,
  inTurn,
  isUnsaved,
  lockOf,
  state,
  tell,
  update,
  useStudio,
} from "../state/store";
import type { Overview } from "../types";
import { plain } from "../util";
import { IconButton, Prose, Switch } from "./parts";

export function Header({ overview }: { overview: Overview }) {
  const { status } = overview;
  const doc = useStudio((it) => it.doc);
  const showsToml = useStudio((it) => it.showsToml);
  const isEdited = useStudio(isUnsaved);
  const row = doc && rowOf(overview, doc.flow);
  const [tone, standing] = isEdited || !row ? ["accent", "unsaved"] : standingOf(row, status);
  const awaitsReload = [...status.flows, ...status.workflows].some(
    (row) => row.trusted && row.running !== "saved",
  );
  const where = doc ? (doc.path ?? row?.off ?? doc.readOnly ?? "") : status.workspace;
  const runsEarlier = row?.running === "earlier" && !row.shadowed_by && !status.older;
  const about = runsEarlier ? `An earlier version runs · ${where}` : where;
  return (
    <header className="header">
      <div className="names">
        <h1>{doc?.flow.name ?? "Flows"}</h1>
        <small title={plain(about)}>
          <Prose text={about} />
        </small>
      </div>
      {doc && (
        <span className={`pill ${tone}`} data-testid="standing">
          {standing}
        </span>
      )}
      {isEdited && (
        <button className="plain" onClick={discard}>
          Discard
        </button>
      )}
      <span className="spacer" />
      {doc && (
        <>
          <FileActions doc={doc} />
          <span className="rule" />
          <button aria-pressed={showsToml} onClick={() => update({ showsToml: !showsToml })}>
            <CodeXml /> TOML
          </button>
          <button
            className={isEdited ? "primary" : undefined}
            disabled={doc.readOnly !== null}
            onClick={() => void save()}
            title="Write the file (Ctrl+S). What runs does not change"
          >
            Save
          </button>
        </>
      )}
      <button
        className={awaitsReload && !isEdited ? "primary" : undefined}
        onClick={() => void reload()}
        title="Run the saved flows. Other processes follow on their next event"
      >
        <RefreshCw /> Reload
      </button>
    </header>
  );
}

/** Both act on the saved file, which would leave a draft behind. */
const askForName = (dialog: "rename" | "duplicate") =>
  inTurn(async () =>
    isUnsaved(state())
      ? tell("caution", `Save or discard your draft before you ${dialog} this flow.`)
      : update({ dialog }),
  );

function FileActions({ doc }: { doc: Doc }) {
  if (doc.flow.loc === "builtin") {
    return (
      <button onClick={() => update({ dialog: "duplicate" })}>
        <Copy /> Copy to edit
      </button>
    );
  }
  return (
    <>
      <Switch
        label="Enabled"
        checked={doc.drawn?.definition.flow.enabled ?? true}
        disabled={lockOf(doc) !== null}
        onChange={(enabled) => set(["flow", "enabled"], enabled)}
      />
      <span className="rule" />
      <span className="group">
        <IconButton icon={Pencil} label="Rename" onClick={() => void askForName("rename")} />
        <IconButton icon={Copy} label="Duplicate" onClick={() => void askForName("duplicate")} />
        <IconButton icon={Trash2} label="Delete" onClick={() => update({ dialog: "delete" })} />
      </span>
    </>
  );
}
