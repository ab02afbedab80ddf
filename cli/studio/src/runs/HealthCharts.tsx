import { useCallback } from "react";
import { call } from "../api";
import { lookOf } from "../canvas/looks";
import { useStudio } from "../state/store";
import type { FlowHealth } from "../types";
import { count, useLoaded } from "../util";

const HOUR_MS = 3_600_000;

export function HealthCharts() {
  const name = useStudio((it) => it.doc?.flow.name);
  const overview = useStudio((it) => it.overview);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- after a refresh there may be more
  const { value: health, error } = useLoaded(useCallback(() => call("health", {}), [overview]));
  const flow = health?.flows.find((flow) => flow.name === name);
  if (!health || !flow?.runs)
    return (
      <p className="none">
        {error ??
          (health && "This flow had no live run in the last 24 hours. Samples do not count.")}
      </p>
    );
  const millis = (ms: number | null) => (ms === null ? "—" : `${Number(ms.toPrecision(2))} ms`);
  const verdicts = [flow.verdicts, flow.trial_verdicts]
    .flatMap((it) => Object.values(it))
    .reduce((a, b) => a + b, 0);
  const outcomes: Bar[] = [
    ...Object.entries(flow.verdicts).map(([action, runs]): Bar => [
      action,
      runs,
      lookOf(action).hue,
    ]),
    ...Object.entries(flow.trial_verdicts).map(([action, runs]): Bar => [
      `${action} (trial)`,
      runs,
      "slate",
    ]),
    ["effects only", Math.max(0, flow.fired - verdicts), "blue"],
    ["reached no action", flow.runs - flow.fired, "slate"],
    ["failed", flow.failures, "red"],
    ["fallback applied", flow.fallbacks_applied, "amber"],
  ];
  return (
    <>
      <div className="hours">
        <h2>
          Runs by hour{" "}
          <small>
            {count(flow.runs, "run")} in 24 hours · <i className="key" /> {flow.fired} reached an
            action
          </small>
        </h2>
        <Hours flow={flow} start={Date.parse(health.window_start)} />
      </div>
      <div tabIndex={0} role="group" aria-label="Outcomes">
        <h2>Outcomes</h2>
        <Bars bars={outcomes} />
        <p className="about">
          Median {millis(flow.p50_ms)} · 95th percentile {millis(flow.p95_ms)}
          {flow.cost_usd ? ` · $${flow.cost_usd.toPrecision(2)}` : ""}
        </p>
      </div>
      <div tabIndex={0} role="group" aria-label="All flows">
        <h2>
          All flows <small>reached an action, of {count(health.events, "event")}</small>
        </h2>
        <Bars
          bars={health.flows
            .map((it): Bar => [it.name, it.fired, it === flow ? "indigo" : "slate"])
            .sort((a, b) => b[1] - a[1])}
        />
      </div>
    </>
  );
}

function Hours({ flow, start }: { flow: FlowHealth; start: number }) {
  const most = Math.max(1, ...flow.hourly_runs);
  const clock = (hour: number) =>
    new Date(start + hour * HOUR_MS).toLocaleTimeString(undefined, { hour: "numeric" });
  return (
    <div
      className="columns"
      role="img"
      aria-label={`Runs in each of the last 24 hours: ${flow.hourly_runs.join(", ")}`}
      data-most={most}
    >
      {flow.hourly_runs.map((runs, hour) => {
        const fired = flow.hourly_fired[hour] ?? 0;
        return (
          <div
            key={hour}
            title={`${clock(hour)}: ${count(runs, "run")}, ${fired} reached an action`}
            data-hour={hour % 6 === 0 ? clock(hour) : undefined}
          >
            <i style={{ height: `${(100 * runs) / most}%` }} />
            <i className="key" style={{ height: `${(100 * fired) / most}%` }} />
          </div>
        );
      })}
    </div>
  );
}

type Bar = [label: string, value: number, hue: string];

function Bars({ bars }: { bars: Bar[] }) {
  const most = Math.max(1, ...bars.map(([, value]) => value));
  return (
    <ul className="bars">
      {bars.map(([label, value, hue]) => (
        <li key={label}>
          <span title={label}>{label}</span>
          <span>
            <i className={hue} style={{ width: `${(100 * value) / most}%` }} />
          </span>
          <b>{value}</b>
        </li>
      ))}
    </ul>
  );
}
