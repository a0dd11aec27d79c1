//! The dispatch that is generated from `spec/`, and the two ways in which it runs a tool.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Call, Reply, Running};
use crate::{
    error::Code,
    opencode::{
        route::{Compute, Route},
        shaping::{self, text},
    },
    spec::{Tool, args, routes},
};

ocmcp_macros::dispatch!("../../../spec");

/// Runs a hand-written handler on arguments that have passed its spec.
fn typed<'a, A: DeserializeOwned>(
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
struct RouteTool {
    route: &'static Route,
    /// The parameter that holds a session's id.
    session: Option<&'static str>,
    args: Compute,
    result: Compute,
    is_text: bool,
}

impl RouteTool {
    fn run<'a>(&'static self, call: &'a Call, args: Value) -> Running<'a> {
        Box::pin(async move {
            let directory = args["directory"].as_str();
            // These depend on the user's own set-up, of which the host of guarded sessions has only part.
            let is_plain =
                [&routes::MESSAGE_SHELL, &routes::SESSION_SUMMARIZE, &routes::SESSION_SHARE]
                    .iter()
                    .any(|route| route.name == self.route.name);
            let site = match self.session.and_then(|name| args[name].as_str()) {
                Some(session) if !is_plain => call.site_of_session(directory, session).await?,
                session => call.site(directory, session).await?,
            };
            let is_copy = async || {
                Ok::<_, crate::error::Error>(call.app.engine().await?.is_copy(site.directory()))
            };
            if self.route.name == routes::MESSAGE_SHELL.name && is_copy().await? {
                return Err(Code::GuardRefused
                    .error("That session worked in a copy of the project, which now serves other tasks.")
                    .next("Run the command in a session of the project itself."));
            }
            let answer: Arc<Value> = site.run(self.route, (self.args)(&args, &Value::Null)).await?;
            let result = (self.result)(&args, &answer);
            Ok(if self.is_text { Reply::Text(text(&result)) } else { Reply::Json(result) })
        })
    }
}
