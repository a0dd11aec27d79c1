//! Applies the user's restrictions to a call, checks its arguments, and runs it.

use serde_json::Value;

use super::{Call, Reply, Running, arguments, generated};
use crate::{error::Result, spec::Tool};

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
    generated::start(tool, call, args).await
}
