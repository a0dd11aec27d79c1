# yaml-language-server: $schema=../generated/routes.schema.json
handover.servers:
  v1:
    call: GET /mcp
    result: { $each: ., $to: { name: $key, status: .status } }
  v2:
    call: GET /api/mcp
    result: { $each: .data, $to: { name: .name, status: .status.status } }
