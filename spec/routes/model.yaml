# yaml-language-server: $schema=../generated/routes.schema.json
# Only models whose provider is signed in.
model.list:
  holds_secrets: true
  cache: { seconds: 900, cleared_by: [server.instance.disposed, global.disposed, model.updated, provider.updated] }
  v1:
    call: GET /config/providers
    result:
      $concat:
        - { $each: .providers, $to: { $each: .models, $to: { $shape: model } } }
  v2:
    call: GET /api/model
    result: { $each: .data, $where: .enabled, $to: { $shape: model } }

# Null where the host picks a model only when a turn starts.
model.default:
  cache: { seconds: 900, cleared_by: [server.instance.disposed, global.disposed, model.updated, config.updated] }
  v1:
    call: GET /config
    result: .model
  v2:
    call: GET /api/model/default
    result: { $if: .data, $then: { $join: [[.data.providerID, .data.id], /] } }

# Both hosts put the default agent first.
agent.list:
  cache: { seconds: 300, cleared_by: [server.instance.disposed, global.disposed, agent.updated] }
  v1:
    call: GET /agent
    result:
      $each: .
      $to:
        name: .name
        description: .description
        mode: .mode
        hidden: .hidden
        rules: { $each: .permission, $to: { $shape: rule } }
  v2:
    call: GET /api/agent
    result:
      $each: .data
      $to:
        name: .id
        description: .description
        mode: .mode
        hidden: .hidden
        rules: { $each: .permissions, $to: { $shape: rule } }

# Returns once the directory's plugins have loaded.
model.loaded:
  cache: { seconds: 60, cleared_by: [location.shutdown] }
  v1:
    call: GET /config/providers
  v2:
    call: GET /api/model

# A model named in part. Without any part it is the default one.
model.find:
  params: { providerID: string?, modelID: string? }
  both:
    uses:
      models: { route: model.list }
      default: { route: model.default, when: { $not: { $any: [$providerID, $modelID] } } }
    result:
      $item:
        - &fitting
          $each: $models
          $where:
            $all:
              - $eq: [.providerID, { $first: [$providerID, .providerID] }]
              - $contains: [[.id, { $join: [[.providerID, .id], /] }], { $first: [$modelID, $default, .id] }]
          $to: { providerID: .providerID, id: .id }
        - 0
    fails:
      - when: { $not: { $eq: [{ $count: *fitting }, 1] } }
        code: model_unavailable
        message: "`providerID` and `modelID` must name exactly one of the models that opencode_config_providers lists."
