# yaml-language-server: $schema=../generated/tools.schema.json
list_workspaces:
  description: The named project folders, and which is the default.
  effect: read
  handler: true

set_workspace:
  description: With cwd, register a name for a project folder. Without it, make a registered name the default.
  effect: write
  idempotent: true
  params:
    name: { type: string, required: true }
    cwd: { type: string, description: The folder. }
    default: { type: boolean, description: Whether to make it the default. }
    host: { type: string, description: "A host from the config file, for a folder that lives there." }
  handler: true

create_session:
  description: Create an empty session in a workspace.
  effect: write
  params:
    workspace: { type: string, description: "Its name; the default workspace if omitted." }
    title: { type: string }
  handler: true

send_message:
  description: Send a prompt to a session and wait. Returns the text, token usage and status. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [session_id, wait]
  params:
    text: { type: string, required: true }
  handler: true

wait_for_message:
  description: Wait until a session's latest turn ends or needs input.
  effect: read
  with: [session_id, wait]
  handler: true

cancel_session:
  description: Stop what a session is doing.
  effect: destructive
  idempotent: true
  with: [session_id]
  handler: true

wait_for_question:
  description: Wait until a session, or without session_id any job, asks a question or for permission.
  effect: read
  with: [session_id?, wait]
  handler: true

answer_question:
  description: Answer a pending permission request with reply, or a question with answers.
  effect: destructive
  idempotent: true
  open_world: true
  with: [session_id?]
  params:
    request_id: { type: string, aliases: [requestId, question_id, id], description: Needed when several are pending. }
    reply: { type: string, enum: [once, always, reject], aliases: [decision, response] }
    answers: { type: array, items: { type: array, items: { type: string } }, description: One list per question. }
    message: { type: string, description: "With reject: what to do instead." }
  handler: true
