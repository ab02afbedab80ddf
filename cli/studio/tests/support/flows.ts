import { readFileSync } from "node:fs";

const read = (name: string) =>
  readFileSync(new URL(`../flows/${name}.toml`, import.meta.url), "utf8");

/** A guard that needs no model, with comments and spacing of its own. */
export const DEPLOYS = read("deploys");
/** Every kind of decision. */
export const MUTATIONS = read("guard-mutations");

/** 64 nodes and no layout: eight tools, each with three rules. */
export function largestFlow(): string {
  const tools = ["git", "npm", "docker", "kubectl", "terraform", "psql", "aws", "make"];
  const match = (id: string, cases: [string, string, string][], none = "") => `
[[node]]
id = "${id}"
type = "match"
input = "command"
inputs = { command = "event.command" }
[node.cases]
${cases.map(([name, pattern]) => `${name} = { shell = ["${pattern}"] }`).join("\n")}
[node.next]
${cases.map(([name, , to]) => `${name} = ["${to}"]`).join("\n")}
unknown = []
${none && `none = ["${none}"]`}
`;
  const action = (id: string, action: string, text: string, then = "") => `
[[node]]
id = "${id}"
type = "action"
action = "${action}"
params = { ${action === "log" ? "text" : "note"} = "${text}" }
${then && `next = { then = ["${then}"] }`}
`;
  const branch = (tool: string) => [
    match(
      tool,
      [
        ["forced", `${tool} --force`, `${tool}_deny`],
        ["removes", `${tool} delete`, `${tool}_planning`],
      ],
      `${tool}_seen`,
    ),
    `
[[node]]
id = "${tool}_planning"
type = "expression"
condition = 'agent == "plan"'
inputs = { agent = "session.agent" }
next = { true = ["${tool}_deny"], false = ["${tool}_ask"] }
`,
    action(`${tool}_deny`, "deny", `Do not force ${tool}.`, `${tool}_denied`),
    action(
      `${tool}_ask`,
      "ask_captain",
      `This removes something through ${tool}.`,
      `${tool}_asked`,
    ),
    action(`${tool}_denied`, "log", "Refused"),
    action(`${tool}_asked`, "log", "Asked"),
    action(`${tool}_seen`, "log", "Seen"),
  ];
  const others = ["curl", "ssh", "rsync", "sudo", "chmod", "dd", "kill"];
  return [
    '[flow]\nversion = 1\nname = "largest"\non = "tool.pre_call"\nblocking = true\nbudget_ms = 1000\nstart = ["program"]\n',
    match(
      "program",
      [...tools, ...others].map((tool) => [tool, tool, tool]),
    ),
    ...tools.flatMap(branch),
    ...others.map((tool) => action(tool, "ask_captain", `The agent wants to run ${tool}.`)),
  ].join("");
}
