# yaml-language-server: $schema=../generated/tools.schema.json
opencode_tui_append_prompt:
  description: Add text to the prompt box of OpenCode's terminal interface.
  effect: write
  with: [directory]
  params:
    text: { type: string, required: true }
  route: tui.append_prompt

opencode_tui_clear_prompt:
  description: Empty the prompt box of OpenCode's terminal interface.
  effect: destructive
  idempotent: true
  with: [directory]
  route: tui.clear_prompt

opencode_tui_submit_prompt:
  description: Send what is in the prompt box of OpenCode's terminal interface, which starts a turn there. OpenCode runs as the user set it up, with no sandbox.
  effect: destructive
  open_world: true
  with: [directory]
  route: tui.submit_prompt

opencode_tui_execute_command:
  description: Trigger a command of OpenCode's terminal interface.
  effect: destructive
  open_world: true
  with: [directory]
  params:
    command: { type: string, required: true, description: Such as session_new or agent_cycle. }
  route: tui.execute_command

opencode_tui_show_toast:
  description: Show a short notice in OpenCode's terminal interface.
  effect: write
  with: [directory]
  params:
    message: { type: string, required: true }
    title: { type: string }
    variant: { type: string, enum: [info, success, warning, error], default: info }
  route: tui.show_toast

opencode_tui_open_help:
  description: Open the help in OpenCode's terminal interface.
  effect: write
  idempotent: true
  with: [directory]
  route: tui.open_help

opencode_tui_open_models:
  description: Open the model picker in OpenCode's terminal interface.
  effect: write
  idempotent: true
  with: [directory]
  route: tui.open_models

opencode_tui_open_sessions:
  description: Open the session picker in OpenCode's terminal interface.
  effect: write
  idempotent: true
  with: [directory]
  route: tui.open_sessions

opencode_tui_open_themes:
  description: Open the theme picker in OpenCode's terminal interface.
  effect: write
  idempotent: true
  with: [directory]
  route: tui.open_themes
