import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import {
  bracketMatching,
  HighlightStyle,
  StreamLanguage,
  type StreamParser,
  syntaxHighlighting,
} from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, EditorState } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";
import type { Diagnostic } from "../types";

const colours = HighlightStyle.define([
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: tags.string, color: "var(--code-string)" },
  { tag: [tags.number, tags.bool], color: "var(--code-number)" },
  { tag: [tags.atom, tags.bracket], color: "var(--accent-text)" },
]);

/** Left to itself, Chromium writes inline styles when typing replaces coloured text, which the page's policy forbids. */
const typeOverSelection = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { selection, readOnly } = view.state;
    if (inputType !== "insertText" || data === null || selection.main.empty || readOnly)
      return false;
    view.dispatch(view.state.replaceSelection(data), {
      userEvent: "input.type",
      scrollIntoView: true,
    });
    return true;
  },
});

const fromOutside = Annotation.define<true>();

interface Props {
  label: string;
  language: StreamParser<unknown>;
  text: string;
  onChange: (text: string) => void;
  readOnly?: boolean;
  /** Without it, undo is left to the page. */
  ownUndo?: boolean;
  /** `null` while those of the present text are not known. */
  diagnostics?: Diagnostic[] | null;
  /** Each new object scrolls to its offset. */
  reveal?: { start: number };
}

export function CodeEditor({
  label,
  language,
  text,
  onChange,
  readOnly = false,
  ownUndo,
  diagnostics,
  reveal,
}: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const changed = useEffectEvent(onChange);
  const firstText = useEffectEvent(() => text);

  useEffect(() => {
    const view = new EditorView({
      parent: parent.current ?? undefined,
      doc: firstText(),
      extensions: [
        EditorView.cspNonce.of(
          document.querySelector<HTMLElement>("meta[name=style-nonce]")?.nonce ?? "",
        ),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.lineWrapping,
        typeOverSelection,
        EditorState.readOnly.of(readOnly),
        lineNumbers(),
        highlightActiveLine(),
        highlightSpecialChars(),
        bracketMatching(),
        search({ top: true }),
        StreamLanguage.define(language),
        syntaxHighlighting(colours),
        ownUndo ? [history(), keymap.of(historyKeymap)] : [],
        keymap.of([...defaultKeymap, ...searchKeymap]),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (docChanged && !transactions.some((it) => it.annotation(fromOutside)))
            changed(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, [label, language, readOnly, ownUndo]);

  useEffect(() => {
    const shown = editor.current?.state.doc.toString() ?? text;
    if (shown !== text)
      editor.current?.dispatch({
        changes: difference(shown, text),
        annotations: fromOutside.of(true),
      });
  }, [text]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !diagnostics) return;
    const within = (offset = 0) => Math.min(offset, view.state.doc.length);
    const marks = diagnostics.map(({ span, message, hint }) => ({
      // An empty span could not be underlined.
      from: Math.max(0, Math.min(within(span?.start), within(span?.end) - 1)),
      to: within(span?.end),
      severity: "error" as const,
      message: hint ? `${message}\n${hint}` : message,
    }));
    view.dispatch(setDiagnostics(view.state, marks));
  }, [diagnostics]);

  useEffect(() => {
    const view = editor.current;
    if (!view || !reveal) return;
    const anchor = Math.min(reveal.start, view.state.doc.length);
    view.dispatch({
      selection: { anchor },
      effects: EditorView.scrollIntoView(anchor, { y: "start", yMargin: 48 }),
    });
  }, [reveal]);

  return <div className="code" ref={parent} />;
}

/** Replacing only this keeps the cursor and the scroll position. */
function difference(old: string, text: string) {
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head] === text[head]) head++;
  while (tail < most - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return { from: head, to: old.length - tail, insert: text.slice(head, text.length - tail) };
}
