# yaml-language-server: $schema=../generated/routes.schema.json
# 1.x only publishes an event, and answers the same whether or not an interface is open.
tui.append_prompt:
  params: { text: string }
  v1:
    call: POST /tui/append-prompt
    body: { text: $text }
  v2: &no_remote_control
    no_route: { unavailable: The terminal interface of OpenCode 2.x cannot be controlled from outside. }

tui.clear_prompt:
  v1:
    call: POST /tui/clear-prompt
  v2: *no_remote_control

tui.submit_prompt:
  v1:
    call: POST /tui/submit-prompt
  v2: *no_remote_control

tui.execute_command:
  params: { command: string }
  v1:
    call: POST /tui/execute-command
    body: { command: $command }
  v2: *no_remote_control

tui.show_toast:
  params: { message: string, title: string?, variant: string }
  v1:
    call: POST /tui/show-toast
    body: { message: $message, title: $title, variant: $variant }
  v2: *no_remote_control

tui.open_help:
  v1:
    call: POST /tui/open-help
  v2: *no_remote_control

tui.open_models:
  v1:
    call: POST /tui/open-models
  v2: *no_remote_control

tui.open_sessions:
  v1:
    call: POST /tui/open-sessions
  v2: *no_remote_control

# `/tui/open-themes` opens the session picker.
tui.open_themes:
  v1:
    call: POST /tui/publish
    body: { type: tui.command.execute, properties: { command: theme.switch } }
  v2: *no_remote_control
