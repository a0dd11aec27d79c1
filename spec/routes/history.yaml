# yaml-language-server: $schema=../generated/routes.schema.json
session.rename:
  params: { sessionId: string, title: string? }
  v1:
    call: PATCH /session/{sessionId}
    body: { title: $title }
  v2:
    call: PATCH /api/session/{sessionId}
    body: { title: $title }

session.update:
  params: { sessionId: string, title: string? }
  both:
    uses:
      renamed: { route: session.rename, when: $title }
      session: { route: session.get }
    result: $session

session.delete:
  params: { sessionId: string }
  v1:
    call: DELETE /session/{sessionId}
  v2:
    call: DELETE /api/session/{sessionId}

session.copy:
  params: { sessionId: string, messageID: string? }
  v1:
    call: POST /session/{sessionId}/fork
    body: { messageID: $messageID }
    result: { $shape: session }
  v2:
    call: POST /api/session/{sessionId}/fork
    body: { before: $messageID }
    result: { $shape: session, $of: .data }

# A 1.x copy has no rules, which would free a read-only session.
session.fork:
  params: { sessionId: string, messageID: string? }
  v1:
    uses:
      rules: { route: session.rules }
      copy: { route: session.copy }
      restricted: { route: session.write_rules, args: { sessionId: $copy.id }, when: $rules }
    result: $copy
  v2:
    uses:
      copy: { route: session.copy }
    result: $copy

session.revert:
  params: { sessionId: string, messageID: string, partID: string? }
  v1:
    call: POST /session/{sessionId}/revert
    body: { messageID: $messageID, partID: $partID }
    fails:
      - { when: { $not: .revert }, code: not_found, message: The session has no such message or part. }
    result: { revertedTo: .revert.messageID }
  v2:
    call: POST /api/session/{sessionId}/revert/stage
    body: { messageID: $messageID, files: true }
    result: { revertedTo: .data.messageID }
    refuses:
      partID: OpenCode 2.x reverts whole messages only.

session.unrevert:
  params: { sessionId: string }
  v1:
    call: POST /session/{sessionId}/unrevert
  v2:
    call: DELETE /api/session/{sessionId}/revert

session.share:
  params: { sessionId: string }
  v1:
    call: POST /session/{sessionId}/share
    if_refused: { next: "Check that `share` is not `disabled` in the config." }
    result: { url: .share.url }
  v2: &cannot_share
    no_route: { unavailable: OpenCode 2.x cannot share a session., instead: opencode_conversation }

session.unshare:
  params: { sessionId: string }
  v1:
    call: DELETE /session/{sessionId}/share
  v2: *cannot_share

session.todo:
  params: { sessionId: string }
  v1:
    call: GET /session/{sessionId}/todo
    result: { $each: ., $to: { content: .content, status: .status, priority: .priority } }
  v2:
    no_route: { route: session.written_todo }

# The list as the model last wrote it.
session.written_todo:
  params: { sessionId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x keeps the list itself. }
  v2:
    call: GET /api/session/{sessionId}/message
    query: { type: assistant, limit: 200 }
    result:
      $each: { $last_todos: .data }
      $to: { content: .content, status: .status, priority: .priority }

# Without a prompt named, the changes of the whole session.
session.diff:
  params: { sessionId: string, from: string?, to: string? }
  v1:
    uses:
      ofTurn: { route: session.turn_diff, when: $from }
      ofAll: { route: session.whole_diff, when: { $not: $from } }
    result: { $first: [$ofTurn, $ofAll] }
    refuses:
      to: OpenCode 1.x compares one turn or the whole session.
  v2:
    uses:
      oldest: { route: session.edge_prompt, args: { order: asc }, when: { $not: $from } }
      newest: { route: session.edge_prompt, args: { order: desc }, when: { $not: { $any: [$from, $to] } } }
      changes:
        route: session.turn_diff
        args: { from: { $first: [$from, $oldest] }, to: { $first: [$to, $newest] } }
        when: { $any: [$from, $oldest] }
    result: $changes

