import { useCallback } from "react";
import { call } from "../api";
import { lookOf } from "../canvas/looks";
import { replay, viewRun } from "../state/runs";
import { useStudio } from "../state/store";
import { useLoaded } from "../util";
import { timeOf } from "./describe";

export function RecentRuns() {
  const flow = useStudio((it) => it.doc?.flow);
  const shown = useStudio((it) => it.run?.original.record.run_id);
  const overview = useStudio((it) => it.overview);
  const { value: rows, error } = useLoaded(
    // eslint-disable-next-line react-hooks/exhaustive-deps -- after a sample or a refresh there may be more
    useCallback(async () => (flow ? call("runs", flow) : []), [flow, shown, overview]),
  );
  if (!rows?.length)
    return <p className="none">{error ?? (rows && "No runs of this flow are recorded yet.")}</p>;
  return (
    <div>
      <table aria-label="Recent runs">
        <thead>
          <tr>
            <th>Time</th>
            <th>From</th>
            <th>Outcome</th>
            <th>Event</th>
            <th>
              <span className="hidden">Actions</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ run_id, started_at, mode, agent, status, actions, subject }) => (
            <tr key={run_id} aria-current={run_id === shown}>
              <td>{timeOf(started_at)}</td>
              <td>{agent ?? mode}</td>
              <td>
                {status === "failure" && <span className="pill bad">failed</span>}
                {actions.map((action, index) => (
                  <span key={index} className={`pill ${lookOf(action).hue}`}>
                    {action}
                  </span>
                ))}
                {actions.length === 0 && status !== "failure" && (
                  <small>{status === "skipped" ? status : "nothing"}</small>
                )}
              </td>
              <td className="subject mono">{subject}</td>
              <td>
                <button className="plain" onClick={() => void viewRun(run_id)}>
                  View run
                </button>
                <button className="plain" onClick={() => void replay(run_id)}>
                  Replay
                </button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
