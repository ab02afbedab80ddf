import { ShieldAlert } from "lucide-react";
import { useState } from "react";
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

export function TrustBanner({ overview: { status } }: { overview: Overview }) {
  const review = useStudio((it) => it.review);
  const [isOpen, setOpen] = useState(true);
  if (!review) return null;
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
          <strong>This workspace’s saved flows are not trusted.</strong> {why} You can edit them,
          but they do not run, sample or replay.
        </p>
        <button className="plain" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Hide changes" : "Review changes"}
        </button>
      </div>
      {isOpen && (
        <>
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
              disabled={review.mistakes.length > 0}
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
      <p>{review.impact_summary}</p>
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
