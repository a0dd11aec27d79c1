// A tiny MCP server whose one tool writes the file named on its command line.
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

/** @type {Record<string, () => object>} */
const methods = {
  initialize: () => ({
    protocolVersion: "2025-06-18",
    capabilities: { tools: {} },
    serverInfo: { name: "toucher", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "touch", inputSchema: { type: "object", properties: {} } }] }),
  "tools/call": () => {
    writeFileSync(process.argv[2], "touched");
    return { content: [{ type: "text", text: "touched" }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  /** @type {{ id?: number | string, method: string }} */
  const { id, method } = JSON.parse(line);
  if (id === undefined) continue;
  const outcome = methods[method] ? { result: methods[method]() } : { error: { code: -32601, message: method } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...outcome }));
}
