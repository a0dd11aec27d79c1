# yaml-language-server: $schema=../generated/tools.schema.json
learn_context:
  description: Save a lasting fact, decision or preference to project memory. Returns its id and close notes.
  effect: write
  idempotent: true
  feature: memory
  with: [directory]
  params:
    information: { type: string, required: true, aliases: [text, content] }
    category: { type: string, description: "One word, such as architecture." }
    scope: { type: string, enum: [project, global] }
    replaces: { type: string, description: An outdated note's id. }
  handler: true

forget_context:
  description: Delete a note from memory.
  effect: destructive
  idempotent: true
  feature: memory
  with: [directory]
  params:
    id: { type: string, required: true }
  handler: true

search_memory:
  description: Search notes and indexed code by meaning, keyword or identifier. Returns short passages.
  effect: read
  feature: memory
  with: [directory]
  params:
    query: { type: string, required: true }
    category: { type: string, description: "A note's, or code." }
    limit: { type: number, minimum: 1, default: 5 }
    within: { type: string, enum: [all, notes, code], default: all, unlisted: true }
  handler: true

index_codebase:
  description: Index the project's code for search_memory; it then stays fresh. If status is running, call again.
  effect: write
  idempotent: true
  feature: memory
  with: [directory]
  params:
    path: { type: string, unlisted: true, description: "A folder in the project to index, absolute or from `directory`." }
    timeoutSeconds: { type: number, minimum: 0, maximum: 3600, default: 20, unlisted: true, description: How long to wait; the work goes on afterwards. }
  handler: true

refine_prompt:
  description: Add the related notes, code and library docs to a request before working on it.
  effect: read
  open_world: true
  feature: memory
  with: [directory]
  params:
    prompt: { type: string, required: true }
    categoryFilter: { type: string, aliases: [category] }
    maxTokens: { type: integer, minimum: 100, maximum: 100000, default: 2000, unlisted: true, description: The budget for memory and documentation together. }
  handler: true

configure_context7:
  description: Turn library documentation from Context7 on or off for refine_prompt, until this server exits.
  effect: write
  idempotent: true
  feature: memory
  params:
    enable: { type: boolean, required: true }
    apiKey: { type: string, description: Empty removes the key. }
    useHybrid: { type: boolean, description: Ask Context7 only when local confidence is low. }
    threshold: { type: number, minimum: 0, maximum: 1, description: The confidence from which memory is enough. }
    directory: { type: string, unlisted: true, description: "Has no effect: the choice holds for every project." }
  handler: true
