# yaml-language-server: $schema=../generated/tools.schema.json
opencode_delegate:
  description: Hand a task to a cheaper model in a sandbox. Unless isolation is none, it works in a copy of the project, which lands only if the check passes; you get the verdict and the diff. With readOnly it researches or reviews.
  effect: destructive
  open_world: true
  with: [terms, wait, policy]
  params:
    brief: { type: string, required: true, aliases: [prompt, task], description: "The whole task: goal, context, what done means." }
    directory: { type: string, aliases: [workspaceRoot], description: Project path or workspace name. }
    allowedPaths: { type: array, items: { type: string }, default: [], description: "Paths or globs it may change; name any existing tests among them. Omitted: the whole project." }
    readOnly: { type: boolean, default: false }
    contextFiles: { type: array, items: { type: string }, default: [], description: Files to attach. }
    modelOverride: { type: string, description: Id or alias; turns fallbacks off. }
    isolation: { type: string, enum: [none, worktree], description: none works in the project itself. }
    models: { type: array, items: { type: string }, description: Race these in worktrees; the first to pass wins. }
    sessionId: { type: string, session: true, unlisted: true, description: "Work in this session, whose restrictions still hold." }
  handler: true

opencode_continue:
  description: Send a follow-up to a delegation's session. It goes on from that work, under the same scope and check.
  effect: destructive
  open_world: true
  with: [sessionId, terms, wait, policy]
  params:
    deltaBrief: { type: string, required: true, aliases: [brief, prompt] }
    allowedPaths: { type: array, items: { type: string }, default: [], description: Adds to the scope. }
    modelOverride: { type: string }
    directory: { type: string, aliases: [workspaceRoot], unlisted: true, description: Must be the session's own. }
  handler: true

opencode_diff:
  description: A delegation's diff, whole or for one file.
  effect: read
  with: [jobId]
  params:
    file: { type: string, aliases: [path] }
  handler: true

opencode_apply:
  description: Land a delegation's held work in the project, undoably.
  effect: destructive
  with: [jobId, wait]
  params:
    verify: { type: boolean, description: "Run the check again first. Default: if it had passed." }
  handler: true

opencode_undo:
  description: Restore the files that one delegation changed. Refuses if any was edited since.
  effect: destructive
  idempotent: true
  with: [jobId]
  handler: true

opencode_models:
  description: List the models for delegation, or change the project's default model or trigger mode.
  effect: write
  idempotent: true
  with: [directory]
  params:
    action: { type: string, default: list, enum: [list, refresh, set_default, set_mode] }
    model: { type: string }
    triggerMode: { type: string, enum: [slash_only, smart_suggest, auto_flash] }
  handler: true
