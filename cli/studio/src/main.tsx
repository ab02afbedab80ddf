import { createRoot } from "react-dom/client";
import "@xyflow/react/dist/base.css";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/canvas.css";
import "./styles/inspector.css";
import "./styles/runs.css";
import { App } from "./App";
import { readRoute, routeTo } from "./route";
import { hasAnyDraft, open, redo, undo } from "./state/draft";
import { runSample } from "./state/runs";
import { catchUp, refresh, save } from "./state/sets";
import { isUnsaved, state, tell, update } from "./state/store";

async function followRoute() {
  const status = state().overview?.status;
  if (!status) return;
  const { workspace, flow } = readRoute();
  if (workspace && workspace.replace(/(.)\/$/, "$1") !== status.workspace) {
    update({
      doc: null,
      trouble: `This Studio serves ${status.workspace}. For ${workspace}, run \`nav studio\` there.`,
    });
    return;
  }
  const first = status.flows.find((row) => row.location === "workspace" && row.saved !== "deleted");
  if (!flow && first)
    location.replace(routeTo(status.workspace, { loc: first.location, name: first.name }));
  else await open(flow);
  document.title = flow ? `${flow.name} · nav Studio` : "nav Studio";
}

function onKey(event: KeyboardEvent) {
  if (!(event.ctrlKey || event.metaKey) || event.altKey || document.querySelector("dialog[open]"))
    return;
  const target = event.target as HTMLElement;
  // These fields have an undo of their own.
  const isTyping = target.matches("input[type=text], textarea, .payload *");
  const key = event.key.toLowerCase();
  if (key === "s") {
    // A name is committed when its field is left.
    target.blur();
    target.focus();
    void save();
  } else if (key === "enter") void runSample();
  else if (key === "z" && !isTyping) (event.shiftKey ? redo : undo)();
  else if (key === "y" && !isTyping) redo();
  else return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("hashchange", () => void followRoute());
addEventListener("focus", () => void catchUp());
addEventListener("keydown", onKey, { capture: true });
addEventListener("beforeunload", (event) => {
  if (hasAnyDraft() || isUnsaved(state()) || document.querySelector("[data-uncommitted]"))
    event.preventDefault();
});
addEventListener("error", (event) => event.error && tell("bad", event.message));

const root = document.getElementById("root");
if (root) createRoot(root).render(<App />);
void refresh().then(followRoute);
