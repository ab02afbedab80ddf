// Leads a wire around the cards between its ends. One that ran behind a card would seem to end there.

import type { Point } from "../types";

export interface Box {
  left: number;
  right: number;
  top: number;
  bottom: number;
}

const CLEARANCE = 14;
/** The least room for a bend beside a card. */
const BEND = 24;

/** The boxes in groups that overlap from left to right. */
function columnsOf(boxes: Box[]): Box[][] {
  const columns: Box[][] = [];
  let right = -Infinity;
  for (const box of boxes.toSorted((a, b) => a.left - b.left)) {
    if (box.left >= right + BEND) columns.push([]);
    columns.at(-1)?.push(box);
    right = Math.max(right, box.right);
  }
  return columns;
}

const covers = (box: Box, y: number) => box.top - CLEARANCE < y && y < box.bottom + CLEARANCE;

/** Pairs of points, between which the wire runs level past a column of cards. */
export function detoursOf(from: Point, to: Point, boxes: Box[]): Point[] {
  const between = boxes.filter((box) => box.left >= from.x + BEND && box.right <= to.x - BEND);
  const [top, bottom] = [Math.min(from.y, to.y), Math.max(from.y, to.y)];
  if (!between.some((box) => box.top < bottom && top < box.bottom)) return [];
  let last = from.y;
  return columnsOf(between).flatMap((column) => {
    const edges = column.flatMap((box) => [box.top - CLEARANCE, box.bottom + CLEARANCE]);
    const lanes = [last, to.y, ...edges].filter((y) => !column.some((box) => covers(box, y)));
    const length = (y: number) => Math.abs(y - last) + Math.abs(to.y - y);
    const y = lanes.reduce((best, lane) => (length(lane) < length(best) ? lane : best));
    last = y;
    return [
      { x: Math.min(...column.map((box) => box.left)), y },
      { x: Math.max(...column.map((box) => box.right)), y },
    ];
  });
}

/** An SVG path that is level at each of the points. */
export function pathThrough(points: Point[]): string {
  const step = (to: Point, index: number) => {
    const from = points[index - 1];
    if (!from) return `M${to.x},${to.y}`;
    const middle = (from.x + to.x) / 2;
    return `C${middle},${from.y} ${middle},${to.y} ${to.x},${to.y}`;
  };
  return points.map(step).join(" ");
}
