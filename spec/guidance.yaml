# yaml-language-server: $schema=generated/guidance.schema.json
oc:
  kind: command
  description: "Hand a task to OpenCode: /oc TASK, /oc ALIAS TASK, /oc models, /oc set default MODEL."
  needs: [opencode_delegate, opencode_continue, opencode_models, opencode_apply, opencode_undo]
  text:
    - Carry out the user's request with the tools of the ocmcp server. It has one of four forms.
    - |
      - `models`: call `opencode_models` with action `list`. Show the default, the fallbacks, the aliases and the recommended models.
      - `set default MODEL`: call `opencode_models` with action `set_default` and that model. If it is not available, show the alternatives and let the user choose.
      - `ALIAS TASK`, where the first word is a model id or an alias that `opencode_models` lists: delegate the task with that word as `modelOverride`.
      - `TASK`: delegate it to the default model.
    - |
      To delegate:
      1. Read only enough to name the files involved and the command that proves the work. Do not do the task yourself.
      2. Call `opencode_delegate` with a `brief` that stands on its own, the project's absolute path as `directory`, `allowedPaths` and `verifyCmd`. For a question or a review, set `readOnly`.
      3. If the result is a job that is still running, wait for it as the result says. Do not start it again.
      4. Report the status, the model, the changed files and the verification. Only VERIFIED_PASS means that the work was checked. Point out any `unexpectedFiles` and `changedCheckFiles`, and say so if the work was not applied.
      5. For a correction, call `opencode_continue` with the `sessionId` and only what must change. If the user rejects work that landed, call `opencode_undo`; if they want work that was held, `opencode_apply`.
    - If there is no request, show the four forms and ask for one.
    - "The request: {request}"

opencode-delegation:
  kind: skill
  description: Write a brief and hand a coding task to a cheaper model through OpenCode. Use when the user asks to delegate, or agrees to an offer to.
  needs: [opencode_delegate, opencode_continue, opencode_diff, opencode_apply]
  text:
    - "# Delegating to OpenCode"
    - Delegate work that is large, well specified and checkable by a command, such as tests, migrations and repeated edits. Keep design decisions, and edits of under about 15 lines.
    - "The worker sees nothing of this conversation. Fill in this template as the `brief` of `opencode_delegate`:"
    - |
      ```text
      Goal: the outcome, in one sentence.
      Context: what exists, where it is, and what has been tried.
      Changes: what to do, file by file.
      Constraints: interfaces to keep, conventions to follow, what to leave alone.
      Done when: the behaviour to expect, and the command that shows it.
      ```
    - |
      - Name files in `contextFiles`; do not paste them.
      - Give `allowedPaths` as narrowly as the task allows, and a `verifyCmd` that fails now and passes when the work is done.
      - If existing tests must change, name them in `allowedPaths`. If the task must install packages or read the web, set `network`.
      - Pass the project's absolute path as `directory`. Set `readOnly` for research and review.
    - |
      Then go by the status, not by the worker's own summary:
      - VERIFIED_PASS: read the diff, which `opencode_diff` gives if it was too long to show, and report.
      - COMPLETED_UNVERIFIED: check the work yourself.
      - NO_CHANGES: the worker changed nothing. Its summary may say why.
      - CHECK_CHANGED: it passes only with changed tests. Read them, and call `opencode_apply` only if that is right.
      - VERIFIED_FAIL_AFTER_RETRIES or TIMED_OUT: the work is held, and the project is as it was. Call `opencode_continue` once with what went wrong.
      - MODEL_UNAVAILABLE or QUOTA_EXCEEDED: show the alternatives. Never choose a paid model without asking.

introduction:
  kind: rule
  text:
    - "## OpenCode (ocmcp)"
    - This section applies only if you have the tools of the ocmcp server.

escalation:
  kind: rule
  needs: [opencode_delegate, opencode_models]
  text:
    - |
      - Make small edits, of under about 15 lines, yourself.
      - When your own change still fails its tests or build after one correction, offer to hand it to `opencode_delegate`, with the failing command as `verifyCmd`.
      - Otherwise delegate when the user asks, as with `/oc`. If `opencode_models` reports the trigger mode `smart_suggest`, also offer it for large routine work; with `auto_flash`, delegate such work without asking.

memory:
  kind: rule
  needs: [refine_prompt, search_memory, learn_context]
  text:
    - |
      - Refine: before a large or vague task, call `refine_prompt` with the user's words, and work from the context that it returns.
      - Search: before reading many files, or asking about an earlier decision, call `search_memory`.
      - Learn: when the user states a convention, or you settle a decision or a hard bug, save it in a few sentences with `learn_context`. Never save secrets.

catalog:
  kind: rule
  needs: [call_tool]
  text:
    - Run a tool that is named here but missing from your list through `call_tool`.
