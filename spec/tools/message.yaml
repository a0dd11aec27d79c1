# yaml-language-server: $schema=../generated/tools.schema.json
opencode_conversation:
  description: Read a session's latest messages as a transcript, with the tools that were called.
  effect: read
  with: [sessionId, directory, page]
  route: message.page
  text:
    $join:
      - $concat:
          - $if: .nextCursor
            $then: { $join: [["[For earlier messages, call again with cursor ", .nextCursor, "]"], ""] }
          - { $if: { $not: .data }, $then: There are no messages. }
          - $each: .data
            $where: { $any: [.text, .tools, .error, .structured] }
            $to:
              $join:
                - $concat:
                    - $join: [["##", .role, .id], " "]
                    - { $if: .text, $then: .text }
                    - { $if: .structured, $then: { $join: [[.structured], ""] } }
                    - { $each: .tools, $to: { $join: [["- tool", .name, .target, .status, .error], " "] } }
                    - { $if: .error, $then: { $join: [["Error:", .error.message], " "] } }
                - "\n"
      - "\n\n"

opencode_message_list:
  description: A session's latest messages as records with model, tools, tokens and cost. nextCursor leads to earlier ones.
  effect: read
  with: [sessionId, directory, page]
  route: message.page
  result: .

opencode_message_get:
  description: One message of a session, as a record.
  effect: read
  with: [sessionId, directory]
  params:
    messageId: { type: string, required: true }
  route: message.get

opencode_message_send:
  description: Send a prompt to a session and wait for the answer. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [sessionId, directory, model, system, format, wait]
  params:
    text: { type: string, required: true }
    noReply: { type: boolean, default: false, description: Wait for no answer; see noReplyMeans. }
    noReplyMeans:
      type: string
      enum: [context, background]
      default: context
      description: "context only adds the text for the next turn; background starts a turn and returns its jobId."
  handler: true
  relies_on: [turn.prompt]

opencode_message_send_async:
  description: Send a prompt to a session and return its jobId at once. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [sessionId, directory, model, format]
  params:
    text: { type: string, required: true }
  handler: true
  relies_on: [turn.prompt]

opencode_command_execute:
  description: Run a slash command from opencode_command_list in an idle session, as a job, and wait for its answer. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [sessionId, directory, model, wait]
  params:
    command: { type: string, required: true }
    arguments: { type: string }
  handler: true
  relies_on: [message.command]

opencode_shell_execute:
  description: Run a shell command in a session's folder, without a model and whatever the session's rules. The session records the output. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [sessionId, directory]
  params:
    command: { type: string, required: true }
    agent: { type: string, description: "This and the model only label the record, on OpenCode 1.x." }
    providerID: { type: string }
    modelID: { type: string }
  route: message.shell
  args: { messageId: { $message_id: [] } }
  text:
    $join:
      - - { $if: .output, $then: .output, $else: "[No output.]" }
        - { $if: .truncated, $then: "[OpenCode left out part of the output.]" }
        - { $if: .exit, $then: { $join: [["[Exit code ", .exit, { $literal: ".]" }], ""] } }
      - "\n"
