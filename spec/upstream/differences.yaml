# How ocmcp differs from the servers listed here, and why. `cargo xtask parity` fails on a difference that no line
# matches, and on a line that matches nothing. `*` is any text, and an arrow leads from theirs to ours.
declared:
  - reason: A call that gives the value works as before.
    differences: ["differing parameter *: required -> optional"]

  - reason: Counts, positions and milliseconds are whole numbers.
    differences: ["differing parameter *: type number -> integer"]

  - reason: No call waits without a limit; the work goes on as a job.
    differences: [extra parameter *.timeoutSeconds]

  - reason: Every list is bounded, and the host's pages lead to the rest.
    differences: [extra parameter *.limit, extra parameter *.cursor]

  - reason: The project also chooses the host, of which there can be several.
    differences:
      - extra parameter opencode_auth_set.directory
      - extra parameter opencode_provider_oauth_*.directory

  - reason: The two servers share these tools, which take the parameters of both.
    servers: [opencode-mcp, opencode-http-mcp]
    differences:
      - extra parameter opencode_check.messageId
      - extra parameter opencode_job_get.deadline
      - extra parameter opencode_job_get.directory
      - extra parameter opencode_job_get.sessionId
      - extra parameter opencode_provider_oauth_authorize.integrationId
      - extra parameter opencode_provider_oauth_authorize.methodId
      - extra parameter opencode_question_*.sessionId
      - extra parameter opencode_question_reply.values
      - extra parameter *.from
      - extra parameter *.to
      - extra parameter opencode_session_create.providerID
      - extra parameter opencode_session_create.modelID
      - extra parameter opencode_session_create.variant
      - extra parameter opencode_session_create.agent
      - extra parameter opencode_session_permission.scope

  - reason: A bare word such as `text` is still accepted, and stands for the object with that type.
    servers: [opencode-http-mcp]
    differences: ["differing parameter *.format: type string -> object"]

  - reason: The two servers mean different things by `noReply`. Each profile sets its server's meaning.
    differences: [extra parameter opencode_message_send.noReplyMeans]

  - reason: OpenCode's other kinds of credential need more fields than a key.
    differences: ["differing parameter opencode_auth_set.type: enum any -> api|key"]

  - reason: A wait ends on OpenCode's own event, so nothing is polled.
    differences: ["differing parameter opencode_wait.pollIntervalMs: default * -> none"]

  - reason: Optional additions, without which the tool does what it did.
    differences:
      - extra parameter opencode_config_update.scope
      - extra parameter opencode_session_init.agent
      - extra parameter opencode_wait.jobIds
      - extra parameter opencode_wait.until

  - reason: The command for delegating is a prompt too.
    differences: [extra prompt oc]

  - reason: Clients refuse the whole list, so a short one is the default. Name this server as the profile to get its own.
    servers: [opencode-mcp]
    differences: ["differing variable OPENCODE_TOOL_PROFILE: default full -> none"]

  - reason: Every profile has the prompts and resources.
    servers: [opencode-agent-mcp, agent-mcp, opencode-delegate, open-code-as-mcp]
    differences: [extra prompt *, extra resource *]

  - reason: Its README names no parameters for answering, and knows one host only.
    servers: [opencode-agent-mcp]
    differences:
      - extra parameter answer_question.request_id
      - extra parameter answer_question.reply
      - extra parameter answer_question.message
      - extra parameter set_workspace.host

  - reason: Two servers have a `list_sessions`, and one tool serves both.
    servers: [agent-mcp, opencode-agent-mcp]
    differences: [extra parameter list_sessions.*]

  - reason: The default is the variable OPENCODE_MCP_TIMEOUT, which is 180 unless set.
    differences: ["differing parameter delegate.timeout_sec: default 180 -> none"]

  - reason: No model's id is built in, since free ones come and go. The profile picks a free one that exists.
    differences: ["differing variable OPENCODE_MCP_MODEL: default * -> none"]

  - reason: A worker is told the project's related notes, unless this is off.
    differences: [extra parameter delegate.use_memory]

  - reason: Delegation can be undone, isolated and raced, and a call that outlasts its wait gives a job.
    servers: [opencode-delegate]
    differences:
      - extra tool opencode_undo
      - extra tool opencode_wait
      - extra parameter opencode_delegate.isolation
      - extra parameter opencode_delegate.models

  - reason: Work can be held, read as a diff and landed later, and a call can set its check's limit and protect paths.
    servers: [opencode-delegate]
    differences:
      - extra tool opencode_diff
      - extra tool opencode_apply
      - extra parameter *.apply
      - extra parameter *.protectedPaths
      - extra parameter *.verifyTimeoutSeconds
      - extra parameter opencode_continue.allowedPaths

  - reason: A worker is confined, and has the network only when the call opens it.
    servers: [opencode-delegate, agent-mcp]
    differences: [extra parameter *.network]

  - reason: A client does not always start its server in the project.
    servers: [opencode-delegate, open-code-as-mcp]
    differences: [extra parameter *.directory]

  - reason: Notes can be forgotten, replaced, and kept for every project.
    servers: [open-code-as-mcp]
    differences: [extra tool forget_context, extra parameter learn_context.scope, extra parameter learn_context.replaces]

  - reason: It is still `general`, except that a note that replaces another keeps that one's.
    differences: ["differing parameter learn_context.category: default general -> none"]

  - reason: Nothing is sent to Context7 until the user gives a key or turns it on.
    differences: ["differing variable ENABLE_CONTEXT7: default true -> none"]

  - reason: Memory lives in the user's data folder, out of the project. A store at the old place is imported.
    differences: ["differing variable MCP_MEMORY_PATH: default .data/vectors -> none"]
