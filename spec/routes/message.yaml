# yaml-language-server: $schema=../generated/routes.schema.json
message.get:
  params: { sessionId: string, messageId: string }
  v1:
    call: GET /session/{sessionId}/message/{messageId}
    if_refused: &unreadable
      next: OpenCode 1.x cannot read back a prompt that was sent with a JSON schema. Ask only for later messages, or call opencode_check for the answer.
    result: { $shape: message }
  v2:
    call: GET /api/session/{sessionId}/message/{messageId}
    result: { $shape: message, $of: .data }

# A page without the markers that 2.x puts between turns.
message.page:
  params: { sessionId: string, limit: integer, cursor: string? }
  v1:
    uses:
      page: { route: message.list }
    if_refused: *unreadable
    result: $page
  v2:
    uses:
      page: { route: message.list }
    result:
      data: { $each: $page.data, $where: { $any: [{ $not: { $eq: [.role, idle] } }, .error] } }
      nextCursor: $page.nextCursor

# 1.x answers when the turn has ended, 2.x at once.
message.command:
  params:
    sessionId: string
    command: string
    arguments: string
    messageID: string?
    model: object?
    agent: string?
    switchModel: boolean
    switchAgent: boolean
  v1:
    call: POST /session/{sessionId}/command
    body:
      command: $command
      arguments: $arguments
      messageID: $messageID
      agent: $agent
      model: { $if: $model, $then: { $join: [[$model.providerID, $model.id], /] } }
      variant: $model.variant
    unneeded:
      switchModel: Every command names its model.
      switchAgent: Every command names its agent.
  v2:
    uses:
      agentSwitched: { route: turn.switch_agent, when: $switchAgent }
      modelSwitched: { route: turn.switch_model, when: $switchModel }
    call: POST /api/session/{sessionId}/command
    body: { name: $command, text: $arguments }
    refuses:
      messageID: OpenCode 2.x chooses the id of a command's prompt.

message.shell:
  params: { sessionId: string, messageId: string, command: string, agent: string?, providerID: string?, modelID: string? }
  v1:
    uses:
      session: { route: session.get }
      model: { route: model.find, when: { $any: [$providerID, $modelID] } }
    call: POST /session/{sessionId}/shell
    body:
      messageID: $messageId
      command: $command
      agent: { $first: [$agent, $session.agent, build] }
      model: { $if: $model, $then: { providerID: $model.providerID, modelID: $model.id } }
    result: { output: .parts.0.state.output, exit: null, truncated: null }
  v2:
    uses:
      ran: { route: message.run_shell }
    call: GET /api/session/{sessionId}/message/{messageId}
    result: { output: .data.output.output, exit: .data.exit, truncated: .data.output.truncated }
    unneeded:
      agent: &no_label It records a shell command without an agent or a model.
      providerID: *no_label
      modelID: *no_label

message.run_shell:
  params: { sessionId: string, messageId: string, command: string }
  v1:
    no_route: { unavailable: OpenCode 1.x answers with the output at once. }
  v2:
    call: POST /api/session/{sessionId}/shell
    body: { id: $messageId, command: $command }
