# yaml-language-server: $schema=../generated/tools.schema.json
delegate:
  description: Hand a task to a worker and wait for it. It can only read unless mode is write. Give a session name to go on with it later.
  effect: destructive
  open_world: true
  params:
    task: { type: string, required: true }
    dir: { type: string, required: true, aliases: [directory], description: Project path or workspace name. }
    mode: { type: string, enum: [read, write], default: read }
    session: { type: string, description: A name of your choice. }
    new: { type: boolean, default: false, description: Start that name afresh. }
    model: { type: string }
    variant: { type: string }
    files: { type: array, items: { type: string }, description: Files to attach. }
    timeout_sec: { type: number, description: "When to stop the worker: 10 to 570, by default 180." }
    network: { type: boolean, description: "Open the network and the web tools." }
    use_memory: { type: boolean, default: true, description: "Tell the worker the project's related notes." }
    opencode_config: { type: string, description: Path of an OpenCode config whose MCP servers the worker may use. }
  handler: true

list_sessions:
  description: The named sessions of delegate, with turns, tokens and cost; or, given a workspace, its OpenCode sessions.
  effect: read
  params:
    workspace: { type: string }
    kind: { type: string, enum: [named, workspace], description: Which to list when no workspace is given. }
    cursor: { type: string, description: The nextCursor of the page before. }
  handler: true

forget_session:
  description: Drop a session name. OpenCode keeps the session itself.
  effect: destructive
  idempotent: true
  params:
    name: { type: string, required: true }
  handler: true

ping:
  description: Check that the default model answers, with one tiny request.
  effect: write
  open_world: true
  handler: true

models:
  description: The models that a worker can use.
  effect: read
  params:
    free_only: { type: boolean, default: true }
  handler: true
