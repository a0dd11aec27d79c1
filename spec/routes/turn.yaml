# yaml-language-server: $schema=../generated/routes.schema.json
# `model` and `agent` are what the turn runs with. 2.x keeps them in the session, so it is told only of a change.
turn.prompt:
  params:
    sessionId: string
    messageId: string
    text: string
    files: array?
    model: object?
    agent: string?
    switchModel: boolean
    switchAgent: boolean
    system: string?
    format: object?
    noReply: boolean
  v1:
    call: POST /session/{sessionId}/prompt_async
    body:
      messageID: $messageId
      agent: $agent
      model: { $if: $model, $then: { providerID: $model.providerID, modelID: $model.id } }
      variant: $model.variant
      system: $system
      format: $format
      noReply: $noReply
      parts:
        $concat:
          - [{ type: text, text: $text }]
          - { $each: $files, $to: { type: file, mime: .mime, url: .url, filename: .name } }
    unneeded:
      switchModel: Every prompt names its model.
      switchAgent: Every prompt names its agent.
  v2:
    uses:
      agentSwitched: { route: turn.switch_agent, when: $switchAgent }
      modelSwitched: { route: turn.switch_model, when: $switchModel }
      instructed: { route: turn.instruct, when: $system }
    call: POST /api/session/{sessionId}/prompt
    body:
      id: $messageId
      text: $text
      files: { $each: $files, $to: { uri: .url, name: .name } }
      resume: { $not: $noReply }
    refuses:
      format: OpenCode 2.x cannot hold an answer to a JSON schema. Ask for JSON in the prompt.

turn.switch_agent:
  params: { sessionId: string, agent: string }
  v1:
    no_route: { unavailable: OpenCode 1.x takes the agent with each prompt. }
  v2:
    call: POST /api/session/{sessionId}/agent
    body: { agent: $agent }

turn.switch_model:
  params: { sessionId: string, model: object }
  v1:
    no_route: { unavailable: OpenCode 1.x takes the model with each prompt. }
  v2:
    call: POST /api/session/{sessionId}/model
    body: { model: $model }

turn.instruct:
  params: { sessionId: string, system: string }
  v1:
    no_route: { unavailable: OpenCode 1.x takes instructions with each prompt. }
  v2:
    call: PUT /api/experimental/session/{sessionId}/instructions/entries/ocmcp.system
    body: { value: $system }

# Prompts that the model has not seen yet.
turn.inbox:
  params: { sessionId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x has no inbox. }
  v2:
    call: GET /api/session/{sessionId}/inbox
    result: { $each: .data, $to: .id }

# The same without what the host has put there itself.
turn.waiting_prompts:
  params: { sessionId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x has no inbox. }
  v2:
    call: GET /api/session/{sessionId}/inbox
    result: { $each: .data, $where: { $eq: [.type, user] }, $to: .id }

turn.withdraw:
  params: { sessionId: string, messageId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x has no inbox. }
  v2:
    call: DELETE /api/session/{sessionId}/inbox/{messageId}

# Pages go from the newest back; within a page the oldest is first.
message.list:
  params: { sessionId: string, limit: integer, cursor: string? }
  v1:
    call: GET /session/{sessionId}/message
    query: { limit: $limit, before: $cursor }
    result:
      data: { $each: ., $to: { $shape: message } }
      nextCursor: $headers.x-next-cursor
  v2:
    call: GET /api/session/{sessionId}/message
    query: { limit: $limit, cursor: $cursor }
    result:
      data: { $reverse: { $each: .data, $to: { $shape: message } } }
      nextCursor: { $if: { $eq: [{ $count: .data }, $limit] }, $then: .cursor.next }

# Commands that go on after the tool call that started them.
turn.shells:
  v1:
    no_route: { unavailable: OpenCode 1.x runs no command in the background. }
  v2:
    call: GET /api/shell
    result: { $each: .data, $where: { $eq: [.status, running] }, $to: [.id, { $first: [.metadata.sessionID, ""] }] }

turn.end_shell:
  params: { shellId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x runs no command in the background. }
  v2:
    call: DELETE /api/shell/{shellId}
