# yaml-language-server: $schema=../generated/tools.schema.json
opencode_delegate:
  description: Hand a task to a cheaper model under guards, and get exactly what it changed, checked and undoable. Prefer this to opencode_run for edits and for read-only research. Do not edit the project while it runs, unless it is in a worktree.
  effect: destructive
  open_world: true
  with: [wait, policy]
  params:
    brief: { type: string, required: true, aliases: [prompt, task], description: "The whole task: goal, context, what done means." }
    directory: { type: string, aliases: [workspaceRoot], description: Project path or workspace name. }
    allowedPaths: { type: array, items: { type: string }, default: [], description: "Files and folders it may change; no globs. Omitted: the whole project." }
    verifyCmd: { type: string, description: Shell command that must pass; the worker gets its failures. }
    readOnly: { type: boolean, default: false }
    contextFiles: { type: array, items: { type: string }, default: [], description: Files to attach. }
    modelOverride: { type: string, description: Id or alias; turns fallbacks off. }
    isolation: { type: string, enum: [none, worktree], default: none, description: A worktree's result is applied only if it passes. }
    models: { type: array, items: { type: string }, description: Race these in worktrees; the first to pass wins. }
    sessionId: { type: string, session: true, unlisted: true, description: "Work in this session, whose restrictions still hold." }
  handler: true

opencode_continue:
  description: Send a follow-up to a delegation's session. Its scope, read-only setting and check still hold.
  effect: destructive
  open_world: true
  with: [sessionId, wait, policy]
  params:
    deltaBrief: { type: string, required: true, aliases: [brief, prompt] }
    verifyCmd: { type: string }
    modelOverride: { type: string }
    directory: { type: string, aliases: [workspaceRoot], unlisted: true, description: Must be the session's own. }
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
