# yaml-language-server: $schema=../generated/tools.schema.json
opencode_job_list:
  description: Recent jobs, newest first, also those from before a restart.
  effect: read
  params:
    limit: { type: integer, minimum: 1, maximum: 1000, default: 50 }
    under: { type: string, enum: [jobs, data], default: jobs, unlisted: true, description: The key that holds the list. }
  handler: true

opencode_job_get:
  description: One job's state and result, by jobId, or a session's latest by sessionId.
  effect: read
  with: [jobId?, sessionId?, directory]
  params:
    deadline: { type: number, minimum: 0, description: "Wait for the job until this time, in epoch milliseconds." }
    pollMs: { type: number, unlisted: true, description: "Has no effect: the wait ends on OpenCode's own event." }
  handler: true

opencode_job_cancel:
  description: Stop a job and its subagents. What it changed in the project stays; work in a copy is held.
  effect: destructive
  idempotent: true
  with: [jobId]
  handler: true

opencode_job_input:
  description: Answer the inputs of an input_required job. Omit responses to have the client ask the person.
  effect: destructive
  idempotent: true
  open_world: true
  with: [jobId]
  params:
    responses:
      type: array
      items:
        type: object
        properties:
          id: { type: string, required: true }
          kind: { type: string, enum: [permission, question], unlisted: true }
          reply: { type: string, enum: [once, always, reject] }
          answers: { type: array, items: { type: array, items: { type: string } }, description: One list per question. }
          values: { type: object, unlisted: true, description: Answers by each question's key. }
          reject: { type: boolean, unlisted: true }
          message: { type: string, description: "With reject: what to do instead." }
  handler: true

opencode_job_update:
  description: Another name for opencode_job_input.
  effect: destructive
  idempotent: true
  open_world: true
  alias_of: opencode_job_input
