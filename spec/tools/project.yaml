# yaml-language-server: $schema=../generated/tools.schema.json
opencode_context:
  description: A project at a glance - its root, branch, number of changed files, default model, providers and agents.
  effect: read
  with: [directory]
  route: project.context

opencode_project_current:
  description: The id and root of the project that a folder belongs to.
  effect: read
  with: [directory]
  route: project.current

opencode_project_list:
  description: Every project that OpenCode has worked in.
  effect: read
  with: [directory]
  route: project.list

opencode_project_init:
  description: Open a folder as a project, creating the folder if it is missing.
  effect: write
  idempotent: true
  params:
    path: { type: string, required: true, description: An absolute path. }
  handler: true

opencode_path_get:
  description: The working folder and worktree of a project; on OpenCode 1.x also the home, config and state folders.
  effect: read
  with: [directory]
  route: project.paths

opencode_vcs_info:
  description: The project's current and default branch.
  effect: read
  with: [directory]
  route: project.vcs
