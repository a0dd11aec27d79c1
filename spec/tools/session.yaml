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

opencode_session_get:
  description: One session's title, folder, agent, model and cost.
  effect: read
  with: [id, directory]
  route: session.get
  args: &by_id { sessionId: $id }

opencode_session_search:
  description: Find the project's sessions by a part of their title.
  effect: read
  with: [directory, page]
  params:
    query: { type: string, required: true }
  route: session.list
  args: { search: $query }
  result: .

opencode_sessions_overview:
  description: The project's recent sessions, each with whether it is idle, busy or retrying.
  effect: read
  with: [directory, page]
  route: session.overview
  result: .

opencode_session_status:
  description: The project's sessions that are working now.
  effect: read
  with: [directory]
  route: session.overview
  args: { limit: 200 }
  result: { data: { $each: .data, $where: { $not: { $eq: [.status, idle] } } } }

opencode_session_children:
  description: The sessions that a session's subagents ran in.
  effect: read
  with: [id, directory]
  route: session.children
  args: *by_id

opencode_session_todo:
  description: The to-do list that the model keeps for a session.
  effect: read
  with: [id, directory]
  route: session.todo
  args: *by_id

opencode_session_update:
  description: Change a session's title.
  effect: write
  idempotent: true
  with: [id, directory]
  params:
    title: { type: string }
  route: session.update
  args: *by_id

opencode_session_delete:
  description: Stop a session and delete it for good, with its messages and children. Files stay as they are.
  effect: destructive
  idempotent: true
  with: [id, directory]
  handler: true

opencode_session_fork:
  description: Copy a session's history and permission rules into a new session.
  effect: write
  with: [id, directory]
  params:
    messageID: { type: string, description: Copy only what came before this message. }
  route: session.fork
  args: *by_id

opencode_session_revert:
  description: Undo a message and all after it, file changes included. opencode_session_unrevert brings them back until the next prompt.
  effect: destructive
  idempotent: true
  with: [id, directory]
  params:
    messageID: { type: string, required: true }
    partID: { type: string, description: Undo from this part of the message (OpenCode 1.x). }
  handler: true
  relies_on: [session.revert]

opencode_session_unrevert:
  description: Bring back the messages and file changes that opencode_session_revert undid.
  effect: destructive
  idempotent: true
  with: [id, directory]
  handler: true
  relies_on: [session.unrevert]

opencode_session_summarize:
  description: Have a model replace a session's context with a summary, and return that summary.
  effect: destructive
  open_world: true
  with: [id, directory]
  params:
    providerID: { type: string }
    modelID: { type: string, description: "The session's own if omitted. On OpenCode 2.x the session keeps the one you name." }
    variant: { type: string }
  route: session.summarize
  args: *by_id
  text: { $first: [.text, The session has nothing to summarize.] }

opencode_session_init:
  description: Have OpenCode study the project and write or update its AGENTS.md, as a job. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [id, directory, model, wait]
  params:
    messageID: { type: string, description: "An unused id, starting with msg, for the prompt (OpenCode 1.x)." }
  handler: true
  relies_on: [message.command]

opencode_session_share:
  description: Publish a session's whole conversation at a public link.
  effect: destructive
  idempotent: true
  open_world: true
  with: [id, directory]
  route: session.share
  args: *by_id

opencode_session_unshare:
  description: Take down a session's public link.
  effect: destructive
  idempotent: true
  open_world: true
  with: [id, directory]
  route: session.unshare
  args: *by_id

opencode_session_diff:
  description: The file changes of a session, or of one of its turns, as patches. OpenCode records none outside a git repository, nor new files over 2 MB.
  effect: read
  with: [id, directory, turns]
  handler: true
  relies_on: [session.diff]

opencode_review_changes:
  description: The same as opencode_session_diff, by sessionId.
  effect: read
  with: [sessionId, directory, turns]
  handler: true
  relies_on: [session.diff]
