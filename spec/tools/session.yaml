# yaml-language-server: $schema=../generated/tools.schema.json
opencode_session_create:
  description: Create an empty session. A write outside its project will ask first.
  effect: write
  with: [directory, model]
  params:
    title: { type: string }
    parentID: { type: string, session: true, description: Make it a child of this session. }
  handler: true

opencode_session_list:
  description: The project's sessions, most recently used first.
  effect: read
  with: [directory]
  params:
    limit: { type: integer, minimum: 1, maximum: 200, default: 30 }
    cursor: { type: string, description: The nextCursor of the page before. }
  route: session.list
  result: .

opencode_session_abort:
  description: Stop what a session is doing, its subagents and queued prompts included.
  effect: destructive
  idempotent: true
  with: [id, directory]
  handler: true
