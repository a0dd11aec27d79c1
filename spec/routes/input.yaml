# yaml-language-server: $schema=../generated/routes.schema.json
permission.list:
  v1:
    call: GET /permission
    result: { $each: ., $to: { $shape: permission } }
  v2:
    call: GET /api/permission/request
    result: { $each: .data, $to: { $shape: permission } }

permission.reply:
  params: { sessionId: string, requestId: string, reply: string, message: string? }
  v1:
    call: POST /permission/{requestId}/reply
    body: { reply: $reply, message: $message }
    unneeded: { sessionId: The request's id is enough. }
  v2:
    call: POST /api/session/{sessionId}/permission/{requestId}/reply
    body: { decision: $reply, message: $message }

question.list:
  v1:
    call: GET /question
    result: { $each: ., $to: { $shape: question } }
  v2:
    call: GET /api/form
    result: { $each: .data, $to: { $shape: question } }

# `answers` and `values` are the same answers: by position, and by key.
question.reply:
  params: { sessionId: string, requestId: string, answers: array, values: object }
  v1:
    call: POST /question/{requestId}/reply
    body: { answers: $answers }
    unneeded: { sessionId: The request's id is enough., values: It takes them by position. }
  v2:
    call: POST /api/session/{sessionId}/form/{requestId}/reply
    body: { answer: $values }
    unneeded: { answers: It takes them by key. }

question.reject:
  params: { sessionId: string, requestId: string, message: string? }
  v1:
    call: POST /question/{requestId}/reject
    unneeded: { sessionId: The request's id is enough., message: "A dismissal ends the turn, so nobody would read it." }
  v2:
    call: DELETE /api/session/{sessionId}/form/{requestId}
    query: { message: $message }

# 1.x goes on listing the requests of a turn that was aborted.
permission.live:
  v1:
    uses:
      inputs: { route: permission.list }
      busy: { route: session.busy }
    result: &of_busy_sessions
      $each: $inputs
      $where: { $contains: [{ $each: $busy, $to: .id }, .sessionId] }
  v2:
    uses:
      inputs: { route: permission.list }
    result: $inputs

question.live:
  v1:
    uses:
      inputs: { route: question.list }
      busy: { route: session.busy }
    result: *of_busy_sessions
  v2:
    uses:
      inputs: { route: question.list }
    result: $inputs
