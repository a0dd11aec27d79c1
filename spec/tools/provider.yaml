# yaml-language-server: $schema=../generated/tools.schema.json
opencode_provider_list:
  description: The providers that are signed in, and how many models each has.
  effect: read
  with: [directory]
  route: provider.overview
  result: { data: { $each: .providers, $to: { id: .id, name: .name, models: { $count: .models } } } }

opencode_config_providers:
  description: The id of every usable model, by provider, and the default model.
  effect: read
  with: [directory]
  route: provider.overview

opencode_provider_models:
  description: One provider's models, with price per million tokens, context size and variants.
  effect: read
  with: [directory]
  params:
    providerId: &providerId { type: string, required: true, aliases: [providerID] }
    limit: { type: integer, minimum: 0, default: 30, description: 0 gives all. }
  route: provider.models
  result:
    data: { $if: { $eq: [$limit, 0] }, $then: ., $else: { $take: [., $limit] } }
    total: { $count: . }

opencode_provider_test:
  description: Check that a provider answers, by one short prompt in a session that is then deleted.
  effect: write
  open_world: true
  with: [directory, format, wait]
  params:
    providerId: *providerId
    modelID: { type: string, description: "If omitted, the default model if it is this provider's, else its cheapest." }
    variant: { type: string }
  handler: true
  relies_on: [turn.prompt]

opencode_integration_list:
  description: Every provider and service that OpenCode can sign in to, and whether it has.
  effect: read
  with: [directory]
  route: integration.list

opencode_provider_auth_methods:
  description: The sign-in methods of providers that offer more than an API key.
  effect: read
  with: [directory]
  route: provider.auth_methods

opencode_auth_set:
  description: Store a provider's API key in OpenCode. On OpenCode 1.x, a project in use sees it after opencode_instance_dispose.
  effect: destructive
  with: [directory]
  params:
    providerId: *providerId
    type: { type: string, enum: [api, key], default: api, description: Both mean an API key. }
    key: { type: string, required: true }
  route: provider.set_key
  args: { apiKey: $key }

opencode_provider_oauth_authorize:
  description: Start an OAuth sign-in. Show the user the url, then pass callbackData to opencode_provider_oauth_callback.
  effect: write
  open_world: true
  with: [directory]
  params:
    providerId: *providerId
    integrationId: { type: string, description: Where it differs from providerId. }
    method: { type: integer, minimum: 0, default: 0, description: Its number in opencode_provider_auth_methods. }
    methodId: { type: string, description: In place of method (OpenCode 2.x). }
    inputs: { type: object, aliases: [values], description: "The method's inputs, by key." }
  route: provider.authorize
  args: { providerId: { $first: [$integrationId, $providerId] } }
  result:
    data: { $merge: [., { callbackData: { integrationId: $integrationId } }] }

opencode_provider_oauth_callback:
  description: Finish an OAuth sign-in. Status `pending` means that the user has not approved it yet.
  effect: destructive
  open_world: true
  with: [directory]
  params:
    providerId: *providerId
    callbackData:
      type: object
      description: "As opencode_provider_oauth_authorize returned it, with the user's code if its mode was code."
      properties:
        code: { type: string }
        method: { type: integer, minimum: 0 }
        attemptId: { type: string, aliases: [attemptID] }
        integrationId: { type: string, aliases: [integrationID] }
  route: provider.callback
  args:
    providerId: { $first: [$callbackData.integrationId, $providerId] }
    method: $callbackData.method
    attemptId: $callbackData.attemptId
    authorizationCode: $callbackData.code
