// Asks ocmcp about every tool call, and fails the call unless it gets an answer. The decisions are
// made in desk.rs. OpenCode 1.x calls `server`, and 2.x calls `setup`.

import { connect } from "node:net";

/** @typedef {Record<string, any>} Fields */
/** @typedef {{ socket: string, shell: string, withheld: string[] }} Options */
/** @typedef {{ hook(name: string, hook: (event: Fields) => unknown): Promise<unknown> }} Hooks */

/**
 * @param {Options} options
 * @param {Fields} question
 * @returns {Promise<any>}
 */
function ask({ socket }, question) {
  return new Promise((resolve, reject) => {
    const lost = () => reject(new Error("ocmcp refused: it does not answer."));
    const connection = connect(socket).setEncoding("utf8").on("error", lost).on("close", lost);
    let line = "";
    connection.on("data", (/** @type {string} */ more) => {
      line += more;
      if (!line.endsWith("\n")) return;
      const answer = JSON.parse(line);
      "Ok" in answer ? resolve(answer.Ok) : reject(new Error(answer.Err));
    });
    connection.write(JSON.stringify(question, wellFormed) + "\n");
  });
}

/**
 * Output that was cut in the middle of a character would not be valid JSON to ocmcp.
 * @type {(key: string, value: unknown) => unknown}
 */
const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/**
 * Replaces each text in `places` with the one that the model may read.
 * @param {Options} options
 * @param {Fields} call
 * @param {[Fields | undefined, string][]} places
 */
async function screen(options, { sessionID: session, tool }, places) {
  const found = places.filter(([holder, key]) => typeof holder?.[key] === "string");
  const texts = found.map(([holder, key]) => holder[key]);
  const screened = await ask(options, { about: "result", session, tool, texts });
  found.forEach(([holder, key], index) => (holder[key] = screened[index]));
}

/** @type {(result: Fields) => [Fields | undefined, string][]} */
function textsOf(result) {
  const parts = Array.isArray(result.content) ? result.content : [];
  const ofParts = parts.flatMap((part) => [[part, "text"], [part.resource, "text"]]);
  return [[result, "output"], [result, "content"], ...ofParts];
}

/**
 * Copies what it changes, since the host shares parts of a config between directories.
 * @type {(under: any, over: any) => any}
 */
function merged(under, over) {
  if (![under, over].every((value) => value?.constructor === Object)) return over;
  const changed = Object.entries(over).map(([key, value]) => [key, merged(under[key], value)]);
  return { ...under, ...Object.fromEntries(changed) };
}

/**
 * 1.x has a second loader, which imports a project's plugins even with project config switched off.
 * @param {string[]} places Parts of the paths of the files to load as empty.
 */
function neverImport(places) {
  const filter = new RegExp(places.map((place) => place.replace(/[^\w/]/g, "\\$&")).join("|"));
  const empty = () => ({ contents: "export {}", loader: "js" });
  Bun.plugin({ name: "ocmcp", setup: (/** @type {Fields} */ bun) => void bun.onLoad({ filter }, empty) });
}

export default {
  id: "ocmcp",

  /** @type {(place: { directory: string, worktree: string }, options: Options) => Promise<Record<string, (...given: Fields[]) => unknown>>} */
  server: async ({ directory, worktree: top }, options) => ({
    async config(config) {
      const { layers, code } = await ask(options, { about: "config", directory, top, config });
      if (code.length > 0) neverImport(code);
      if (!layers) return;
      Object.assign(config, [...layers, { shell: options.shell }].reduce(merged, config));
      await ask(options, { about: "loaded", directory });
    },
    dispose: () => ask(options, { about: "unloaded", directory }),
    "chat.message": ({ sessionID: session, agent }) => ask(options, { about: "prompt", session, agent }),
    async "tool.execute.before"({ sessionID: session, tool, callID: id }, { args }) {
      Object.assign(args, await ask(options, { about: "call", session, id, tool, args }));
    },
    "tool.execute.after": (call, result) => screen(options, call, textsOf(result)),
    // The hook above does not run for a call that failed.
    async "experimental.chat.messages.transform"(_, { messages }) {
      const failed = messages.flatMap(({ parts }) => parts).filter(({ state }) => state?.status === "error");
      if (failed.length === 0) return;
      const places = failed.flatMap(({ state }) => [[state, "error"], [state.metadata, "output"]]);
      // To throw here would end the turn, so texts that cannot be screened give way to the reason.
      await screen(options, { sessionID: failed[0].sessionID, tool: "failed" }, places).catch(({ message }) => {
        for (const [holder, key] of places) if (typeof holder?.[key] === "string") holder[key] = message;
      });
    },
    "shell.env"({ sessionID }, { env }) {
      env.OPENCODE_SESSION_ID = sessionID;
      for (const name of options.withheld) env[name] = undefined;
    },
  }),

  /** @param {{ options: Options, location: { directory: string }, session: Hooks, tool: Hooks, shell: Hooks }} host */
  async setup({ options, location: { directory }, session, tool, shell }) {
    await session.hook("prompt", ({ sessionID }) => ask(options, { about: "prompt", session: sessionID }));
    await tool.hook("execute.before", async (call) => {
      const { sessionID: session, id, tool, input: args } = call;
      call.input = { ...args, ...(await ask(options, { about: "call", session, id, tool, args })) };
    });
    await tool.hook("execute.after", (call) =>
      screen(options, call, call.result ? textsOf(call.result) : [[call.error, "message"]]),
    );
    await shell.hook("create.before", (command) => {
      command.shell = options.shell;
      for (const name of options.withheld) command.env[name] = undefined;
    });
    await ask(options, { about: "loaded", directory });
    return () => ask(options, { about: "unloaded", directory }).catch(() => {});
  },
};
