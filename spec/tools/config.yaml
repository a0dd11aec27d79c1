# yaml-language-server: $schema=../generated/tools.schema.json
opencode_config_get:
  description: OpenCode's config for a project, with secrets masked.
  effect: read
  with: [directory]
  route: config.read
  result: { data: { $mask: . } }

opencode_config_update:
  description: Merge settings into the project's opencode.json and reload the project. Masked and unchanged values are not written.
  effect: destructive
  idempotent: true
  with: [directory]
  params:
    config: { type: object, required: true }
    scope:
      type: string
      enum: [project, global]
      default: project
      description: "global (OpenCode 1.x) changes the user's config, and aborts the turns of every project."
  handler: true
  relies_on: [config.write_project]

opencode_agent_list:
  description: The agents that a session can run, the default first.
  effect: read
  with: [directory]
  route: agent.list
  result:
    data: { $each: ., $where: { $not: .hidden }, $to: { name: .name, mode: .mode, description: .description } }

opencode_command_list:
  description: The slash commands that opencode_command_execute can run.
  effect: read
  with: [directory]
  route: command.list

opencode_skill_list:
  description: The skills that OpenCode's models can load.
  effect: read
  with: [directory]
  route: skill.list

opencode_reference_list:
  description: The other folders and repositories that the config offers to the model as references.
  effect: read
  with: [directory]
  route: reference.list

opencode_mcp_status:
  description: The MCP servers that OpenCode uses in a project, and whether each is connected.
  effect: read
  with: [directory]
  route: mcp.status

opencode_mcp_add:
  description: Give OpenCode another MCP server for a project, until the project is reloaded. A local one is started at once.
  effect: destructive
  idempotent: true
  open_world: true
  with: [directory]
  params:
    name: { type: string, required: true }
    config:
      type: object
      required: true
      description: 'Either {"type":"local","command":[...],"environment":{...}} or {"type":"remote","url":"...","headers":{...}}.'
  route: mcp.add

opencode_tool_ids:
  description: The names of the tools that OpenCode can offer to its models.
  effect: read
  with: [directory]
  route: tool.ids

opencode_tool_list:
  description: The tools that OpenCode offers to one model, with their descriptions and schemas.
  effect: read
  with: [directory]
  params:
    provider: { type: string, required: true }
    model: { type: string, required: true }
  route: tool.list

opencode_lsp_status:
  description: The language servers that run for a project.
  effect: read
  with: [directory]
  route: lsp.status

opencode_formatter_status:
  description: The formatters that OpenCode applies to the files it edits.
  effect: read
  with: [directory]
  route: formatter.status
  result: .
