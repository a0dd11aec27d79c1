# yaml-language-server: $schema=../generated/prompts.schema.json
opencode-best-practices:
  description: How to work well with OpenCode through these tools.
  text:
    - &second_agent OpenCode is a second coding agent with its own context. Give it the goal, the constraints and a way to check the result, and pass the project's absolute path as `directory`.
    - Hand work over with opencode_delegate, which confines the worker. Give `allowedPaths` and a `verifyCmd` for an edit, and set `readOnly` for research or a review. While a job's status is `running`, call opencode_wait with its jobId; starting it again would do the work twice.
    - &input Status `input_required` means that OpenCode asks for permission or has a question. Answer with opencode_job_input, and approve only what I asked for.
    - Go by the report's status, not by the worker's summary; only VERIFIED_PASS means that the check passed. Before you report success, read the diff, which opencode_diff gives if the report leaves it out. Send corrections with opencode_continue. opencode_apply lands work that was held, and opencode_undo takes back work that landed.
    - &setup If something fails before any work starts, opencode_setup says why.
  needs: [opencode_delegate]
  otherwise:
    - *second_agent
    - Start work with opencode_run, or with opencode_fire for several tasks at once. Both run OpenCode as I set it up, with no sandbox. While a job's status is `running`, call opencode_wait with its jobId; starting it again would do the work twice. Keep tasks that run together in separate files.
    - *input
    - Pass a sessionId to continue with the same context. Before you report success, read the changes with opencode_review_changes and run the checks yourself.
    - *setup

opencode-code-review:
  description: Review what an OpenCode session changed.
  arguments:
    sessionId: { description: The session whose changes to review., required: true }
  text:
    - Review the work of the OpenCode session {sessionId}. Read what it was asked with opencode_conversation, and what it changed with opencode_review_changes.
    - Look for wrong behaviour, unhandled input, security holes, missing tests, and changes that nobody asked for. List the findings worst first, each with its file, line and a fix. Change nothing.

opencode-debug:
  description: Have OpenCode find the cause of a fault and fix it.
  arguments:
    issue: { description: What goes wrong., required: true }
    context: { description: "Error output, files, or what was tried." }
  text:
    - "Have OpenCode debug this with opencode_delegate: {issue}"
    - &known "What is known so far: {context}"
    - Tell it to reproduce the fault first, to name the cause, and to make the smallest fix with a test that failed before. Give the command that runs the tests as `verifyCmd`. Then read the diff, which opencode_diff gives if the report leaves it out, and tell me the status, the cause and the evidence.
  needs: [opencode_delegate]
  otherwise:
    - "Have OpenCode debug this with opencode_run, which has no sandbox: {issue}"
    - *known
    - Tell it to reproduce the fault first, to name the cause, and to make the smallest fix with a test that failed before. Then check the fix with opencode_review_changes, and tell me the cause and the evidence.

opencode-implement:
  description: Have OpenCode build a feature, then check its work.
  arguments:
    description: { description: What to build., required: true }
    requirements: { description: Constraints and acceptance checks. }
  text:
    - "Have OpenCode build this with opencode_delegate: {description}"
    - &requirements "It must meet these requirements: {requirements}"
    - Tell it to follow the project's conventions, and give the command that runs the tests as `verifyCmd`. When it ends, read the diff, which opencode_diff gives if the report leaves it out. Send corrections with opencode_continue, and tell me the status, what was done and what was checked.
  needs: [opencode_delegate]
  otherwise:
    - "Have OpenCode build this with opencode_run, which has no sandbox: {description}"
    - *requirements
    - Tell it to follow the project's conventions and to run the tests. When the job ends, read the changes with opencode_review_changes, send corrections to the same session, and tell me what was done and what was checked.

opencode-project-setup:
  description: Check that OpenCode is ready for this project, and get to know the project.
  text:
    - &ready Call opencode_setup with this project's path, and tell me how to fix any problem that it names.
    - Then call opencode_delegate with `readOnly` to learn what the project is and how it is built and tested. Sum that up in a few lines. If there is no AGENTS.md, offer to delegate writing one.
  needs: [opencode_delegate]
  otherwise:
    - *ready
    - Then use opencode_context, opencode_file_list and opencode_file_read to learn what the project is and how it is built and tested. Sum that up in a few lines. If there is no AGENTS.md, offer to have one written with opencode_session_init.

opencode-session-summary:
  description: Sum up what happened in an OpenCode session.
  arguments:
    sessionId: { description: The session to sum up., required: true }
  text:
    - Read the OpenCode session {sessionId} with opencode_conversation, opencode_review_changes and opencode_session_todo.
    - Tell me what was asked, what was done, which files changed, and what failed or is still open. Keep what the session claims apart from what its changes show.
