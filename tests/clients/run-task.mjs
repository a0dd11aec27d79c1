// @ts-check
// Runs one task through the official MCP client, and prints what it saw as JSON.
// Arguments: the server's command or URL, the protocol version, and the arguments of `opencode_run`
// as JSON. A URL's token comes from OCMCP_HTTP_TOKEN.

import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const FIRST_STATELESS_VERSION = "2026-07-28";

/**
 * @param {string} server
 * @returns {import("@modelcontextprotocol/client").Transport}
 */
function transportTo(server) {
  const env = /** @type {Record<string, string>} */ (process.env);
  if (!server.startsWith("http://")) {
    // Unless told otherwise, the client passes on only a few variables.
    return new StdioClientTransport({ command: server, env });
  }
  const Transport = server.endsWith("/sse") ? SSEClientTransport : StreamableHTTPClientTransport;
  const headers = { Authorization: `Bearer ${env.OCMCP_HTTP_TOKEN}` };
  return new Transport(new URL(server), { requestInit: { headers } });
}

/**
 * @param {string} server
 * @param {string} version
 * @param {Record<string, unknown>} task
 * @returns {Promise<{version: string | undefined, tools: string[], result: unknown}>}
 */
async function runTask(server, version, task) {
  const mode = version >= FIRST_STATELESS_VERSION ? { pin: version } : "legacy";
  const client = new Client({ name: "run-task", version: "1.0.0" }, { versionNegotiation: { mode } });
  await client.connect(transportTo(server));
  try {
    const { tools } = await client.listTools();
    const result = await client.callTool({ name: "opencode_run", arguments: task });
    return { version: client.getNegotiatedProtocolVersion(), tools: tools.map((tool) => tool.name), result };
  } finally {
    await client.close();
  }
}

const [server, version, task] = process.argv.slice(-3);
console.log(JSON.stringify(await runTask(server, version, JSON.parse(task))));
