# yaml-language-server: $schema=../generated/routes.schema.json
project.list:
  v1:
    call: GET /project
    result: { $each: ., $to: { id: .id, name: .name, root: .worktree, vcs: .vcs, updated: .time.updated } }
  v2:
    call: GET /api/project
    result: { $each: ., $to: { id: .id, name: .name, root: .canonical, vcs: .vcs, updated: .time.updated } }

project.current:
  v1:
    call: GET /project/current
    result: { id: .id, root: .worktree, directory: $directory }
  v2:
    call: GET /api/location
    result: { id: .project.id, root: .project.canonical, directory: .directory }

project.paths:
  v1:
    call: GET /path
    result: { directory: .directory, worktree: .worktree, home: .home, config: .config, state: .state }
  v2:
    call: GET /api/location
    result: { directory: .directory, worktree: .project.directory, home: null, config: null, state: null }

project.vcs:
  v1:
    call: GET /vcs
    result: { branch: .branch, defaultBranch: .default_branch }
  v2:
    uses:
      loaded: { route: model.loaded }
    call: GET /api/vcs
    result: { branch: .data.branch.current, defaultBranch: .data.branch.default }

project.context:
  both:
    uses:
      project: { route: project.current }
      vcs: { route: project.vcs }
      changes: { route: file.status }
      default: { route: model.default }
      providers: { route: provider.list }
      agents: { route: agent.list }
    result:
      project: $project
      vcs: $vcs
      changedFiles: { $count: $changes }
      defaultModel: $default
      providers: { $each: $providers, $to: .id }
      agents: { $each: $agents, $where: { $not: .hidden }, $to: .name }

project.status:
  both:
    uses:
      health: { route: host.health }
      providers: { route: provider.list }
      sessions: { route: session.overview, args: { limit: 200 } }
      permissions: { route: permission.live }
      questions: { route: question.live }
      vcs: { route: project.vcs }
    result:
      version: $health.version
      directory: $directory
      branch: $vcs.branch
      providers: { $each: $providers, $to: .id }
      sessions: { $count: $sessions.data }
      moreSessions: { $if: $sessions.nextCursor, $then: true }
      busySessions: { $each: $sessions.data, $where: { $not: { $eq: [.status, idle] } }, $to: .id }
      pendingInputs: { $count: { $concat: [$permissions, $questions] } }

# Arguments are left out, since they can hold secrets.
pty.list:
  v1:
    call: GET /pty
    result:
      $each: .
      $to: &terminal { id: .id, title: .title, command: .command, cwd: .cwd, status: .status, exitCode: .exitCode }
  v2:
    call: GET /api/pty
    result: { $each: .data, $to: *terminal }
