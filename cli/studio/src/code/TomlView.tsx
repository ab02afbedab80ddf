import { toml } from "@codemirror/legacy-modes/mode/toml";
import { useEffect, useState } from "react";
import { Prose } from "../shell/parts";
import { typeToml } from "../state/draft";
import { state, useStudio } from "../state/store";
import { CodeEditor } from "./CodeEditor";

const selectedSpan = ({ doc, selected } = state()) =>
  doc?.view.spans.find(([id]) => id === selected)?.[1];

export function TomlView() {
  const doc = useStudio((it) => it.doc);
  const [reveal, setReveal] = useState<{ start: number } | undefined>(selectedSpan);
  useEffect(
    () =>
      useStudio.subscribe(
        (now, before) => now.selected !== before.selected && setReveal(selectedSpan(now)),
      ),
    [],
  );
  if (!doc) return null;
  const { diagnostics } = doc.view;
  return (
    <section className="panel toml" aria-label="TOML view">
      <CodeEditor
        label="TOML"
        language={toml}
        text={doc.text}
        onChange={typeToml}
        readOnly={doc.readOnly !== null}
        diagnostics={doc.checked === doc.text ? diagnostics : null}
        reveal={reveal}
      />
      {diagnostics.length > 0 && (
        <ul className="problems" aria-label="Errors">
          {diagnostics.map(({ line, message, hint, span }, index) => (
            <li key={index}>
              <button onClick={() => setReveal({ start: span?.start ?? 0 })}>
                <b>{line ? `Line ${line}` : "File"}</b>
                <span>
                  <Prose text={message} />
                  {hint && (
                    <small>
                      <Prose text={hint} />
                    </small>
                  )}
                </span>
              </button>
            </li>
          ))}
        </ul>
      )}
    </section>
  );
}
