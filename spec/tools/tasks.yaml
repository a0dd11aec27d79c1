# yaml-language-server: $schema=../generated/tools.schema.json
opencode_run:
  description: Have OpenCode do a task as the user set it up, with no sandbox, path limits, check or undo; prefer opencode_delegate. A longer task returns a jobId for opencode_wait.
  effect: destructive
  open_world: true
  with: [sessionId?, directory, model, format]
  params:
    prompt: { type: string, required: true }
    title: { type: string }
    maxDurationSeconds: { type: number, minimum: 0, maximum: 3600, default: 45, aliases: [timeoutSeconds], description: How long to wait. }
  handler: true
  relies_on: [turn.prompt]

opencode_fire:
  description: Start a task and return its jobId at once. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [sessionId?, directory, model, format]
  params:
    prompt: { type: string, required: true }
    title: { type: string }
  handler: true
  relies_on: [turn.prompt]

opencode_ask:
  description: Put a question to OpenCode in a new session and wait for the answer. It runs as the user set it up, with no sandbox, and can edit files; for a read-only worker use opencode_delegate.
  effect: destructive
  open_world: true
  with: [directory, model, system, format, wait]
  params:
    prompt: { type: string, required: true }
    title: { type: string }
  handler: true
  relies_on: [turn.prompt]

opencode_reply:
  description: Send a follow-up to a session and wait for the answer. OpenCode runs as the user set it up, with no sandbox. The session keeps its model and agent unless you name others.
  effect: destructive
  open_world: true
  with: [sessionId, directory, model, format, wait]
  params:
    prompt: { type: string, required: true }
  handler: true
  relies_on: [turn.prompt]

opencode_check:
  description: The state of a job, or of a session's latest turn, without waiting.
  effect: read
  with: [jobId?, sessionId?, directory]
  params:
    messageId: { type: string, description: "With sessionId, the prompt whose turn is meant." }
    detailed: { type: boolean, default: false, description: "Also give the tool calls, the to-do list, and a delegation's diff." }
  handler: true

opencode_wait:
  description: Wait until a job ends or needs input. Give jobId, jobIds or sessionId. With timeoutSeconds 0 it only looks.
  effect: read
  with: [jobId?, sessionId?, directory, wait]
  params:
    jobIds: { type: array, items: { type: string } }
    until: { type: string, enum: [first, all], default: first }
    messageId: { type: string, unlisted: true, description: "With sessionId, the prompt whose turn is meant." }
    pollIntervalMs: { type: integer, unlisted: true, description: "Has no effect: the wait ends on OpenCode's own event." }
  handler: true
