import { BaseEdge, type EdgeProps, getBezierPath } from "@xyflow/react";
import { createContext, use } from "react";
import { useStudio } from "../state/store";
import { classes } from "../util";
import type { Wire } from "./graph";
import { type Box, detoursOf, pathThrough } from "./routing";

/** The cards as they were last put down, so that a drag draws only its own wires again. */
export const Obstacles = createContext<Box[]>([]);

export function WireLine(props: EdgeProps<Wire>) {
  const from = { x: props.sourceX, y: props.sourceY };
  const to = { x: props.targetX, y: props.targetY };
  const detours = detoursOf(from, to, use(Obstacles));
  const isOfSelected = useStudio(
    (it) => it.selected === props.source || it.selected === props.target,
  );
  return (
    <BaseEdge
      className={classes(isOfSelected && "of-selected")}
      path={detours.length > 0 ? pathThrough([from, ...detours, to]) : getBezierPath(props)[0]}
    />
  );
}
