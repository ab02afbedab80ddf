import { useEffect, useRef } from "react";
import { save, takeDiskVersion } from "../state/sets";
import { update } from "../state/store";
import type { Conflict } from "../types";
import { Modal } from "./parts";

export function ConflictDialog({ conflict }: { conflict: Conflict }) {
  const versions = useRef<HTMLDivElement>(null);
  useEffect(() => {
    versions.current?.querySelector(".differs")?.scrollIntoView({ block: "center" });
  }, [conflict]);
  const isDeleted = conflict.revision === null;
  const close = () => update({ conflict: null });
  return (
    <Modal title={`The file ${isDeleted ? "was deleted" : "changed"} on disk`} wide onClose={close}>
      <p>Nothing has been written. Whichever version you choose, a copy of the other is kept.</p>
      <div className="versions" ref={versions} tabIndex={0} role="group" aria-label="Both versions">
        <div className="heads">
          <h3>On disk</h3>
          <h3>Your draft</h3>
        </div>
        {conflict.stretches.map(({ disk, draft }, index) => (
          <div key={index} className={disk === draft ? undefined : "differs"}>
            <pre>{disk}</pre>
            <pre>{draft}</pre>
          </div>
        ))}
      </div>
      <div className="buttons">
        <button onClick={close}>Keep editing</button>
        <button disabled={isDeleted} onClick={() => void takeDiskVersion()}>
          Use the version on disk
        </button>
        <button className="primary" onClick={() => void save(conflict)}>
          Save my draft over it
        </button>
      </div>
    </Modal>
  );
}
