// Keeps variables such as the host's password from its shells. OpenCode 1.x calls `server`, and
// 2.x calls `setup`.

/** @typedef {{ env: Record<string, string | undefined> }} Shell */
/** @typedef {{ withheld: string[] }} Options */

/** @type {(options: Options, shell: Shell) => void} */
function withhold({ withheld }, shell) {
  for (const name of withheld) shell.env[name] = undefined;
}

export default {
  id: "ocmcp",
  /** @type {(place: unknown, options: Options) => Promise<Record<string, (call: unknown, shell: Shell) => void>>} */
  server: async (_, options) => ({ "shell.env": (_, shell) => withhold(options, shell) }),
  /** @param {{ options: Options, shell: { hook(name: string, hook: (shell: Shell) => void): Promise<unknown> } }} host */
  async setup({ options, shell }) {
    await shell.hook("create.before", (command) => withhold(options, command));
  },
};
