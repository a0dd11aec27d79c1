# yaml-language-server: $schema=../generated/routes.schema.json
provider.list:
  cache: &until_changed
    seconds: 900
    cleared_by: [server.instance.disposed, global.disposed, provider.updated, integration.updated]
  v1:
    call: GET /config/providers
    result: { $each: .providers, $to: { id: .id, name: .name } }
  v2:
    call: GET /api/provider
    result: { $each: .data, $where: { $not: { $eq: [.activation, disabled] } }, $to: { id: .id, name: .name } }

provider.overview:
  both:
    uses:
      models: { route: model.list }
      providers: { route: provider.list }
      default: { route: model.default }
    result:
      default: $default
      providers:
        $each: $providers
        $as: provider
        $to:
          id: .id
          name: .name
          models: { $each: $models, $where: { $eq: [.providerID, $provider.id] }, $to: .id }

provider.models:
  params: { providerId: string }
  both:
    uses:
      models: { route: model.list }
    result: &its_models { $each: $models, $where: { $eq: [.providerID, $providerId] } }
    fails:
      - when: { $not: *its_models }
        code: model_unavailable
        message: No provider of that id is signed in; opencode_provider_list names those that are.

integration.list:
  cache: *until_changed
  v1:
    call: GET /provider
    result:
      $concat:
        - $each: [.]
          $as: answer
          $to: { $each: .all, $to: { id: .id, name: .name, signedIn: { $contains: [$answer.connected, .id] } } }
  v2:
    uses:
      providers: { route: provider.list }
    call: GET /api/integration
    result:
      $each: .data
      $to:
        id: .id
        name: .name
        signedIn: { $any: [.connections, { $contains: [{ $each: $providers, $to: .id }, .id] }] }

# Providers that offer more than a key.
provider.auth_methods:
  v1:
    call: GET /provider/auth
    result:
      $each: .
      $to:
        providerId: $key
        methods:
          $each: .
          $to:
            method: $key
            methodId: null
            type: { $if: { $eq: [.type, api] }, $then: key, $else: .type }
            label: .label
            inputs: { $each: .prompts, $to: { key: .key, label: .message, options: { $each: .options, $to: .value } } }
  v2:
    uses:
      loaded: { route: model.loaded }
    call: GET /api/integration
    result:
      $each: .data
      $where: { $each: .methods, $where: { $not: { $contains: [[key, env], .type] } } }
      $to:
        providerId: .id
        methods:
          $each: { $each: .methods, $where: { $not: { $eq: [.type, env] } } }
          $to:
            method: $key
            methodId: .id
            type: .type
            label: .label
            inputs: { $each: .form, $to: { key: .key, label: .title, options: { $each: .options, $to: .value } } }

provider.set_key:
  params: { providerId: string, apiKey: string, type: string }
  holds_secrets: true
  clears_cache: true
  v1:
    call: PUT /auth/{providerId}
    body: { type: api, key: $apiKey }
    unneeded: &one_type { type: Both of its values mean a key. }
  v2:
    uses:
      loaded: { route: model.loaded }
    call: POST /api/integration/{providerId}/connect/key
    body: { key: $apiKey }
    unneeded: *one_type

# The host holds the attempt in memory until the callback.
provider.authorize:
  params: { providerId: string, method: integer, methodId: string?, inputs: object? }
  holds_secrets: true
  pins_directory: true
  v1:
    call: POST /provider/{providerId}/oauth/authorize
    body: { method: $method, inputs: $inputs }
    if_refused: &no_method { code: invalid_argument, next: Choose an oauth method from opencode_provider_auth_methods. }
    fails:
      - { when: { $not: .url }, code: invalid_argument, message: That method is not an oauth one. }
    result: { url: .url, mode: .method, instructions: .instructions, callbackData: { method: $method, attemptId: null } }
    refuses:
      methodId: OpenCode 1.x numbers its methods; give `method`.
  v2:
    uses:
      offered: { route: provider.auth_methods, when: { $not: $methodId } }
    call: POST /api/integration/{providerId}/connect/oauth
    body:
      methodID:
        $first:
          - $methodId
          - $item:
              - { $each: $offered, $where: { $eq: [.providerId, $providerId] }, $to: { $item: [{ $item: [.methods, $method] }, methodId] } }
              - 0
      answer: $inputs
    if_refused: *no_method
    result:
      url: .data.url
      mode: .data.mode
      instructions: .data.instructions
      callbackData: { method: null, attemptId: .data.attemptID }

provider.callback:
  params: { providerId: string, method: integer?, attemptId: string?, authorizationCode: string? }
  holds_secrets: true
  clears_cache: true
  v1:
    call: POST /provider/{providerId}/oauth/callback
    body: { method: { $first: [$method, 0] }, code: $authorizationCode }
    result: { status: complete }
    unneeded: { attemptId: It keeps one attempt per provider. }
  v2:
    uses:
      completed: { route: provider.complete, when: $authorizationCode }
    call: GET /api/integration/{providerId}/connect/oauth/{attemptId}
    if_refused: { next: Pass the `callbackData` that opencode_provider_oauth_authorize returned. }
    fails:
      - when: { $contains: [[failed, expired], .data.status] }
        code: provider_auth
        message: { $join: [[The sign-in ended as, .data.status, .data.message], " "] }
    result: { status: .data.status }
    unneeded: { method: The attempt knows its method. }

provider.complete:
  params: { providerId: string, attemptId: string, authorizationCode: string }
  v1:
    no_route: { unavailable: OpenCode 1.x takes the code with the callback. }
  v2:
    call: POST /api/integration/{providerId}/connect/oauth/{attemptId}/complete
    body: { code: $authorizationCode }
