# yaml-language-server: $schema=generated/resources.schema.json
opencode://health:
  name: health
  description: Whether OpenCode answers, and its version.
  tool: opencode_health

opencode://config:
  name: config
  description: The default project's config, with secrets masked.
  tool: opencode_config_get

opencode://providers:
  name: providers
  description: The providers that are signed in.
  tool: opencode_provider_list

opencode://agents:
  name: agents
  description: The agents that a session can run.
  tool: opencode_agent_list

opencode://commands:
  name: commands
  description: The slash commands.
  tool: opencode_command_list

opencode://mcp-servers:
  name: mcp-servers
  description: The MCP servers that OpenCode uses, and their state.
  tool: opencode_mcp_status

opencode://project/current:
  name: project
  description: The default project's id and root.
  tool: opencode_project_current

opencode://sessions:
  name: sessions
  description: The default project's recent sessions.
  tool: opencode_session_list

opencode://vcs:
  name: vcs
  description: The default project's branch.
  tool: opencode_vcs_info

opencode://file-status:
  name: file-status
  description: The default project's uncommitted files.
  tool: opencode_file_status

opencode://projects/{directory}/current:
  name: project-of-folder
  description: The id and root of a folder's project.
  tool: opencode_project_current

opencode://projects/{directory}/sessions:
  name: project-sessions
  description: A project's recent sessions.
  tool: opencode_session_list

opencode://projects/{directory}/sessions/{sessionId}:
  name: session
  description: One session's title, model and cost.
  tool: opencode_session_get
  rename: { sessionId: id }

opencode://projects/{directory}/sessions/{sessionId}/messages:
  name: session-messages
  description: A session's latest messages.
  tool: opencode_message_list
