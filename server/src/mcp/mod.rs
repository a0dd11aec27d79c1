//! The Model Context Protocol on top of the tools, for both protocol eras.

mod envelope;
mod forms;
mod incoming;
mod lines;
mod prompts;
pub mod remote;
mod resources;
pub mod stdio;
mod tasks;
mod tools;
mod wire;

use std::sync::Arc;

use rmcp::{ErrorData, RoleServer, ServerHandler, model::*, service::RequestContext};
use serde_json::json;
use wire::from_wire;

use crate::{
    app::App,
    error::{Code, Error},
    routing::Client,
    tools::Call,
};

/// The lists are fixed at start-up.
const LISTS_HOLD_MS: u64 = 3_600_000;

type Context = RequestContext<RoleServer>;
type Page = Option<PaginatedRequestParams>;

/// Serves one client.
pub struct Server {
    app: Arc<App>,
    client: Arc<Client>,
}

impl Server {
    fn call(&self) -> Call {
        Call::new(&self.app, &self.client)
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_prompts()
            .enable_resources()
            .enable_completions()
            .enable_tasks();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("ocmcp", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.app.surface.instructions())
    }

    async fn list_tools(&self, _: Page, _: Context) -> Result<ListToolsResult, ErrorData> {
        let tools = self.app.surface.listed.iter().map(|tool| self.describe(tool)).collect();
        Ok(ListToolsResult::with_all_items(tools).with_ttl_ms(LISTS_HOLD_MS))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.app.surface.callable(name).ok().map(|tool| self.describe(tool))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse, ErrorData> {
        context
            .ct
            .run_until_cancelled(self.run_tool(request, &context))
            .await
            .unwrap_or_else(|| Err(ErrorData::internal_error("cancelled", None)))
    }

    async fn list_prompts(&self, _: Page, _: Context) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list()).with_ttl_ms(LISTS_HOLD_MS))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: Context,
    ) -> Result<GetPromptResponse, ErrorData> {
        let given = request.arguments.unwrap_or_default().into();
        let prompt = prompts::get(&self.app.surface, &request.name, &given);
        prompt.map(Into::into).map_err(protocol_error)
    }

    async fn list_resources(&self, _: Page, _: Context) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.resources(false)).with_ttl_ms(LISTS_HOLD_MS))
    }

    async fn list_resource_templates(
        &self,
        _: Page,
        _: Context,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(ListResourceTemplatesResult::with_all_items(self.resources(true))
            .with_ttl_ms(LISTS_HOLD_MS))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let with_uri = |error: Error| {
            let data = Some(json!({ "code": error.code, "uri": request.uri }));
            ErrorData { data, ..protocol_error(error) }
        };
        Ok(self.read(&request.uri).await.map_err(with_uri)?.into())
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        _: Context,
    ) -> Result<CompleteResult, ErrorData> {
        Ok(self.completions(request).await)
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: Context,
    ) -> Result<GetTaskResult, ErrorData> {
        self.task(&request.task_id, &context).await.map_err(protocol_error)
    }

    async fn update_task(&self, request: UpdateTaskParams, _: Context) -> Result<(), ErrorData> {
        self.answer_task(request).await.map_err(protocol_error)
    }

    async fn cancel_task(&self, request: CancelTaskParams, _: Context) -> Result<(), ErrorData> {
        self.stop_task(&request.task_id).await.map_err(protocol_error)
    }
}

/// Outside tool calls, the protocol has only its own errors.
fn protocol_error(error: Error) -> ErrorData {
    let (message, data) = (error.to_string(), Some(json!({ "code": error.code })));
    match error.code {
        Code::NotFound
        | Code::SessionNotFound
        | Code::CwdNotExists
        | Code::WorkspaceNotRegistered => ErrorData::resource_not_found(message, data),
        Code::InvalidArgument
        | Code::JobNotFound
        | Code::RequestNotPending
        | Code::Conflict
        | Code::ToolDisabled
        | Code::UnknownTool => ErrorData::invalid_params(message, data),
        _ => ErrorData::internal_error(message, data),
    }
}