session.turn_diff:
  params: { sessionId: string, from: string, to: string? }
  v1:
    call: GET /session/{sessionId}/diff
    query: { messageID: $from }
    result: { $each: ., $to: { $shape: change } }
    refuses:
      to: OpenCode 1.x compares one turn or the whole session.
  v2:
    call: GET /api/session/{sessionId}/diff
    query: { from: $from, to: { $if: { $not: { $eq: [$from, $to] } }, $then: $to }, context: 3 }
    result: { $each: .data, $to: { $shape: change } }

# 1.x keeps each turn's changes with its prompt, so a file appears once per turn.
session.whole_diff:
  params: { sessionId: string }
  v1:
    call: GET /session/{sessionId}/message
    if_refused:
      next: OpenCode 1.x cannot list a prompt that was sent with a JSON schema. Name one turn with `messageID`.
    result:
      $concat:
        - { $each: ., $to: { $each: .info.summary.diffs, $to: { $shape: change } } }
  v2:
    no_route: { unavailable: OpenCode 2.x compares a range of turns. }

session.edge_prompt:
  params: { sessionId: string, order: string }
  v1:
    no_route: { unavailable: OpenCode 1.x lists messages in one order only. }
  v2:
    call: GET /api/session/{sessionId}/message
    query: { type: user, order: $order, limit: 1 }
    result: .data.0.id

session.compact:
  params: { sessionId: string, model: object }
  v1:
    call: POST /session/{sessionId}/summarize
    body: { providerID: $model.providerID, modelID: $model.id }
  v2:
    call: POST /api/session/{sessionId}/compact
    body: {}
    unneeded: { model: It uses the session's. }

session.wait:
  params: { sessionId: string }
  v1:
    no_route: { unavailable: OpenCode 1.x answers a request once its work is done. }
  v2:
    call: POST /api/experimental/session/{sessionId}/wait

session.summarize:
  params: { sessionId: string, providerID: string?, modelID: string?, variant: string? }
  v1:
    uses:
      session: &session { route: session.get }
      model: &model
        route: model.find
        args:
          providerID: { $if: $modelID, $then: $providerID, $else: { $first: [$providerID, $session.model.providerID] } }
          modelID: { $first: [$modelID, $session.model.id] }
      compacted: { route: session.compact }
      summary: { route: session.summary }
    result: $summary
    refuses:
      variant: OpenCode 1.x takes no variant for a summary.
  v2:
    uses:
      session: *session
      model: *model
      switched:
        route: turn.switch_model
        args: { model: { providerID: $model.providerID, id: $model.id, variant: $variant } }
        when: { $any: [$providerID, $modelID, $variant] }
      compacted: { route: session.compact }
      ended: { route: session.wait }
      summary: { route: session.summary }
    result: $summary

session.summary:
  params: { sessionId: string }
  both:
    uses:
      page: { route: message.list, args: { limit: 20 } }
    result: &newest_summary
      $item: [{ $each: { $reverse: $page.data }, $where: { $eq: [.role, compaction] } }, 0]
    fails:
      - when: { $item: [*newest_summary, error] }
        code: provider_error
        message: { $item: [{ $item: [*newest_summary, error] }, message] }

# Sessions of this directory, each with its state.
session.overview:
  params: { limit: integer, cursor: string? }
  both:
    uses:
      page: { route: session.list }
      busy: { route: session.busy }
    result:
      data:
        $each: $page.data
        $as: session
        $to:
          id: .id
          title: .title
          parentId: .parentId
          updated: .updated
          status:
            $first:
              - $item:
                  - $each: $busy
                    $where: { $eq: [.id, $session.id] }
                    $to: { $if: .retry, $then: retry, $else: busy }
                  - 0
              - idle
      nextCursor: $page.nextCursor
