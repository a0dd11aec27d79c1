# yaml-language-server: $schema=generated/instructions.schema.json
delegation:
  needs: [opencode_delegate]
  text: opencode_delegate hands work to a cheaper model, which sees nothing of your conversation. Give it the whole task, the project's absolute path as `directory`, and for an edit a `verifyCmd`; only VERIFIED_PASS means that the check passed.

tasks:
  needs: [opencode_run]
  text: opencode_run runs OpenCode as the user set it up, with no sandbox. It sees nothing of your conversation, so it needs the whole task, and the project's absolute path as `directory`.

waiting:
  needs: [opencode_wait]
  text: A result with status `running` is not a failure; call opencode_wait with its jobId rather than starting the task again.

input:
  needs: [opencode_job_input]
  text: Status `input_required` needs opencode_job_input. Approve only what the user's request covers.

recall:
  needs: [search_memory]
  text: Try search_memory before reading whole files or asking the user about conventions.

learning:
  needs: [learn_context]
  text: Save decisions and preferences that should outlast this conversation with learn_context, never secrets.

catalog:
  needs: [find_tools, call_tool]
  text: More tools exist than are listed; find_tools finds them and call_tool runs them.
