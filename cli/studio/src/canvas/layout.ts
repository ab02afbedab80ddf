import { Graph, layout } from "@dagrejs/dagre";
import type { Point } from "../types";
import { CARD_WIDTH, type CardData, heightOf, wiresOf } from "./graph";

export type Places = Map<string, Point>;
type Cards = Map<string, CardData>;

export const COLUMN = CARD_WIDTH + 72;
const GAP = 36;

/** Left to right, in the order of the wires. */
export function autoLayout(cards: Cards): Places {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    ranksep: COLUMN - CARD_WIDTH,
    nodesep: GAP,
    edgesep: 0,
    ranker: "tight-tree",
  });
  // The prefix keeps an id such as `constructor` apart from what every object has.
  const key = (id: string) => `#${id}`;
  for (const [id, card] of cards)
    graph.setNode(key(id), { width: CARD_WIDTH, height: heightOf(card) });
  for (const { source, target } of wiresOf(cards)) graph.setEdge(key(source), key(target), {});
  layout(graph, { disableOptimalOrderHeuristic: cards.size < 12 });
  return new Map(
    [...cards].map(([id, card]) => {
      const { x, y } = graph.node(key(id)) as Point;
      return [id, { x: Math.round(x - CARD_WIDTH / 2), y: Math.round(y - heightOf(card) / 2) }];
    }),
  );
}

/** The first place at or below `wanted` where a card of this height covers no other. */
export function freePlace(wanted: Point, height: number, cards: Cards, places: Places): Point {
  let { y } = wanted;
  for (const [id, other] of [...places].sort(([, a], [, b]) => a.y - b.y)) {
    const card = cards.get(id);
    if (!card || Math.abs(other.x - wanted.x) >= CARD_WIDTH) continue;
    if (y < other.y + heightOf(card) && other.y < y + height) y = other.y + heightOf(card) + GAP;
  }
  return { x: wanted.x, y };
}

/** A place for every card: the file's, or else where it is `shown` already, or else the layout's. */
export function placesOf(
  cards: Cards,
  written: Record<string, Point>,
  shown: Places = new Map(),
): Places {
  const places: Places = new Map(
    [...shown, ...Object.entries(written)].filter(([id]) => cards.has(id)),
  );
  if (places.size === cards.size) return places;
  for (const [id, wanted] of autoLayout(cards)) {
    const card = cards.get(id);
    if (card && !places.has(id)) places.set(id, freePlace(wanted, heightOf(card), cards, places));
  }
  return places;
}
