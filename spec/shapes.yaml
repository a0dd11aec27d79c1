# yaml-language-server: $schema=generated/shapes.schema.json
session:
  v1:
    id: .id
    title: .title
    directory: .directory
    parentId: .parentID
    agent: .agent
    model: { $shape: model_choice, $of: .model }
    created: .time.created
    updated: .time.updated
    cost: .cost
    tokens: { $shape: tokens, $of: .tokens }
  v2:
    id: .id
    title: .title
    directory: .location.directory
    parentId: .parentID
    agent: .agent
    model: { $shape: model_choice, $of: .model }
    created: .time.created
    updated: .time.updated
    cost: .cost
    tokens: { $shape: tokens, $of: .tokens }

model_choice:
  v1: &model_choice
    providerID: .providerID
    id: .id
    variant: { $if: { $not: { $eq: [.variant, default] } }, $then: .variant }
  v2: *model_choice

tokens:
  v1: &tokens { input: .input, output: .output, reasoning: .reasoning }
  v2: *tokens

message:
  v1:
    id: .info.id
    role: { $role_v1: . }
    parentId: .info.parentID
    agent: .info.agent
    model: { $if: .info.modelID, $then: { $join: [[.info.providerID, .info.modelID], /] } }
    created: .info.time.created
    completed: .info.time.completed
    compacting: { $if: { $all: [{ $eq: [.info.summary, true] }, { $not: .info.time.completed }] }, $then: true }
    finish: .info.finish
    outcome: null
    error: { $shape: failure, $of: .info.error }
    text:
      $join:
        - { $each: .parts, $where: { $all: [{ $eq: [.type, text] }, { $not: .synthetic }] }, $to: .text }
        - "\n"
    structured: .info.structured
    tools: { $each: .parts, $where: { $eq: [.type, tool] }, $to: { $shape: tool_use } }
    cost: .info.cost
    tokens: { $shape: tokens, $of: .info.tokens }
  v2:
    id: .id
    role: .type
    parentId: null
    agent: .agent
    model: { $if: .model, $then: { $join: [[.model.providerID, .model.id], /] } }
    created: .time.created
    completed: .time.completed
    compacting: { $if: { $all: [{ $eq: [.type, compaction] }, { $eq: [.status, running] }] }, $then: true }
    finish: .finish
    outcome: .outcome
    error: { $shape: failure, $of: .error }
    text:
      $first:
        - .text
        - .summary
        - .output.output
        - $join: [{ $each: .content, $where: { $eq: [.type, text] }, $to: .text }, "\n"]
    structured: null
    tools: { $each: .content, $where: { $eq: [.type, tool] }, $to: { $shape: tool_use } }
    cost: .cost
    tokens: { $shape: tokens, $of: .tokens }

# 1.x records a call of a tool that is not offered as a successful call of `invalid`.
tool_use:
  v1:
    name: { $if: { $eq: [.tool, invalid] }, $then: .state.input.tool, $else: .tool }
    status: { $if: { $eq: [.tool, invalid] }, $then: error, $else: .state.status }
    openId: { $if: { $contains: [[pending, running], .state.status] }, $then: .id }
    target:
      $first:
        - .state.input.filePath
        - .state.input.command
        - .state.input.pattern
        - .state.input.url
        - { $if: .state.input.patchText, $then: { $join: [{ $files_of_call: [.tool, .state.input] }, ", "] } }
    files: { $files_of_call: [.tool, .state.input] }
    error: { $if: { $eq: [.tool, invalid] }, $then: .state.input.error, $else: .state.error }
    background: { $if: .state.metadata.background, $then: true }
    refused:
      $if:
        $any:
          - $contains: [.state.error, The user rejected permission]
          - $contains: [.state.error, The user dismissed this question]
          - $contains: [.state.error, The user has specified a rule]
          - $is_our_refusal: .state.error
          - $is_our_refusal: .state.metadata.answers.0.0
      $then: true
  v2:
    name: .name
    status: .state.status
    openId: { $if: { $contains: [[streaming, running], .state.status] }, $then: .id }
    target:
      $first:
        - .state.input.path
        - .state.input.command
        - .state.input.pattern
        - .state.input.url
        - { $if: .state.input.patchText, $then: { $join: [{ $files_of_call: [.name, .state.input] }, ", "] } }
    files: { $files_of_call: [.name, .state.input] }
    error: .state.error.message
    background: { $if: { $all: [{ $eq: [.state.status, completed] }, { $eq: [.state.metadata.status, running] }] }, $then: true }
    refused:
      $if:
        $any:
          - $contains: [.state.error.type, permission]
          - $contains: [.state.error.message, outside the Plan directory]
          - $contains: [.state.error.message, The user declined]
          - $contains: [.state.error.message, The user dismissed]
          - $contains: [.state.error.message, Subagent cancelled]
          - $is_our_refusal: .state.error.message
      $then: true

failure:
  v1:
    type: .name
    message: { $redact: { $first: [.data.message, .name] } }
    status: .data.statusCode
    details: { $redact: { $error_details: .data.responseBody } }
    retryAfter: { $if: .data.responseHeaders.retry-after, $then: { $join: [[.data.responseHeaders.retry-after, s], ""] } }
  v2:
    type: .type
    message: { $redact: .message }
    status: .status
    details: { $redact: { $error_details: .response.body } }
    retryAfter: { $if: .retryAfterMs, $then: { $join: [[.retryAfterMs, ms], ""] } }

rule:
  v1: { permission: .permission, pattern: .pattern, action: .action }
  v2: { permission: .action, pattern: .resource, action: .effect }

host_rule:
  request: true
  v1: { permission: .permission, pattern: .pattern, action: .action }
  v2: { action: .permission, resource: .pattern, effect: .action }

permission:
  v1: { id: .id, kind: permission, sessionId: .sessionID, permission: .permission, patterns: .patterns, always: .always }
  v2: { id: .id, kind: permission, sessionId: .sessionID, permission: .action, patterns: .resources, always: .save }

question:
  v1:
    id: .id
    kind: question
    sessionId: .sessionID
    questions:
      $each: .questions
      $to:
        key: { $join: [[q, $key], ""] }
        type: { $if: .multiple, $then: multiselect, $else: string }
        question: .question
        options: { $each: .options, $to: { label: .label, value: .label, description: .description } }
  v2:
    id: .id
    kind: question
    sessionId: .sessionID
    questions:
      $each: .fields
      $to:
        key: .key
        type: .type
        question: { $first: [.description, .title, .key] }
        options: { $each: .options, $to: { label: .label, value: .value, description: .description } }

model:
  v1:
    providerID: .providerID
    id: .id
    name: .name
    cost: { input: .cost.input, output: .cost.output }
    context: .limit.context
    tools: .capabilities.toolcall
    variants: { $each: .variants, $to: $key }
  v2:
    providerID: .providerID
    id: .id
    name: .name
    cost: { input: .cost.0.input, output: .cost.0.output }
    context: .limit.context
    tools: .capabilities.tools
    variants: { $each: .variants, $to: .id }

change:
  v1: { file: .file, status: .status, additions: .additions, deletions: .deletions, patch: .patch, cut: null }
  v2: { file: .file, status: .status, additions: .additions, deletions: .deletions, patch: .patch, cut: .more }
