# yaml-language-server: $schema=../generated/tools.schema.json
opencode_permission_list:
  description: The permission requests that the project's sessions wait on.
  effect: read
  with: [directory]
  route: permission.live

opencode_session_permission:
  description: Answer a permission request. `always` also approves later matching requests in the whole project.
  effect: destructive
  idempotent: true
  open_world: true
  with: [id, directory]
  params:
    permissionID: { type: string, required: true }
    reply: { type: string, required: true, enum: [once, always, reject] }
    scope: { type: string, enum: [project, session], description: "A check on the reply's reach: project for always, else session." }
  handler: true

opencode_question_list:
  description: The questions that the project's sessions, or one of them, wait on.
  effect: read
  with: [sessionId?, directory]
  route: question.live
  result: { data: { $each: ., $where: { $eq: [.sessionId, { $first: [$sessionId, .sessionId] }] } } }

opencode_question_reply:
  description: Answer a pending question with answers or values, so that its turn goes on.
  effect: destructive
  idempotent: true
  open_world: true
  with: [sessionId?, directory]
  params:
    requestId: { type: string, required: true }
    answers: { type: array, items: { type: array, items: { type: string } }, description: One list per question. }
    values: { type: object, description: Answers by each question's key. }
  handler: true

opencode_question_reject:
  description: Dismiss a pending question, which ends its turn.
  effect: destructive
  idempotent: true
  with: [sessionId?, directory]
  params:
    requestId: { type: string, required: true }
  handler: true
