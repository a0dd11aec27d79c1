//! The one way into a tool, for every transport and for the command line.

mod arguments;
mod call;
pub mod caps;
mod surface;

use std::sync::Arc;

pub use call::{Call, Person, Reply, Running};
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use surface::{Surface, find};

use crate::{
    error::{Code, Result},
    opencode::{
        route::{Compute, Route},
        shaping::text,
    },
    spec::Tool,
};

pub fn dispatch<'a>(call: &'a Call, name: &'a str, args: Value) -> Running<'a> {
    Box::pin(async move { run(call, call.app.surface.callable(name)?, args).await })
}

/// As `dispatch`, for what is not a tool call: it obeys the user's restrictions, but not the profile.
pub async fn run_allowed(call: &Call, name: &str, args: Value) -> Result<Reply> {
    run(call, call.app.surface.allows(name)?, args).await
}

/// As `dispatch`, for a caller that has applied the restrictions itself.
pub async fn run(call: &Call, tool: &'static Tool, args: Value) -> Result<Reply> {
    let args =
        arguments::prepare(tool.params, args, &|param| call.app.surface.default_for(tool, param))?;
    tracing::debug!("calling {}", tool.name);
    (tool.run)(call, args).await
}

/// Runs a hand-written handler on arguments that have passed its spec.
pub fn typed<'a, A: DeserializeOwned>(
    call: &'a Call,
    args: Value,
    handler: fn(&'a Call, A) -> Running<'a>,
) -> Running<'a> {
    match serde_json::from_value(args) {
        Ok(args) => handler(call, args),
        Err(error) => Box::pin(std::future::ready(Err(Code::InvalidArgument.error(error)))),
    }
}

/// The whole handler of a tool whose spec names a route.
pub struct RouteTool {
    pub route: &'static Route,
    /// The parameter that holds a session's id.
    pub session: Option<&'static str>,
    pub args: Compute,
    pub result: Compute,
    pub is_text: bool,
}

impl RouteTool {
    pub fn run<'a>(&'static self, call: &'a Call, args: Value) -> Running<'a> {
        Box::pin(async move {
            let site = call
                .site(args["directory"].as_str(), self.session.and_then(|name| args[name].as_str()))
                .await?;
            let answer: Arc<Value> = site.run(self.route, (self.args)(&args, &Value::Null)).await?;
            let result = (self.result)(&args, &answer);
            Ok(if self.is_text { Reply::Text(text(&result)) } else { Reply::Json(result) })
        })
    }
}
