import { Navigation, Plus, TriangleAlert } from "lucide-react";
import { keyOf, routeTo } from "../route";
import { hasDraft } from "../state/draft";
import { standingOf } from "../state/sets";
import { update, useStudio } from "../state/store";
import type { FlowRow, Loc, Overview } from "../types";
import { count, plain } from "../util";
import { Prose } from "./parts";

export const PLACES: [Loc, string][] = [
  ["workspace", "This workspace"],
  ["global", "Global"],
  ["builtin", "Built-in"],
];

export function Sidebar({ overview: { status } }: { overview: Overview }) {
  const warnings = [...status.damage, ...status.warnings];
  const shown = useStudio((it) => it.doc && keyOf(it.doc.flow));
  const list = (rows: FlowRow[]) => (
    <ul>
      {rows.map((row) => (
        <Row key={row.name} row={row} status={status} />
      ))}
    </ul>
  );
  return (
    <nav className="sidebar" aria-label="Flows">
      <div className="brand">
        <Navigation />
        <div>
          <strong>nav Studio</strong>
          <small title={status.workspace}>{status.workspace.split("/").at(-1)}</small>
        </div>
      </div>
      <button onClick={() => update({ dialog: "new" })}>
        <Plus /> New flow
      </button>
      <div className="lists">
        {PLACES.map(([loc, title]) => {
          const rows = status.flows.filter((row) => row.location === loc);
          const off = rows.filter((row) => row.off);
          return (
            <div key={loc}>
              <h2>{title}</h2>
              {rows.length === 0 && <p className="none">No flows</p>}
              {list(rows.filter((row) => !row.off))}
              {off.length > 0 && (
                <details open={off.some((row) => keyOf({ loc, name: row.name }) === shown)}>
                  <summary>{off.length} off here</summary>
                  {list(off)}
                </details>
              )}
            </div>
          );
        })}
      </div>
      {warnings.length > 0 && (
        <details className="warnings" open={status.damage.length > 0}>
          <summary>
            <TriangleAlert /> {count(warnings.length, "warning")}
          </summary>
          {warnings.map((warning) => (
            <p key={warning}>
              <Prose text={warning} />
            </p>
          ))}
        </details>
      )}
      <footer>
        <span>Generation {status.generation}</span>
        <a href="/licenses.txt" target="_blank" rel="noreferrer">
          Licences
        </a>
      </footer>
    </nav>
  );
}

function Row({ row, status }: { row: FlowRow; status: Overview["status"] }) {
  const flow = { loc: row.location, name: row.name };
  const isOpen = useStudio((it) => it.doc !== null && keyOf(it.doc.flow) === keyOf(flow));
  const isEdited = useStudio((it) => (isOpen ? it.doc?.text !== it.doc?.saved : hasDraft(flow)));
  const [tone, standing] = standingOf(row, status);
  return (
    <li>
      <a
        href={routeTo(status.workspace, flow)}
        aria-current={isOpen ? "page" : undefined}
        title={plain(row.off ?? standing)}
      >
        <span className={`dot ${tone}`} />
        <span className="name">{row.name}</span>
        {isEdited && <span className="edited">draft</span>}
        <small>{tone === "good" || row.off ? row.trigger : standing}</small>
      </a>
    </li>
  );
}
