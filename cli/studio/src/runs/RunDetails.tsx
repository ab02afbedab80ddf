import { Prose } from "../shell/parts";
import { setPayload } from "../state/runs";
import { update, useStudio } from "../state/store";
import { spoken, textOf } from "../util";
import { isMessage, proposalText, timeOf, valueOf } from "./describe";

export function RunDetails() {
  const record = useStudio((it) => it.run?.record);
  if (!record) return <p className="none">There is no outcome to show.</p>;
  const payload = JSON.stringify(record.event.payload, null, 2);
  const applied = record.application.actions.map(
    ({ action, status, message }) =>
      `${action}: ${spoken(status)}${message ? ` (${message})` : ""}`,
  );
  const facts: [string, string][] = [
    ["Status", record.failure ? `failure: ${record.failure.message}` : record.status],
    ["Mode", `${record.mode}, ${timeOf(record.started_at)}`],
    ["Proposed", record.actions.map(proposalText).join("\n") || "nothing"],
    ["Fallback", record.fallback_actions.map(proposalText).join("\n")],
    ["Application", applied.join("\n") || spoken(record.application.status)],
    [
      "Cost",
      record.batches.length === 0
        ? ""
        : record.cost_usd === null
          ? "unknown"
          : `$${record.cost_usd}`,
    ],
    ["Run", record.run_id],
  ];
  function takeAsSample() {
    setPayload(payload);
    update({ drawer: "payload" });
  }
  return (
    <>
      <div tabIndex={0} role="group" aria-label="Record">
        <h2>Record</h2>
        <dl className="facts">
          {facts
            .filter(([, text]) => text)
            .map(([name, text]) => (
              <div key={name}>
                <dt>{name}</dt>
                <dd>{name === "Proposed" ? text : <Prose text={text} />}</dd>
              </div>
            ))}
        </dl>
      </div>
      <div tabIndex={0} role="group" aria-label="Path">
        <h2>Path</h2>
        {record.nodes
          .filter((node) => node.status !== "not_reached")
          .map((node) => (
            <div key={node.id} className="step">
              <code>{node.id}</code> → {node.port ?? "failed"}{" "}
              <span>
                {isMessage(node) ? <Prose text={valueOf(node, record)} /> : valueOf(node, record)}
              </span>
              {node.evidence?.pattern && <small>pattern {node.evidence.pattern}</small>}
              {Object.entries(node.selected_inputs ?? {}).map(([alias, { captured }]) => (
                <small key={alias}>
                  {alias} = {captured.value === null ? "absent" : textOf(captured.value)}
                  {captured.cut && " [cut]"}
                </small>
              ))}
            </div>
          ))}
      </div>
      <div>
        <h2>
          Event{" "}
          <button className="plain" onClick={takeAsSample}>
            Use as sample
          </button>
        </h2>
        <pre>{payload}</pre>
      </div>
    </>
  );
}
