# yaml-language-server: $schema=../generated/routes.schema.json
# The pending permission requests with their tool calls. `details` can hold a file's content.
permission.details:
  v1:
    call: GET /permission
    result: { $each: ., $to: { input: { $shape: permission }, callId: .tool.callID, details: .metadata } }
  v2:
    call: GET /api/permission/request
    result: { $each: .data, $to: { input: { $shape: permission }, callId: .source.id, details: .metadata } }
