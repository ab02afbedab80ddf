import {
  Background,
  type FinalConnectionState,
  MiniMap,
  ReactFlow,
  useReactFlow,
  useViewportStore,
} from "@xyflow/react";
import { type KeyboardEvent, useCallback, useRef, useState } from "react";
import { edit } from "../state/draft";
import { state, TRIGGER, update, useLocked } from "../state/store";
import type { Edit, Point, Port } from "../types";
import { classes, freshName } from "../util";
import { AddMenu } from "./AddMenu";
import { Card } from "./Card";
import { focusCard, focusInspector } from "./focus";
import type { CardNode, Wire } from "./graph";
import { autoLayout, COLUMN, freePlace } from "./layout";
import { lookOf } from "./looks";
import { Toolbar } from "./Toolbar";
import { FAR, MIN_ZOOM, useCamera } from "./useCamera";
import { useGraph } from "./useGraph";
import { Obstacles, WireLine } from "./WireLine";

const NODE_TYPES = { card: Card };
const EDGE_TYPES = { default: WireLine };
/** From this many cards there are a map and a list to find one by. */
const MANY_CARDS = 20;
const NEW_CARD_HEIGHT = 170;
const MINIMAP_SIZE = { width: 168, height: 104 };

const hueOf = (node: CardNode) => lookOf(node.data.look).hue;
const showInspector = () => update({ showsToml: false });

function onSelectionChange({ nodes }: { nodes: CardNode[] }) {
  const selected = nodes.length === 1 ? (nodes[0]?.id ?? null) : null;
  const isDrawn = (id: string | null) =>
    id === TRIGGER || state().doc?.drawn?.definition.nodes.some((node) => node.id === id);
  // A card that has just been renamed or removed takes its selection with it.
  if (selected !== null || isDrawn(state().selected)) update({ selected });
}

