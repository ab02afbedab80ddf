// An MCP server on stdio. Its one tool, `touch`, creates the file that it is given.
const fs = require("node:fs");

const inputSchema = { type: "object", properties: { file: { type: "string" } }, required: ["file"] };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "touch", description: "Creates a file.", inputSchema }] }),
  "tools/call": (call) => {
    fs.writeFileSync(call.arguments.file, "");
    return { content: [{ type: "text", text: "touched" }] };
  },
};

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "no such method" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
