import { X } from "lucide-react";
import { update, useStudio } from "../state/store";
import { classes, startsWithWord } from "../util";
import { IconButton, Prose } from "./parts";

export function Notice() {
  const notice = useStudio((it) => it.notice);
  return (
    <div className="notices" role="status" aria-label="Messages">
      {notice && (
        <div className={`notice ${notice.tone}`}>
          <p
            className={classes(
              notice.text.includes(" | ") && "mono",
              startsWithWord(notice.text) && "sentence",
            )}
            tabIndex={0}
          >
            <Prose text={notice.text} />
          </p>
          <IconButton icon={X} label="Dismiss" onClick={() => update({ notice: null })} />
        </div>
      )}
    </div>
  );
}
