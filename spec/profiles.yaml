# yaml-language-server: $schema=generated/profiles.schema.json
default:
  description: A short list that every client accepts. `find_tools` and `call_tool` reach the rest.
  tools:
    - delegation
    - opencode_wait
    - opencode_job_input
    - opencode_job_cancel
    - opencode_job_list
    - opencode_setup
    - learn_context
    - forget_context
    - search_memory
    - index_codebase
    - refine_prompt
    - catalog

open-code-as-mcp:
  description: In place of open-code-as-mcp.
  tools: [memory]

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
    opencode_delegate: { timeoutSeconds: 3600, unattended: true, isolation: none }
    opencode_continue: { timeoutSeconds: 3600, unattended: true }
  settings: { report_shape: nested }

essential:
  description: The short list of opencode-mcp, with that server's defaults.
  tools: [
    opencode_setup, opencode_status, opencode_context, opencode_ask, opencode_reply, opencode_run, opencode_fire,
    opencode_check, opencode_wait, opencode_conversation, opencode_review_changes, opencode_provider_list,
    opencode_provider_models, opencode_session_create, opencode_session_list, opencode_session_abort,
    opencode_session_permission, opencode_permission_list, opencode_question_list, opencode_question_reply,
    opencode_question_reject, opencode_job_list, opencode_job_get, opencode_job_input, opencode_job_cancel,
    ]
  defaults: &opencode_mcp_defaults
    opencode_run: { maxDurationSeconds: 600 }
    opencode_wait: { timeoutSeconds: 120 }
    opencode_ask: &ten_minutes { timeoutSeconds: 600 }
    opencode_reply: *ten_minutes
    opencode_message_send: *ten_minutes
    opencode_command_execute: *ten_minutes
    opencode_session_init: *ten_minutes
    opencode_provider_test: *ten_minutes
    opencode_job_list: { under: data }
  settings: &opencode_mcp_settings
    base_url: http://127.0.0.1:4096
    auto_serve: "false"
    report_shape: nested

opencode-mcp:
  description: In place of opencode-mcp. Attaches to port 4096 and waits longer.
  tools: [
    opencode_agent_list, opencode_ask, opencode_auth_set, opencode_check, opencode_command_execute,
    opencode_command_list, opencode_config_get, opencode_config_providers, opencode_config_update, opencode_context,
    opencode_conversation, opencode_events_poll, opencode_file_list, opencode_file_read, opencode_file_status,
    opencode_find_file, opencode_find_symbol, opencode_find_text, opencode_fire, opencode_formatter_status,
    opencode_health, opencode_instance_dispose, opencode_job_cancel, opencode_job_get, opencode_job_input,
    opencode_job_list, opencode_log, opencode_lsp_status, opencode_mcp_add, opencode_mcp_status,
    opencode_message_get, opencode_message_list, opencode_message_send, opencode_message_send_async,
    opencode_path_get, opencode_permission_list, opencode_project_current, opencode_project_init,
    opencode_project_list, opencode_provider_auth_methods, opencode_provider_list, opencode_provider_models,
    opencode_provider_oauth_authorize, opencode_provider_oauth_callback, opencode_provider_test,
    opencode_question_list, opencode_question_reject, opencode_question_reply, opencode_reply,
    opencode_review_changes, opencode_run, opencode_session_abort, opencode_session_children,
    opencode_session_create, opencode_session_delete, opencode_session_diff, opencode_session_fork,
    opencode_session_get, opencode_session_init, opencode_session_list, opencode_session_permission,
    opencode_session_revert, opencode_session_search, opencode_session_share, opencode_session_status,
    opencode_session_summarize, opencode_session_todo, opencode_session_unrevert, opencode_session_unshare,
    opencode_session_update, opencode_sessions_overview, opencode_setup, opencode_shell_execute, opencode_status,
    opencode_tool_ids, opencode_tool_list, opencode_tui_append_prompt, opencode_tui_clear_prompt,
    opencode_tui_execute_command, opencode_tui_open_help, opencode_tui_open_models, opencode_tui_open_sessions,
    opencode_tui_open_themes, opencode_tui_show_toast, opencode_tui_submit_prompt, opencode_vcs_info, opencode_wait,
    ]
  defaults: *opencode_mcp_defaults
  settings: *opencode_mcp_settings

opencode-http-mcp:
  description: In place of opencode-http-mcp. Attaches to port 49374, waits longer, and `noReply` starts a turn.
  tools: [
    opencode_agent_list, opencode_ask, opencode_auth_set, opencode_check, opencode_command_execute,
    opencode_command_list, opencode_config_get, opencode_config_providers, opencode_config_update, opencode_context,
    opencode_conversation, opencode_events_poll, opencode_file_list, opencode_file_read, opencode_file_status,
    opencode_find_file, opencode_find_symbol, opencode_find_text, opencode_fire, opencode_formatter_status,
    opencode_health, opencode_instance_dispose, opencode_integration_list, opencode_job_cancel, opencode_job_get,
    opencode_job_input, opencode_job_list, opencode_job_update, opencode_log, opencode_lsp_status, opencode_mcp_add,
    opencode_mcp_status, opencode_message_get, opencode_message_list, opencode_message_send,
    opencode_message_send_async, opencode_path_get, opencode_permission_list, opencode_project_current,
    opencode_project_init, opencode_project_list, opencode_provider_auth_methods, opencode_provider_list,
    opencode_provider_models, opencode_provider_oauth_authorize, opencode_provider_oauth_callback,
    opencode_provider_test, opencode_pty_list, opencode_question_list, opencode_question_reject,
    opencode_question_reply, opencode_reference_list, opencode_reply, opencode_review_changes, opencode_run,
    opencode_session_abort, opencode_session_children, opencode_session_create, opencode_session_delete,
    opencode_session_diff, opencode_session_fork, opencode_session_get, opencode_session_init,
    opencode_session_list, opencode_session_permission, opencode_session_revert, opencode_session_search,
    opencode_session_share, opencode_session_status, opencode_session_summarize, opencode_session_todo,
    opencode_session_unrevert, opencode_session_unshare, opencode_session_update, opencode_sessions_overview,
    opencode_setup, opencode_shell_execute, opencode_skill_list, opencode_status, opencode_tool_ids,
    opencode_tool_list, opencode_tui_append_prompt, opencode_tui_clear_prompt, opencode_tui_execute_command,
    opencode_tui_open_help, opencode_tui_open_models, opencode_tui_open_sessions, opencode_tui_open_themes,
    opencode_tui_show_toast, opencode_tui_submit_prompt, opencode_vcs_info, opencode_wait,
    ]
  defaults:
    opencode_run: { maxDurationSeconds: 600 }
    opencode_wait: { timeoutSeconds: 120 }
    opencode_ask: &five_minutes { timeoutSeconds: 300 }
    opencode_reply: *five_minutes
    opencode_message_send: { timeoutSeconds: 300, noReplyMeans: background }
    opencode_command_execute: *five_minutes
    opencode_session_init: *five_minutes
    opencode_provider_test: *five_minutes
  settings:
    base_url: http://127.0.0.1:49374
    auto_serve: "false"
    report_shape: nested

opencode-agent-mcp:
  description: In place of opencode-agent-mcp. Starts its own OpenCode on port 4096.
  tools: [workspaces, list_sessions]
  defaults:
    list_sessions: { kind: workspace }
  settings:
    opencode_port: "4096"
    log_level: info
