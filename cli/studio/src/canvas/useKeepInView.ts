import { useReactFlow, useViewportStore } from "@xyflow/react";
import { type RefObject, useEffect, useRef } from "react";
import { useStudio } from "../state/store";
import { CARD_WIDTH, type CardNode, type Wire } from "./graph";
import { FIT } from "./Toolbar";

/**
 * Keeps the selected card in view when a panel takes room. With none selected the flow is fitted
 * again, until the user moves the view. Gives what to call when they do.
 */
export function useKeepInView(frame: RefObject<HTMLElement | null>) {
  const flow = useReactFlow<CardNode, Wire>();
  const selected = useStudio((it) => it.selected);
  const width = useViewportStore((viewport) => viewport.width);
  const height = useViewportStore((viewport) => viewport.height);
  const hasMoved = useRef(false);
  useEffect(() => {
    const node = selected === null ? undefined : flow.getNode(selected);
    if (!node) {
      if (!hasMoved.current && selected === null) void flow.fitView(FIT);
      return;
    }
    const { x, y, zoom } = flow.getViewport();
    const { clientWidth = 0, clientHeight = 0 } = frame.current ?? {};
    const shift = (start: number, size: number, room: number) =>
      Math.max(24 - start, Math.min(0, room - 40 - start - size * zoom));
    const [dx, dy] = [
      shift(x + node.position.x * zoom, CARD_WIDTH, clientWidth),
      shift(y + node.position.y * zoom, node.height ?? 0, clientHeight),
    ];
    if (dx || dy) void flow.setViewport({ x: x + dx, y: y + dy, zoom });
  }, [flow, frame, selected, width, height]);
  return () => {
    hasMoved.current = true;
  };
}
