# yaml-language-server: $schema=../generated/tools.schema.json
find_tools:
  description: Find unlisted tools by keywords (sessions, files, diffs, providers, config, workspaces). Returns schemas for call_tool.
  effect: read
  params:
    query: { type: string, description: Omit to list all names. }
  handler: true

call_tool:
  description: Call a tool found with find_tools.
  effect: inherited
  open_world: true
  params:
    name: { type: string, required: true }
    arguments: { type: object }
  handler: true

read_more:
  description: Read the rest of a result that was cut.
  effect: read
  params:
    resultId: { type: string, required: true }
    offset: { type: integer, minimum: 0, default: 0 }
  handler: true
