# yaml-language-server: $schema=../generated/prompts.schema.json
opencode-best-practices:
  description: How to work well with OpenCode through these tools.
  text:
    - OpenCode is a second coding agent with its own context. Give it the goal, the constraints and a way to check the result, and pass the project's absolute path as `directory`.
    - Start work with opencode_run, or with opencode_fire for several tasks at once. While a job's status is `running`, call opencode_wait with its jobId; starting it again would do the work twice. Keep tasks that run together in separate files.
    - Status `input_required` means that OpenCode asks for permission or has a question. Answer with opencode_job_input, and approve only what I asked for.
    - Pass a sessionId to continue with the same context. Before you report success, read the changes with opencode_review_changes and run the checks yourself.
    - If something fails before any work starts, opencode_setup says why.
    - &unlisted A tool named here that is not in your list can be run with call_tool.

opencode-code-review:
  description: Review what an OpenCode session changed.
  arguments:
    sessionId: { description: The session whose changes to review., required: true }
  text:
    - Review the work of the OpenCode session {sessionId}. Read what it was asked with opencode_conversation, and what it changed with opencode_review_changes.
    - Look for wrong behaviour, unhandled input, security holes, missing tests, and changes that nobody asked for. List the findings worst first, each with its file, line and a fix. Change nothing.
    - *unlisted

opencode-debug:
  description: Have OpenCode find the cause of a fault and fix it.
  arguments:
    issue: { description: What goes wrong., required: true }
    context: { description: "Error output, files, or what was tried." }
  text:
    - "Have OpenCode debug this with opencode_run: {issue}"
    - "What is known so far: {context}"
    - Tell it to reproduce the fault first, to name the cause, and to make the smallest fix with a test that failed before. Then check the fix with opencode_review_changes, and tell me the cause and the evidence.
    - *unlisted

opencode-implement:
  description: Have OpenCode build a feature, then check its work.
  arguments:
    description: { description: What to build., required: true }
    requirements: { description: Constraints and acceptance checks. }
  text:
    - "Have OpenCode build this with opencode_run: {description}"
    - "It must meet these requirements: {requirements}"
    - Tell it to follow the project's conventions and to run the tests. When the job ends, read the changes with opencode_review_changes, send corrections to the same session, and tell me what was done and what was checked.
    - *unlisted

opencode-project-setup:
  description: Check that OpenCode is ready for this project, and get to know the project.
  text:
    - Call opencode_setup with this project's path, and tell me how to fix any problem that it names.
    - Then use opencode_context, opencode_file_list and opencode_file_read to learn what the project is and how it is built and tested. Sum that up in a few lines. If there is no AGENTS.md, offer to have one written with opencode_session_init.
    - *unlisted

opencode-session-summary:
  description: Sum up what happened in an OpenCode session.
  arguments:
    sessionId: { description: The session to sum up., required: true }
  text:
    - Read the OpenCode session {sessionId} with opencode_conversation, opencode_review_changes and opencode_session_todo.
    - Tell me what was asked, what was done, which files changed, and what failed or is still open. Keep what the session claims apart from what its changes show.
    - *unlisted
