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

opencode_status:
  description: What OpenCode is doing in a project - its busy sessions and pending inputs, with its version and providers.
  effect: read
  with: [directory]
  route: project.status

opencode_events_poll:
  description: Listen to OpenCode's raw events for a moment. Earlier events are not replayed; to wait for a turn use opencode_wait.
  effect: read
  with: [directory]
  params:
    durationMs: { type: integer, minimum: 0, maximum: 30000, default: 3000 }
    maxEvents: { type: integer, minimum: 1, maximum: 1000, default: 50 }
    scope: { type: string, enum: [project, global], default: project }
  handler: true

opencode_pty_list:
  description: The terminals that are open in OpenCode for a project.
  effect: read
  with: [directory]
  route: pty.list

opencode_log:
  description: Write an entry to OpenCode's own log.
  effect: write
  with: [directory]
  params:
    service: { type: string, required: true, description: Who the entry is from. }
    level: { type: string, required: true, enum: [debug, info, warn, error] }
    message: { type: string, required: true }
    extra: { type: object }
  route: host.log

opencode_instance_dispose:
  description: Unload a project from OpenCode, so that its next use reads the config again. On OpenCode 1.x this aborts the project's turns.
  effect: destructive
  idempotent: true
  with: [directory]
  route: directory.release
