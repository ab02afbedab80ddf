import { useEdgesState, useNodesState } from "@xyflow/react";
import { useLayoutEffect, useMemo, useRef, useState } from "react";
import { edit } from "../state/draft";
import { TRIGGER, useStudio } from "../state/store";
import type { Edit, Point } from "../types";
import {
  CARD_WIDTH,
  type CardData,
  type CardNode,
  cardsOf,
  heightOf,
  type Wire,
  wiresOf,
} from "./graph";
import { type Places, placesOf } from "./layout";
import type { Box } from "./routing";

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** React Flow's nodes and edges, which follow the draft but move freely during a drag. */
export function useGraph() {
  const drawn = useStudio((it) => it.doc?.drawn);
  const run = useStudio((it) => it.run);
  const selected = useStudio((it) => it.selected);
  const [nodes, setNodes, onNodesChange] = useNodesState<CardNode>([]);
  const [edges, setEdges, onEdgesChange] = useEdgesState<Wire>([]);
  const [boxes, setBoxes] = useState<Box[]>([]);
  const cards = useMemo(
    () => (drawn ? cardsOf(drawn, run) : new Map<string, CardData>()),
    [drawn, run],
  );
  const written = drawn?.definition.layout;
  /** Where the cards are that the file does not place, so that an edit does not shuffle them. */
  const unwritten = useRef<Places>(new Map());
  const placed = useRef<Places>(new Map());

  useLayoutEffect(() => {
    const [before, ids] = [placed.current, [...cards.keys()]];
    // A card that was renamed is where it was.
    [...before.keys()].forEach((old, index) => {
      const [id, place] = [ids[index], unwritten.current.get(old)];
      if (id && place && before.size === ids.length && !cards.has(old) && !before.has(id))
        unwritten.current.set(id, place);
    });
    const places = placesOf(cards, written ?? {}, unwritten.current);
    for (const [id, place] of places)
      if (!Object.hasOwn(written ?? {}, id)) unwritten.current.set(id, place);
    placed.current = new Map(ids.map((id) => [id, places.get(id) ?? { x: 0, y: 0 }]));
    setNodes((nodes) =>
      [...cards].map(([id, data]) => {
        const old = nodes.find((node) => node.id === id);
        const place = places.get(id) ?? { x: 0, y: 0 };
        const position = old && same(before.get(id), place) ? old.position : place;
        if (old && same([old.data, old.position], [data, position])) return old;
        const ariaLabel = id === TRIGGER ? `Trigger ${data.title}` : `${data.look} node ${id}`;
        return {
          selected: id === useStudio.getState().selected,
          ...old,
          id,
          type: "card",
          data,
          position,
          ariaLabel,
          width: CARD_WIDTH,
          height: heightOf(data),
        };
      }),
    );
    setEdges(wiresOf(cards));
    const taken = [...cards].map(([id, card]): Box => {
      const { x, y } = places.get(id) ?? { x: 0, y: 0 };
      return { left: x, right: x + CARD_WIDTH, top: y, bottom: y + heightOf(card) };
    });
    setBoxes((boxes) => (same(boxes, taken) ? boxes : taken));
  }, [cards, written, setNodes, setEdges]);

  useLayoutEffect(() => {
    setNodes((nodes) => {
      const chosen = nodes.filter((node) => node.selected);
      const agrees =
        selected === null ? chosen.length !== 1 : chosen.some((node) => node.id === selected);
      return agrees ? nodes : nodes.map((node) => ({ ...node, selected: node.id === selected }));
    });
  }, [selected, setNodes]);

  /** Writes the new places, and those of the cards that would otherwise open somewhere else. */
  function move(moved: Places) {
    const reopened = placesOf(cards, { ...written, ...Object.fromEntries(moved) });
    const strays = [...placed.current].filter(
      ([id, place]) => !moved.has(id) && !same(reopened.get(id), place),
    );
    return edit([...strays, ...moved].map(([id, at]): Edit => ({ op: "place", id, at })));
  }

  /** Writes the places that the file lacks, which a new card would otherwise change on reopening. */
  const pins = () =>
    [...placed.current]
      .filter(([id]) => !Object.hasOwn(written ?? {}, id))
      .map(([id, at]): Edit => ({ op: "place", id, at }));

  /** Says where a card goes that is about to be added. */
  const expect = (id: string, at: Point) => unwritten.current.set(id, at);

  return {
    cards,
    nodes,
    edges,
    boxes,
    onNodesChange,
    onEdgesChange,
    move,
    pins,
    expect,
    hasLayout: Object.keys(written ?? {}).length > 0,
  };
}
