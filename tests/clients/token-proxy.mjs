// @ts-check
// Runs the conformance suite, which cannot send a token, behind a loopback proxy that adds one.
// Arguments: the server's URL, the suite's script, and the suite's own arguments.
// The token comes from OCMCP_HTTP_TOKEN.

import { spawn } from "node:child_process";
import { createServer, request } from "node:http";

const [server, suite, ...suiteArguments] = process.argv.slice(2);

/**
 * Passes `Host` and `Origin` on as they came, since the suite tests what the server makes of them.
 * @param {import("node:http").IncomingMessage} incoming
 * @param {import("node:http").ServerResponse} outgoing
 * @returns {void}
 */
function forward(incoming, outgoing) {
  const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${process.env.OCMCP_HTTP_TOKEN}`];
  const upstream = request(server, { method: incoming.method, path: incoming.url, headers }, (answer) => {
    outgoing.writeHead(answer.statusCode ?? 502, answer.rawHeaders).flushHeaders();
    answer.pipe(outgoing);
  });
  upstream.on("error", () => outgoing.destroy());
  outgoing.on("close", () => upstream.destroy());
  incoming.pipe(upstream);
}

const proxy = createServer(forward).listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (proxy.address());
  const all = [suite, "server", "--url", `http://127.0.0.1:${port}/mcp`, ...suiteArguments];
  spawn(process.execPath, all, { stdio: "inherit" }).on("exit", (code) => process.exit(code ?? 1));
});
