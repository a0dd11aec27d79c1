// @ts-check
// Runs one task through the official MCP client, and prints what it saw as JSON.
// Arguments: the server's command, the protocol version, and the arguments of `opencode_run` as JSON.

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const FIRST_STATELESS_VERSION = "2026-07-28";

/**
 * @param {string} command
 * @param {string} version
 * @param {Record<string, unknown>} task
 * @returns {Promise<{version: string | undefined, tools: string[], result: unknown}>}
 */
async function runTask(command, version, task) {
  const mode = version >= FIRST_STATELESS_VERSION ? { pin: version } : "legacy";
  const client = new Client({ name: "run-task", version: "1.0.0" }, { versionNegotiation: { mode } });
  // Unless told otherwise, the client passes on only a few variables.
  const env = /** @type {Record<string, string>} */ (process.env);
  await client.connect(new StdioClientTransport({ command, env }));
  try {
    const { tools } = await client.listTools();
    const result = await client.callTool({ name: "opencode_run", arguments: task });
    return { version: client.getNegotiatedProtocolVersion(), tools: tools.map((tool) => tool.name), result };
  } finally {
    await client.close();
  }
}

const [command, version, task] = process.argv.slice(-3);
console.log(JSON.stringify(await runTask(command, version, JSON.parse(task))));
