# yaml-language-server: $schema=generated/instructions.schema.json
tasks:
  needs: [opencode_run]
  text: OpenCode is a second coding agent. It sees nothing of your conversation, so give it the whole task, and pass the project's absolute path as `directory`.

delegation:
  needs: [opencode_delegate]
  text: For an edit, give opencode_delegate `allowedPaths` and a `verifyCmd`; only VERIFIED_PASS means that the check passed.

diffs:
  needs: [opencode_delegate, call_tool]
  text: For a delegation's diff, call_tool opencode_check with its jobId and `detailed`.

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
