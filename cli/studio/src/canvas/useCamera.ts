import { getViewportForBounds, useReactFlow, useViewportStore } from "@xyflow/react";
import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { TRIGGER, update, useStudio } from "../state/store";
import { CARD_WIDTH, type CardNode, type Wire } from "./graph";

export const MIN_ZOOM = 0.1;
/** Below this zoom a card shows only its name, larger. */
export const FAR = 0.45;
/** For a flow that is too large to be read whole. */
const CLOSE = 0.75;
const PADDING = { top: "64px", bottom: "52px", x: "24px" } as const;

export type Camera = ReturnType<typeof useCamera>;

/**
 * Until the user moves the view, it shows the flow, or as much of it as can be read. The selected
 * card stays in view when a panel takes room, and the end of a run comes into view.
 */
export function useCamera(frame: RefObject<HTMLElement | null>) {
  const flow = useReactFlow<CardNode, Wire>();
  const selected = useStudio((it) => it.selected);
  const record = useStudio((it) => it.run?.record);
  const width = useViewportStore((viewport) => viewport.width);
  const height = useViewportStore((viewport) => viewport.height);
  const hasMoved = useRef(false);

  // The store learns of a new size a frame later.
  const room = () => ({ x: frame.current?.clientWidth ?? 0, y: frame.current?.clientHeight ?? 0 });
  const fitting = (cards: CardNode[]) =>
    getViewportForBounds(flow.getNodesBounds(cards), room().x, room().y, MIN_ZOOM, 1, PADDING);
  const reached = () =>
    (record?.nodes ?? []).flatMap(({ id, status }) =>
      status === "not_reached" ? [] : (flow.getNode(id) ?? []),
    );
  const lastReached = () =>
    reached()
      .toSorted((a, b) => a.position.x - b.position.x)
      .at(-1);

  /** Puts the middle of a card at half the height, and at this share of the width. */
  function closeUp({ position, height = 0 }: CardNode, share: number) {
    const x = room().x * share - (position.x + CARD_WIDTH / 2) * CLOSE;
    void flow.setViewport({ x, y: room().y / 2 - (position.y + height / 2) * CLOSE, zoom: CLOSE });
  }

  /** How far the view must move to hold a card. */
  function shiftFor({ position, height = 0 }: CardNode) {
    const { x, y, zoom } = flow.getViewport();
    const shift = (start: number, size: number, room: number) =>
      Math.max(24 - start, Math.min(0, room - 40 - start - size * zoom));
    return {
      x: shift(x + position.x * zoom, CARD_WIDTH, room().x),
      y: shift(y + position.y * zoom, height, room().y),
    };
  }

  const showFlow = useEffectEvent(() => {
    const [trigger, last] = [flow.getNode(TRIGGER), lastReached()];
    if (!trigger) return;
    const whole = [flow.getNodes(), ...(last ? [reached()] : [])]
      .map(fitting)
      .find(({ zoom }) => zoom >= FAR);
    if (whole) void flow.setViewport(whole);
    else closeUp(last ?? trigger, last ? 0.8 : 0.12);
  });

  const keepInView = useEffectEvent(() => {
    const card = selected === null ? undefined : flow.getNode(selected);
    if (selected === null && !hasMoved.current) showFlow();
    if (!card) return;
    const [{ x, y, zoom }, shift] = [flow.getViewport(), shiftFor(card)];
    if (shift.x || shift.y) void flow.setViewport({ x: x + shift.x, y: y + shift.y, zoom });
  });
  useLayoutEffect(() => keepInView(), [flow.viewportInitialized, selected, width, height]);

  const showRun = useEffectEvent(() => {
    const last = lastReached();
    const shift = last && selected === null && shiftFor(last);
    if (shift && (shift.x || shift.y || flow.getZoom() < FAR)) showFlow();
  });
  useEffect(() => showRun(), [record]);

  function markMoved() {
    hasMoved.current = true;
  }

  return {
    markMoved,
    zoom(way: "zoomIn" | "zoomOut") {
      markMoved();
      void flow[way]();
    },
    fit() {
      const whole = fitting(flow.getNodes());
      hasMoved.current = whole.zoom < FAR;
      void flow.setViewport(whole);
    },
    goTo(id: string) {
      const card = flow.getNode(id);
      markMoved();
      if (card) closeUp(card, 0.4);
      update({ selected: id });
    },
  };
}
