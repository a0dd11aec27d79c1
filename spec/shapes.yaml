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

# 1.x files a compaction, and the prompts that it writes itself, under `user` and `assistant`.
message:
  v1:
    id: .info.id
    role:
      $if: { $any: [{ $eq: [.info.summary, true] }, { $each: .parts, $where: { $eq: [.type, compaction] }, $to: .id }] }
      $then: compaction
      $else:
        $if: { $all: [.parts, { $not: { $each: .parts, $where: { $not: .synthetic }, $to: .id } }] }
        $then: synthetic
        $else: .info.role
    parentId: .info.parentID
    agent: .info.agent
    model: { $if: .info.modelID, $then: { $join: [[.info.providerID, .info.modelID], /] } }
    created: .info.time.created
    completed: .info.time.completed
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
    target: { $first: [.state.input.filePath, .state.input.command, .state.input.pattern, .state.input.url] }
    error: { $if: { $eq: [.tool, invalid] }, $then: .state.input.error, $else: .state.error }
    background: { $if: .state.metadata.background, $then: true }
    refused:
      $if:
        $any:
          - $contains: [.state.error, The user rejected permission]
          - $contains: [.state.error, The user dismissed this question]
          - $contains: [.state.error, The user has specified a rule]
      $then: true
  v2:
    name: .name
    status: .state.status
    target: { $first: [.state.input.path, .state.input.command, .state.input.pattern, .state.input.url] }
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
      $then: true

failure:
  v1: { type: .name, message: { $redact: { $first: [.data.message, .name] } }, status: .data.statusCode }
  v2: { type: .type, message: { $redact: .message }, status: .status }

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