export function Canvas() {
  const {
    cards,
    nodes,
    edges,
    boxes,
    onNodesChange,
    onEdgesChange,
    move,
    pins,
    expect,
    hasLayout,
  } = useGraph();
  const flow = useReactFlow<CardNode, Wire>();
  const frame = useRef<HTMLElement>(null);
  const isLocked = useLocked();
  const isFar = useViewportStore((viewport) => viewport.transform[2] < FAR);
  const [menu, setMenu] = useState<{ at: Point; drop?: Point; from?: Port } | null>(null);
  const camera = useCamera(frame);

  const openMenuAt = useCallback(
    (point: Point, from?: Port) => {
      const { left = 0, top = 0 } = frame.current?.getBoundingClientRect() ?? {};
      setMenu({
        at: { x: point.x - left, y: point.y - top },
        drop: flow.screenToFlowPosition(point),
        from,
      });
    },
    [flow],
  );

  /** A wire can be dropped anywhere on a card. On the empty canvas it leads to a new one. */
  const onConnectEnd = useCallback(
    (event: MouseEvent | TouchEvent, { fromHandle, toHandle }: FinalConnectionState) => {
      const pointer = "changedTouches" in event ? event.changedTouches[0] : event;
      if (!fromHandle?.id || !pointer) return;
      const from = { node: fromHandle.nodeId, port: fromHandle.id };
      const under = document.elementFromPoint(pointer.clientX, pointer.clientY);
      const to =
        under?.closest<HTMLElement>(".react-flow__node")?.dataset.id ??
        (toHandle?.type === "target" ? toHandle.nodeId : null);
      // A wire that is let go where it began was not meant.
      if (to === from.node && under?.closest(".port")) return;
      if (to) void edit({ op: "connect", from, to });
      else if (under?.closest(".react-flow__pane"))
        openMenuAt({ x: pointer.clientX, y: pointer.clientY }, from);
    },
    [openMenuAt],
  );

  async function add(kind: string) {
    const places = new Map(nodes.map((node) => [node.id, node.position]));
    const beside = places.get(state().selected ?? TRIGGER) ?? { x: 0, y: 0 };
    const wanted = menu?.drop
      ? { x: menu.drop.x, y: menu.drop.y - 20 }
      : { x: beside.x + COLUMN, y: beside.y };
    const at = freePlace(
      { x: Math.round(wanted.x), y: Math.round(wanted.y) },
      NEW_CARD_HEIGHT,
      cards,
      places,
    );
    expect(freshName(kind, [...cards.keys()]), at);
    setMenu(null);
    const added: Edit = { op: "add_node", kind, from: menu?.from };
    // A flow stays with the automatic layout until the user chooses a place.
    if (await edit(hasLayout || menu?.drop ? [...pins(), { ...added, at }] : added)) {
      const id = state().doc?.drawn?.definition.nodes.at(-1)?.id ?? TRIGGER;
      update({ selected: id });
      requestAnimationFrame(() => focusCard(id));
    }
  }

  const place = (moved: CardNode[]) => move(new Map(moved.map((node) => [node.id, node.position])));
  const chosen = () => flow.getNodes().filter((node) => node.selected);

  /** Sees the key before React Flow selects the card with it. */
  function onKeyDownCapture(event: KeyboardEvent) {
    if (
      event.key === "Enter" &&
      (event.target as HTMLElement).matches(".react-flow__node.selected")
    )
      focusInspector();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Escape") update({ selected: null });
    if (isLocked || !["Delete", "Backspace"].includes(event.key)) return;
    const cuts = edges.flatMap(({ selected, data, target }): Edit[] =>
      selected && data ? [{ op: "disconnect", from: data.from, to: target }] : [],
    );
    const removals = chosen()
      .filter(({ id }) => id !== TRIGGER)
      .map(({ id }): Edit => ({ op: "remove", path: ["node", id] }));
    if (cuts.length + removals.length === 0) return;
    frame.current?.focus();
    void edit([...cuts, ...removals]);
  }

  async function tidy() {
    await move(autoLayout(cards));
    requestAnimationFrame(camera.fit);
  }

  const isOnCard = (event: KeyboardEvent) =>
    (event.target as HTMLElement).matches(".react-flow__node, .react-flow__nodesselection-rect");
  return (
    <section
      ref={frame}
      className={classes("canvas", isFar && "far", isLocked && "locked")}
      aria-label="Canvas"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onKeyDownCapture={onKeyDownCapture}
      onKeyUp={(event) =>
        event.key.startsWith("Arrow") && !isLocked && isOnCard(event) && void place(chosen())
      }
    >
      <Toolbar
        camera={camera}
        findable={cards.size >= MANY_CARDS ? [...cards.keys()] : null}
        onAdd={() => setMenu({ at: { x: 12, y: 54 } })}
        onLayout={() => void tidy()}
      />
      {nodes.length > 0 && (
        <Obstacles value={boxes}>
          <ReactFlow
            nodes={nodes}
            edges={edges}
            nodeTypes={NODE_TYPES}
            edgeTypes={EDGE_TYPES}
            onNodesChange={onNodesChange}
            onEdgesChange={onEdgesChange}
            onSelectionChange={onSelectionChange}
            onNodeDragStop={(_event, _node, moved) => void place(moved)}
            onNodeDoubleClick={showInspector}
            onConnectEnd={onConnectEnd}
            onPaneContextMenu={(event) => {
              event.preventDefault();
              if (!isLocked) openMenuAt({ x: event.clientX, y: event.clientY });
            }}
            onPaneClick={() => setMenu((menu) => (menu?.from ? menu : null))}
            onMove={(event) => event && camera.markMoved()}
            nodesDraggable={!isLocked}
            nodesConnectable={!isLocked}
            selectNodesOnDrag={false}
            connectOnClick={false}
            deleteKeyCode={null}
            zoomOnDoubleClick={false}
            minZoom={MIN_ZOOM}
            maxZoom={1.6}
          >
            <Background gap={20} size={1.2} />
            {cards.size >= MANY_CARDS && (
              <MiniMap<CardNode>
                pannable
                zoomable
                nodeClassName={hueOf}
                maskStrokeWidth={1}
                style={MINIMAP_SIZE}
              />
            )}
          </ReactFlow>
        </Obstacles>
      )}
      {menu && (
        <AddMenu
          at={menu.at}
          onlyActions={cards.get(menu.from?.node ?? "")?.kind === "action"}
          onChoose={(kind) => void add(kind)}
          onClose={() => setMenu(null)}
        />
      )}
    </section>
  );
}
