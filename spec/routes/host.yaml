# yaml-language-server: $schema=../generated/routes.schema.json
host.health:
  v1:
    call: GET /global/health
    result: { healthy: .healthy, version: .version }
  v2:
    call: GET /api/info
    result: { healthy: true, version: .version }

# `root` is what the patterns of edit rules are relative to.
directory.paths:
  cache: { seconds: 60, cleared_by: [server.instance.disposed, project.updated] }
  v1:
    call: GET /path
    result: { directory: .directory, root: .worktree, repository: .worktree }
  v2:
    call: GET /api/location
    result: { directory: .directory, root: .directory, repository: .project.directory }

# Fails when the directory does not exist on the host.
directory.probe:
  cache: { seconds: 60 }
  v1:
    call: GET /file
    query: { path: { $literal: . } }
  v2:
    call: GET /api/fs/list

directory.release:
  clears_cache: true
  v1:
    call: POST /instance/dispose
  v2:
    call: DELETE /api/debug/location

host.log:
  params: { service: string, level: string, message: string, extra: object? }
  v1:
    call: POST /log
    body: { service: $service, level: $level, message: $message, extra: $extra }
  v2:
    no_route: { unavailable: OpenCode 2.x takes no entries for its log. }
