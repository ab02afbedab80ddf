import { Activity, FlaskConical, History, Play } from "lucide-react";
import { clearRun, payloadOf, replay, runSample, viewRun } from "../state/runs";
import { type Drawer, type ShownRun, update, useStudio } from "../state/store";
import { spoken } from "../util";
import { pathOf } from "./describe";
import { HealthCharts } from "./HealthCharts";
import { RecentRuns } from "./RecentRuns";
import { RunDetails } from "./RunDetails";
import { Sample } from "./Sample";

const DRAWERS = {
  payload: <Sample />,
  run: <RunDetails />,
  runs: <RecentRuns />,
  health: <HealthCharts />,
};

export function RunBar() {
  const drawer = useStudio((it) => it.drawer);
  const run = useStudio((it) => it.run);
  const payload = useStudio(payloadOf);
  const isRunning = useStudio((it) => it.isRunning);
  const toggles = (own: Drawer) => ({
    "aria-expanded": drawer === own,
    onClick: () => update({ drawer: drawer === own ? null : own }),
  });
  return (
    <section className="runbar" aria-label="Runs">
      <div role="status" aria-label="Run result">
        {run && <Result run={run} />}
      </div>
      {drawer && <div className="drawer">{DRAWERS[drawer]}</div>}
      <div className="line">
        <button
          className="primary"
          aria-busy={isRunning}
          onClick={() => void runSample()}
          title="Ctrl+Enter. A sample applies nothing"
        >
          <Play /> Run sample
        </button>
        <button className="sample" {...toggles("payload")}>
          <span>Payload</span>
          <code>{payload.replace(/\s*\n\s*/g, " ")}</code>
        </button>
        <button className="plain" {...toggles("runs")}>
          <History /> Recent runs
        </button>
        <button className="plain" {...toggles("health")}>
          <Activity /> Health
        </button>
      </div>
    </section>
  );
}

function Result({ run: { original, record, replayed } }: { run: ShownRun }) {
  const flow = useStudio((it) => it.doc?.drawn?.definition.flow);
  const id = original.record.run_id;
  const obstacle = replayed?.find(({ status }) => !["comparable", "not_reached"].includes(status));
  const tone = !record || record.failure ? "bad" : record.status === "skipped" ? "quiet" : "good";
  return (
    <>
      {original.invented && (
        <p className="invented">
          <FlaskConical /> The answers in this run are invented: you typed them, and no model was
          asked.
        </p>
      )}
      <div className="line result">
        <span className={`pill ${tone}`}>{record?.mode ?? "replay"}</span>
        <p>
          <strong>
            {record
              ? pathOf(record, flow)
              : `not comparable${obstacle ? `: ${obstacle.status} at ${obstacle.id}` : ""}`}
          </strong>
          {record && ` · ${spoken(record.application.status)} · ${record.duration_ms} ms`}
          {replayed && ` · was: ${pathOf(original.record)}`}
        </p>
        <button onClick={() => void viewRun(id)}>View run</button>
        <button
          onClick={() => void replay(id)}
          title="Take the draft through this run's captured inputs and answers"
        >
          Replay
        </button>
        <button onClick={clearRun}>Clear run</button>
      </div>
    </>
  );
}
