# yaml-language-server: $schema=generated/profiles.schema.json
default:
  description: A short list that every client accepts. `find_tools` and `call_tool` reach the rest.
  tools:
    - delegation
    - opencode_run
    - opencode_fire
    - opencode_wait
    - opencode_job_input
    - opencode_job_cancel
    - opencode_job_list
    - opencode_setup
    - catalog

full:
  description: Every tool. Some clients refuse a list this long.
  tools: ["*"]

agent-mcp:
  description: In place of agent-mcp.
  tools: [workers]
  settings: { max_result_chars: "40000", prefer_free_model: "true" }

opencode-delegate:
  description: In place of opencode-delegate. A call blocks until its task has ended.
  tools: [delegation, opencode_wait]
  defaults:
    opencode_delegate: &blocking { timeoutSeconds: 3600, unattended: true }
    opencode_continue: *blocking
