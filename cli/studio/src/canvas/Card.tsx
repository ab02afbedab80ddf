import { Handle, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { memo, useEffect, useRef } from "react";
import { Prose } from "../shell/parts";
import { classes, plain } from "../util";
import type { CardNode } from "./graph";
import { lookOf } from "./looks";

/** A name this short needs no clip. Hundreds of clips and transforms slow every frame of a drag. */
const SHORT_PORT = 12;

export function Badge({ look }: { look: string }) {
  const { icon: Icon, hue } = lookOf(look);
  return (
    <span className={`badge ${hue}`}>
      <Icon />
    </span>
  );
}

function CardFace({ id, data, isConnectable }: NodeProps<CardNode>) {
  const { kind, look, title, caption, summary, ports, errors, run } = data;
  // A port that is renamed or moved does not change the card's size, which is all that is observed.
  const measure = useUpdateNodeInternals();
  const names = ports.map((port) => port.name).join();
  const measured = useRef(names);
  useEffect(() => {
    if (measured.current !== names) measure(id);
    measured.current = names;
  }, [id, names, measure]);

  const isCode = ["trigger", "match", "expression"].includes(kind);
  return (
    <div className={classes("card", lookOf(look).hue, run?.status, errors.length > 0 && "invalid")}>
      <div className="head">
        {kind !== "trigger" && (
          <Handle
            type="target"
            position={Position.Left}
            isConnectable={isConnectable}
            isConnectableStart={false}
          />
        )}
        <Badge look={look} />
        <div>
          <strong title={title}>
            {title.split(/(?<=[_.])/).flatMap((part, index) => [part, <wbr key={index} />])}
          </strong>
          <small>{caption}</small>
        </div>
      </div>
      <p className={classes("summary", isCode && "mono")} title={summary}>
        {summary}
      </p>
      {ports.map(({ name, note, targets }) => (
        <div
          key={name}
          className={classes("port", targets.length > 0 && "wired", run?.port === name && "taken")}
        >
          {note && <small>{note}</small>}
          <span className={classes(name.length > SHORT_PORT && "long")}>{name}</span>
          <Handle type="source" id={name} position={Position.Right} isConnectable={isConnectable} />
        </div>
      ))}
      {errors[0] !== undefined && (
        <p className="tag error" title={plain(errors.join("\n"))}>
          <Prose text={errors[0]} />
          {errors.length > 1 && ` (+${errors.length - 1})`}
        </p>
      )}
      {run?.value && (
        <p className="tag value" title={run.isMessage ? plain(run.value) : run.value}>
          {run.isMessage ? <Prose text={run.value} /> : run.value}
        </p>
      )}
    </div>
  );
}

// A card that is dragged gets new coordinates on every frame, and has no use for them.
export const Card = memo(
  CardFace,
  (a, b) => a.data === b.data && a.isConnectable === b.isConnectable,
);
