import { type KeyboardEvent, useEffect, useRef, useState } from "react";
import { useStudio } from "../state/store";
import type { Point } from "../types";
import { Badge } from "./Card";
import { lookOf } from "./looks";

interface Props {
  /** Within the canvas. */
  at: Point;
  onlyActions: boolean;
  onChoose: (kind: string) => void;
  onClose: () => void;
}

/** An offset that keeps the menu inside the canvas, however many actions there are. */
const within = (wanted: number, unit: string) => `clamp(8px, ${wanted}px, 100${unit} - 100% - 8px)`;

export function AddMenu({ at, onlyActions, onChoose, onClose }: Props) {
  const menu = useRef<HTMLDivElement>(null);
  const actions = useStudio(
    ({ overview, doc }) =>
      overview?.catalogue.triggers.find(({ name }) => name === doc?.drawn?.definition.flow.on)
        ?.allowed_actions,
  );
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  useEffect(() => menu.current?.querySelector("button")?.focus(), []);

  function onKeyDown(event: KeyboardEvent) {
    event.stopPropagation();
    const items = [...(menu.current?.querySelectorAll("button") ?? [])];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step)
      items.at((items.findIndex((item) => item === event.target) + step) % items.length)?.focus();
    if (event.key === "Escape") {
      opener?.focus();
      onClose();
    }
  }

  const groups: [string, string[]][] = [
    ["Decide", onlyActions ? [] : ["match", "expression", "noul", "choice", "score"]],
    ["Act", actions ?? []],
  ];
  return (
    <div
      ref={menu}
      className="menu"
      role="menu"
      aria-label="Add node"
      tabIndex={-1}
      style={{ translate: `${within(at.x, "cqw")} ${within(at.y, "cqh")}` }}
      onKeyDown={onKeyDown}
      onMouseDown={(event) => event.preventDefault()}
      onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onClose()}
    >
      {groups
        .filter(([, kinds]) => kinds.length > 0)
        .map(([title, kinds]) => (
          <div key={title} role="group" aria-label={title}>
            <small aria-hidden>{title}</small>
            {kinds.map((kind) => (
              <button key={kind} role="menuitem" onClick={() => onChoose(kind)}>
                <Badge look={kind} />
                <span>
                  {kind} <small>{lookOf(kind).does}</small>
                </span>
              </button>
            ))}
          </div>
        ))}
    </div>
  );
}
