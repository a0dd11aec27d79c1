# yaml-language-server: $schema=generated/profiles.schema.json
default:
  description: A short list that every client accepts. `find_tools` and `call_tool` reach the rest.
  tools:
    - opencode_run
    - opencode_fire
    - opencode_wait
    - opencode_job_input
    - opencode_job_cancel
    - opencode_job_list
    - opencode_setup
    - catalog

open-code-as-mcp:
  description: In place of open-code-as-mcp.
  tools: [memory]

full:
  description: Every tool. Some clients refuse a list this long.
  tools: ["*"]
