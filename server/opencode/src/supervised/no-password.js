// Keeps the host's password from its shells. OpenCode 1.x calls `server`, and 2.x calls `setup`.

/** @typedef {{ env: Record<string, string | undefined> }} Shell */

/** @param {Shell} shell */
function withholdPassword(shell) {
  shell.env.OPENCODE_SERVER_PASSWORD = undefined;
}

export default {
  id: "ocmcp",
  server: async () => ({
    /** @type {(call: unknown, shell: Shell) => void} */
    "shell.env": (_, shell) => withholdPassword(shell),
  }),
  /** @param {{ shell: { hook(name: string, hook: (shell: Shell) => void): Promise<unknown> } }} host */
  async setup(host) {
    await host.shell.hook("create.before", withholdPassword);
  },
};
