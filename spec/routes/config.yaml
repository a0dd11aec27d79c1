# yaml-language-server: $schema=../generated/routes.schema.json
# In clear text. Whatever passes it on must mask it.
config.read:
  holds_secrets: true
  v1:
    call: GET /config
    result: .
  v2:
    call: GET /api/config
    result:
      $merge:
        - { $each: ., $to: .info }
        - permissions: { $if: &every_rule { $concat: [{ $each: ., $to: .info.permissions }] }, $then: *every_rule }

# `PATCH /config` of 1.x writes a `config.json` that it never reads, and 2.x has no such route.
config.write_project:
  params: { changes: object, dryRun: boolean }
  both:
    no_route: { local: edit_config }

# That same route does check a config. Call it only in a scratch folder.
config.check:
  params: { config: object }
  holds_secrets: true
  v1:
    call: PATCH /config
    body: $config
  v2:
    no_route: { unavailable: OpenCode 2.x skips invalid settings when it loads them. }

config.write_global:
  params: { changes: object }
  holds_secrets: true
  clears_cache: true
  v1:
    call: PATCH /global/config
    body: $changes
  v2:
    no_route: { unavailable: "OpenCode 2.x cannot change the global config, only that of a project." }

# A failure's text can quote the server's command line or URL.
mcp.status:
  v1:
    uses:
      config: { route: config.read }
    call: GET /mcp
    result: { $each: ., $to: { name: $key, status: .status, error: { $redact: .error } } }
  v2:
    uses:
      loaded: { route: model.loaded }
      config: { route: config.read }
    call: GET /api/mcp
    result: { $each: .data, $to: { name: .name, status: .status.status, error: { $redact: .status.error } } }

# Each dialect ignores the other's word for a server that is switched off.
mcp.put:
  params: { name: string, config: object }
  holds_secrets: true
  pins_directory: true
  clears_cache: true
  v1:
    call: POST /mcp
    body:
      name: $name
      config: { $merge: [$config, { enabled: { $if: $config.disabled, $then: false } }] }
  v2:
    call: PUT /api/experimental/mcp/{name}
    body:
      config: { $merge: [$config, { disabled: { $if: { $eq: [$config.enabled, false] }, $then: true } }] }

mcp.add:
  params: { name: string, config: object }
  both:
    uses:
      added: { route: mcp.put }
      servers: { route: mcp.status }
    result: { $item: [{ $each: $servers, $where: { $eq: [.name, $name] } }, 0] }

# 2.x lists nothing for a directory that is still loading; only its list of models waits for that.
command.list:
  v1:
    call: GET /command
    result: { $each: ., $to: &described { name: .name, description: .description } }
  v2:
    uses: &loaded
      loaded: { route: model.loaded }
    call: GET /api/command
    result: { $each: .data, $to: *described }

skill.list:
  v1:
    call: GET /skill
    result: { $each: ., $to: { name: .name, description: .description, path: .location } }
  v2:
    uses: *loaded
    call: GET /api/skill
    result: { $each: .data, $to: { name: .id, description: .description, path: .path } }

reference.list:
  v1:
    call: GET /api/reference
    result: &references
      $each: .data
      $to: { name: .name, description: .description, path: .path, repository: { $mask: .source.repository } }
  v2:
    uses: *loaded
    call: GET /api/reference
    result: *references

tool.ids:
  v1:
    call: GET /experimental/tool/ids
    result: .
  v2: &no_tools
    no_route: { unavailable: OpenCode 2.x does not list the tools of its models., instead: opencode_mcp_status }

tool.list:
  params: { provider: string, model: string }
  v1:
    call: GET /experimental/tool
    query: { provider: $provider, model: $model }
    result: { $each: ., $to: { id: .id, description: .description, parameters: .parameters } }
  v2: *no_tools

lsp.status:
  v1:
    call: GET /lsp
    result: { $each: ., $to: { id: .id, name: .name, root: .root, status: .status } }
  v2:
    no_route: { unavailable: OpenCode 2.x does not report on language servers., instead: opencode_config_get }

formatter.status:
  v1:
    call: GET /formatter
    result:
      data: { $each: ., $to: { name: .name, extensions: .extensions, enabled: .enabled } }
  v2:
    no_route: { route: formatter.configured }

formatter.configured:
  both:
    uses:
      config: { route: config.read }
    result:
      data: { $each: $config.formatter, $to: { name: $key, extensions: .extensions, enabled: { $not: .disabled } } }
      note:
        $if: { $not: { $eq: [$config.formatter, false] } }
        $then: Only those in the config; this OpenCode does not report its built-in formatters.
