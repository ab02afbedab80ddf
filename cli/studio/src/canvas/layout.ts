import { Graph, layout } from "@dagrejs/dagre";
import type { Point } from "../types";
import { CARD_WIDTH, type CardData, heightOf, type Wire, wiresOf } from "./graph";

export type Places = Map<string, Point>;
type Cards = Map<string, CardData>;

export const COLUMN = CARD_WIDTH + 72;
const GAP = 36;

/** For each card, the most wires on a way to it. A loop, which is an error, is not followed round. */
function depthsOf(cards: Cards, wires: Wire[]): Map<string, number> {
  const depths = new Map<string, number>();
  function depthOf(id: string): number {
    if (!depths.has(id)) {
      depths.set(id, 0);
      const sources = wires.filter(({ target }) => target === id);
      depths.set(id, Math.max(0, ...sources.map(({ source }) => depthOf(source) + 1)));
    }
    return depths.get(id) ?? 0;
  }
  [...cards.keys()].forEach(depthOf);
  return depths;
}

/** Left to right along the wires, each card as early as it can be, and downwards in the order of the ports. */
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
  const wires = wiresOf(cards);
  const depths = depthsOf(cards, wires);
  for (const { source, target } of wires) {
    const minlen = Math.max(1, (depths.get(target) ?? 0) - (depths.get(source) ?? 0));
    graph.setEdge(key(source), key(target), { minlen });
  }
  // Dagre knows nothing of ports, so its search for fewer crossings would cross their wires.
  layout(graph, { disableOptimalOrderHeuristic: true });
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
