# yaml-language-server: $schema=generated/params.schema.json
directory:
  directory: { type: string, description: Project path or workspace name. }

id:
  id: { type: string, required: true, session: true }

sessionId:
  sessionId: { type: string, required: true, session: true }

session_id:
  session_id: { type: string, required: true, session: true, aliases: [sessionId] }

jobId:
  jobId: { type: string, required: true }

model:
  providerID: { type: string }
  modelID: { type: string, description: "An id, or provider/model." }
  variant: { type: string, description: "Such as high." }
  agent: { type: string, description: "Such as build or plan." }

format:
  format:
    type: object
    shorthand: type
    description: "For a JSON answer (OpenCode 1.x)."
    properties:
      type: { type: string, required: true, enum: [text, json_schema] }
      schema: { type: object }
      retryCount: { type: integer, minimum: 0, unlisted: true }

system:
  system: { type: string, description: "More system instructions. On OpenCode 2.x they stay for the session." }

wait:
  timeoutSeconds:
    type: number
    minimum: 0
    maximum: 3600
    default: 45
    aliases: [timeout_sec]
    description: How long to wait; the work goes on afterwards.

terms:
  verifyCmd: { type: string, description: Shell command that must pass; the worker gets its failures. }
  verifyTimeoutSeconds: { type: integer, minimum: 1, maximum: 86400, description: Default 1800. }
  protectedPaths: { type: array, items: { type: string }, default: [], description: Paths or globs it may not change. }
  network: { type: boolean, description: "Open the network and web tools, as for installs or research." }
  apply: { type: boolean, description: "false holds the work for opencode_apply." }

policy:
  retriesPerModel: { type: integer, minimum: 1, maximum: 100, unlisted: true, description: Overrides the models file. }
  maxHealRetries: { type: integer, minimum: 0, maximum: 20, unlisted: true, description: Overrides the models file. }
  timeoutMs: { type: integer, minimum: 1, unlisted: true, description: Overrides the models file. }
  idleTimeoutMs: { type: integer, minimum: 1, unlisted: true, description: Overrides the models file. }
  adaptiveExtensionMs: { type: integer, minimum: 0, unlisted: true, description: Overrides the models file. }
  maxAdaptiveExtensions: { type: integer, minimum: 0, unlisted: true, description: Overrides the models file. }
  useMemory: { type: boolean, default: true, unlisted: true, description: "Tell the worker the project's related notes." }
  unattended: { type: boolean, unlisted: true, description: Refuse the worker's permission requests rather than wait for an answer. }

page:
  limit: { type: integer, minimum: 1, maximum: 200, default: 30 }
  cursor: { type: string, description: The nextCursor of the page before. }

turns:
  messageID: { type: string, description: "A prompt, for the changes of its turn alone." }
  from: { type: string, description: The same as messageID. }
  to: { type: string, description: "A later prompt, whose turn ends the range (OpenCode 2.x)." }
