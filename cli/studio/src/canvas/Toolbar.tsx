import {
  Keyboard,
  Lock,
  Maximize,
  Network,
  Plus,
  Redo2,
  SlidersHorizontal,
  Undo2,
  ZoomIn,
  ZoomOut,
} from "lucide-react";
import { Select } from "../inspector/fields";
import { IconButton, Prose } from "../shell/parts";
import { redo, undo } from "../state/draft";
import { lockOf, TRIGGER, update, useStudio } from "../state/store";
import { count } from "../util";
import type { Camera } from "./useCamera";

interface Props {
  camera: Camera;
  /** The ids to list, in a flow too large to look through. */
  findable: string[] | null;
  onAdd: () => void;
  onLayout: () => void;
}

export function Toolbar({ camera, findable, onAdd, onLayout }: Props) {
  const doc = useStudio((it) => it.doc);
  const lock = lockOf(doc);
  const errors = doc?.view.diagnostics ?? [];
  const showError = () =>
    update(lock ? { showsToml: true } : { selected: errors[0]?.node_id ?? TRIGGER });
  return (
    <>
      <div className="tools top">
        <div>
          <button className="plain" aria-haspopup="menu" disabled={lock !== null} onClick={onAdd}>
            <Plus /> Add node
          </button>
          <span className="rule" />
          <IconButton icon={Undo2} label="Undo" disabled={!doc?.past.length} onClick={undo} />
          <IconButton icon={Redo2} label="Redo" disabled={!doc?.future.length} onClick={redo} />
          <IconButton
            icon={Network}
            label="Auto layout"
            disabled={lock !== null}
            onClick={onLayout}
          />
          <IconButton
            icon={SlidersHorizontal}
            label="Flow settings"
            onClick={() => update({ selected: TRIGGER, showsToml: false })}
          />
          {findable && (
            <Select
              label="Go to node"
              prompt="Go to node…"
              options={findable.toSorted()}
              onChange={camera.goTo}
            />
          )}
        </div>
        {lock && (
          <span className="pill caution" role="note">
            <Lock />{" "}
            <span>
              Canvas locked: <Prose text={lock} />
            </span>
          </span>
        )}
        {errors.length > 0 && (
          <button className="pill bad" onClick={showError}>
            {count(errors.length, "error")}
          </button>
        )}
      </div>
      <div className="tools bottom">
        <div>
          <IconButton icon={ZoomOut} label="Zoom out" onClick={() => camera.zoom("zoomOut")} />
          <IconButton icon={ZoomIn} label="Zoom in" onClick={() => camera.zoom("zoomIn")} />
          <IconButton icon={Maximize} label="Fit to view" onClick={camera.fit} />
          <IconButton
            icon={Keyboard}
            label="Keyboard shortcuts"
            onClick={() => update({ dialog: "keys" })}
          />
        </div>
      </div>
    </>
  );
}
