//! A tool call over MCP: progress, the person's answers, and the result's form.

use std::time::Duration;

use rmcp::{ErrorData, model::*};
use serde_json::Value;
use tokio::sync::watch;

use super::{Context, Server, forms, from_wire, tasks};
use crate::{
    opencode::shaping::literal,
    spec::{self, Effect},
    tools::{Person, Reply, dispatch},
};

/// Progress is repeated this often, since some clients reset their time-out on it.
const HEARTBEAT: Duration = Duration::from_secs(5);

impl Server {
    pub(super) fn describe(&self, tool: &spec::Tool) -> Tool {
        let surface = &self.app.surface;
        let mut annotations: ToolAnnotations = from_wire(literal(tool.annotations));
        if tool.effect == Effect::Inherited && surface.is_read_only {
            annotations = annotations.read_only(true).destructive(false);
        }
        Tool::new(tool.name, tool.description, from_wire::<JsonObject>(surface.schema(tool)))
            .with_annotations(annotations)
    }

    pub(super) async fn run_tool(
        &self,
        request: CallToolRequestParams,
        context: &Context,
    ) -> Result<CallToolResponse, ErrorData> {
        let is_stateless = context
            .protocol_version()
            .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
        let mut call = self.call();
        call.takes_tasks = is_stateless
            && context.client_capabilities().is_some_and(|declared| declared.supports_tasks());
        call.person = match &request.input_responses {
            Some(results) => Person::Answered(forms::responses(results)),
            None if forms::are_shown(context) => Person::Reachable,
            None => Person::OutOfReach,
        };
        let args = request.arguments.map_or(Value::Null, Value::Object);
        let progress = report_progress(call.progress.subscribe(), context);
        tokio::pin!(progress);
        loop {
            let reply = tokio::select! {
                reply = dispatch(&call, &request.name, args.clone()) => reply.unwrap_or_else(Reply::from),
                never = &mut progress => match never {},
            };
            match reply {
                Reply::Task(job) => {
                    return Ok(CallToolResponse::Task(CreateTaskResult::new(tasks::summary(&job))));
                }
                Reply::Ask(inputs) if is_stateless => {
                    return Ok(
                        InputRequiredResult::from_input_requests(forms::requests(&inputs)).into()
                    );
                }
                Reply::Ask(inputs) => {
                    call.person = Person::Answered(forms::ask(&context.peer, &inputs).await)
                }
                finished => return Ok(self.result(finished).await.into()),
            }
        }
    }

    pub(super) async fn result(&self, reply: Reply) -> CallToolResult {
        match self.app.capped(reply).await {
            Reply::Json(value) => CallToolResult::structured(value),
            Reply::Failure(value) => CallToolResult::structured_error(value),
            Reply::Text(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Reply::Task(_) | Reply::Ask(_) => unreachable!("not a finished call"),
        }
    }
}

async fn report_progress(
    mut doing: watch::Receiver<String>,
    context: &Context,
) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else {
        return std::future::pending().await;
    };
    let (mut count, mut told) = (0.0, String::new());
    loop {
        _ = tokio::time::timeout(HEARTBEAT, doing.wait_for(|now| *now != told)).await.map(drop);
        told.clone_from(&doing.borrow());
        count += 1.0;
        let message = if told.is_empty() { "working" } else { &told };
        _ = context
            .peer
            .notify_progress(
                ProgressNotificationParam::new(token.clone(), count).with_message(message),
            )
            .await;
    }
}
