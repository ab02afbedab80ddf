import { ShieldAlert } from "lucide-react";
import { useEffect, useState } from "react";
import { trust } from "../state/sets";
import { useStudio } from "../state/store";
import type { Lean, Overview, Review } from "../types";
import { classes, spoken } from "../util";
import { Prose } from "./parts";

const LEANS: Record<Lean, [string, string] | null> = {
  weakens: ["bad", "weakens protection"],
  widens: ["bad", "widens reach"],
  may_weaken: ["caution", "may weaken protection"],
  behaviour: null,
  none: ["quiet", "no change in behaviour"],
};
const LINE_TONES: Record<string, string> = { "+": "added", "-": "removed", "@": "place" };
const SHORT_DIGEST = "sha256:".length + 12;

/** A click that was on its way when the flows changed must not count as having read them. */
const READING_MS = 1000;

type Status = Overview["status"];

/** Trust decides what can be reloaded. What was reloaded before goes on. */
function whatRuns({ digests, inherited_from, older }: Status): string {
  if (digests.running === null) return "They do not run.";
  if (inherited_from) return `The flows of ${inherited_from} run here instead.`;
  if (digests.running === digests.saved) return "They were reloaded earlier, and still run.";
  return older ? "The running ones stay." : "The last reloaded versions still run.";
}

export function TrustBanner({ overview: { status } }: { overview: Overview }) {
  const review = useStudio((it) => it.review);
  return review && <Banner status={status} review={review} />;
}

function Changed({ again, onRead }: { again: boolean; onRead: () => void }) {
  const [isFresh, setFresh] = useState(true);
  useEffect(() => {
    const timer = setTimeout(() => setFresh(false), READING_MS);
    return () => clearTimeout(timer);
  }, []);
  return (
    <div className="line mistake changed">
      <button disabled={isFresh} onClick={onRead}>
        I have read the new changes
      </button>
      <p role="alert">
        <strong>The flows changed while you were reading{again && ", once more"}.</strong> Read the
        changes again before you trust them.
      </p>
    </div>
  );
}

function Banner({ status, review }: { status: Status; review: Review }) {
  const [isOpen, setOpen] = useState(true);
  const [{ digest, unread }, setShown] = useState({ digest: review.digest, unread: 0 });
  if (digest !== review.digest) {
    setShown({ digest: review.digest, unread: unread + 1 });
    setOpen(true);
  }
  const why =
    status.trust === "revoked"
      ? "Trust was revoked."
      : status.older
        ? "They are older than the ones that run."
        : "";
  return (
    <section className="trust" aria-label="Trust">
      <div className="line">
        <ShieldAlert />
        <p>
          <strong>This workspace’s saved flows are not trusted.</strong> {why} {whatRuns(status)}{" "}
          You can edit the saved ones, but not reload, sample or replay them.
        </p>
        <button className="plain" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Hide changes" : "Review changes"}
        </button>
      </div>
      {isOpen && (
        <>
          {unread > 0 && (
            <Changed
              key={digest}
              again={unread > 1}
              onRead={() => setShown({ digest, unread: 0 })}
            />
          )}
          <div className="review">
            <Meaning review={review} />
            <pre tabIndex={0} role="group" aria-label="Changed lines">
              {review.lines.map((line, index) => (
                <span
                  key={index}
                  className={classes(
                    /^(\+\+\+|---) [ab/]/.test(line) ? "file" : LINE_TONES[line.charAt(0)],
                  )}
                >
                  {line}
                  {"\n"}
                </span>
              ))}
            </pre>
          </div>
          <div className="line">
            <p>
              Approves exactly <code>{review.digest.slice(0, SHORT_DIGEST)}</code>. Trust allows the
              declared context reads, grants no tool permission, and does not reload.
            </p>
            <button
              className="primary"
              disabled={review.mistakes.length > 0 || unread > 0}
              onClick={() => void trust(review.digest)}
            >
              {"Trust this workspace's flows"}
            </button>
          </div>
        </>
      )}
    </section>
  );
}

function Meaning({ review }: { review: Review }) {
  return (
    <div tabIndex={0} role="group" aria-label="What changes">
      {review.mistakes.map((mistake, index) => (
        <p key={index} className="mistake">
          Cannot be trusted until this is mended. {mistake.file}: <Prose text={mistake.message} />
        </p>
      ))}
      {review.differences.map(({ name, path, edit, changes }) => (
        <div key={path}>
          <h2>
            {name} <small>{edit}</small>
          </h2>
          <ul>
            {changes.map(({ impact, text }, index) => {
              const lean = LEANS[impact];
              return (
                <li key={index}>
                  {lean && <span className={`pill ${lean[0]}`}>{lean[1]}</span>}{" "}
                  <Prose text={text} />
                </li>
              );
            })}
          </ul>
        </div>
      ))}
      <h2>Impact</h2>
      <p>
        <Prose text={review.impact_summary} />
      </p>
      <ul>
        {review.impact?.changes.map(({ id, call, before, after }) => (
          <li key={id}>
            <code>{call}</code> {spoken(before)} → <strong>{spoken(after)}</strong>
          </li>
        ))}
      </ul>
    </div>
  );
}
