import { ReactFlowProvider } from "@xyflow/react";
import { Plus, Workflow } from "lucide-react";
import { Canvas } from "./canvas/Canvas";
import { TomlView } from "./code/TomlView";
import { Inspector } from "./inspector/Inspector";
import { keyOf, readRoute } from "./route";
import { RunBar } from "./runs/RunBar";
import { Dialogs } from "./shell/Dialogs";
import { Header } from "./shell/Header";
import { Notice } from "./shell/Notice";
import { Prose } from "./shell/parts";
import { Sidebar } from "./shell/Sidebar";
import { TrustBanner } from "./shell/TrustBanner";
import { rowOf } from "./state/sets";
import { update, useStudio } from "./state/store";
import type { Overview } from "./types";

/** For an address that names a flow of which only the reloaded version is left. */
function whyDeletedRuns(overview: Overview): string | null {
  const { flow } = readRoute();
  const row = flow && rowOf(overview, flow);
  if (row?.saved !== "deleted") return null;
  const first = row.trusted ? "" : "trust this workspace's flows and ";
  return `The file of \`${row.name}\` was deleted, but the flow still runs. To stop it, ${first}choose Reload.`;
}

export function App() {
  const overview = useStudio((it) => it.overview);
  const trouble = useStudio((it) => it.trouble);
  const flow = useStudio((it) => it.doc && keyOf(it.doc.flow));
  const showsToml = useStudio((it) => it.showsToml);
  if (!overview) {
    return (
      trouble && (
        <main className="empty whole">
          <h1>The Studio cannot open</h1>
          <p>
            <Prose text={trouble} />
          </p>
        </main>
      )
    );
  }
  return (
    <div className="app">
      <Sidebar overview={overview} />
      <main>
        <Header overview={overview} />
        <TrustBanner overview={overview} />
        <div className="work" key={flow}>
          {flow ? (
            <ReactFlowProvider>
              <Canvas />
              {showsToml ? <TomlView /> : <Inspector />}
            </ReactFlowProvider>
          ) : (
            <div className="empty">
              <Workflow size={36} strokeWidth={1.25} />
              <h2>No flow is open</h2>
              <p>
                <Prose
                  text={
                    (trouble && (whyDeletedRuns(overview) ?? trouble)) ??
                    "A flow listens to one event of a coding agent, and can refuse a call, ask you, or leave a note."
                  }
                />
              </p>
              <button className="primary" onClick={() => update({ dialog: "new" })}>
                <Plus /> Create a flow
              </button>
            </div>
          )}
          <Notice />
        </div>
        {flow && <RunBar />}
      </main>
      <Dialogs overview={overview} />
    </div>
  );
}
