# yaml-language-server: $schema=../generated/tools.schema.json
opencode_health:
  description: Whether OpenCode answers, and its version.
  effect: read
  with: [directory]
  route: host.health

opencode_setup:
  description: Check that OpenCode is ready for a project; lists its providers and agents, and what to fix.
  effect: read
  with: [directory]
  handler: true
