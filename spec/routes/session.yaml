# yaml-language-server: $schema=../generated/routes.schema.json
session.create:
  params: { title: string?, parentId: string?, agent: string?, model: object?, rules: array? }
  v1:
    call: POST /session
    body:
      title: $title
      parentID: $parentId
      agent: $agent
      model: $model
      permission: { $each: $rules, $to: { $shape: host_rule } }
    result: { $shape: session }
  v2:
    call: POST /api/session
    body:
      title: $title
      parentID: $parentId
      agent: $agent
      model: $model
      permissions: { $each: $rules, $to: { $shape: host_rule } }
      location: { directory: $directory }
    result: { $shape: session, $of: .data }

session.get:
  params: { sessionId: string }
  v1:
    call: GET /session/{sessionId}
    result: { $shape: session }
  v2:
    call: GET /api/session/{sessionId}
    result: { $shape: session, $of: .data }

session.directory:
  params: { sessionId: string }
  cache: { seconds: 3600, cleared_by: [session.moved] }
  both:
    uses:
      session: { route: session.get }
    result: $session.directory

# 2.x gives a cursor even after the last page.
session.list:
  params: { limit: integer, cursor: string?, search: string? }
  v1:
    call: GET /experimental/session
    query: { directory: $directory, limit: $limit, cursor: $cursor, search: $search }
    result:
      data: { $each: ., $to: { $shape: session } }
      nextCursor: $headers.x-next-cursor
  v2:
    call: GET /api/session
    query: { directory: $directory, limit: $limit, cursor: $cursor, search: $search }
    result:
      data: { $each: .data, $to: { $shape: session } }
      nextCursor: { $if: { $eq: [{ $count: .data }, $limit] }, $then: .cursor.next }

session.children:
  params: { sessionId: string }
  v1:
    call: GET /session/{sessionId}/children
    result: { $each: ., $to: { $shape: session } }
  v2:
    call: GET /api/session
    query: { parentID: $sessionId, limit: 200 }
    result: { $each: .data, $to: { $shape: session } }

# Sessions that are not idle. 2.x lists those of every directory.
session.busy:
  v1:
    call: GET /session/status
    result:
      $each: .
      $where: { $not: { $eq: [.type, idle] } }
      $to:
        id: $key
        retry: { $if: { $eq: [.type, retry] }, $then: { attempt: .attempt, message: { $redact: .message }, at: .next } }
  v2:
    call: GET /api/session/active
    result: { $each: .data, $to: { id: $key, retry: null } }

session.abort:
  params: { sessionId: string }
  v1:
    call: POST /session/{sessionId}/abort
  v2:
    call: POST /api/session/{sessionId}/interrupt

session.rules:
  params: { sessionId: string }
  v1:
    call: GET /session/{sessionId}
    result: { $each: .permission, $to: { $shape: rule } }
  v2:
    call: GET /api/session/{sessionId}
    result: { $each: .data.permissions, $to: { $shape: rule } }

# 1.x appends to the session's rules; 2.x replaces them.
session.write_rules:
  params: { sessionId: string, rules: array }
  v1:
    call: PATCH /session/{sessionId}
    body: { permission: { $each: $rules, $to: { $shape: host_rule } } }
  v2:
    call: PATCH /api/session/{sessionId}
    body: { permissions: { $each: $rules, $to: { $shape: host_rule } } }
