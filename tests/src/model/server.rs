//! The model's HTTP endpoint.

use std::net::SocketAddr;
use std::sync::LazyLock;

use axum::extract::{DefaultBodyLimit, Path};
use axum::http::HeaderMap;
use axum::response::Response;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde_json::Value;

use super::reply::{Ending, Reply};
use super::step::Action;
use super::{DEFAULT_REPLY, TITLE, response};
use crate::background::{RUNTIME, listen};
use crate::{Dialect, ModelRequest, Script};

static ADDRESS: LazyLock<SocketAddr> = LazyLock::new(|| {
    let (listener, address) = listen();
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    let router = Router::new()
        .route("/{dialect}/chat/completions", post(complete))
        .layer(DefaultBodyLimit::disable());
    RUNTIME.spawn(axum::serve(listener, router).into_future());
    address
});

/// Each dialect has its own URL, which tells the model how to name the tools.
pub(crate) fn base_url(dialect: Dialect) -> String {
    format!("http://{}/{dialect}", *ADDRESS)
}

async fn complete(
    Path(dialect): Path<Dialect>,
    headers: HeaderMap,
    Json(body): Json<Value>,
) -> Response {
    let session = headers.get("x-session-id").and_then(|value| value.to_str().ok());
    let request = ModelRequest::parse(session.unwrap_or_default(), body);
    let say = |text: &str| response::reply(dialect, &Reply::new(text, Ending::Finish("stop")));
    if request.asks_for_title() {
        return say(TITLE);
    }
    if let Some(template) = request.summary_template() {
        if let Some(script) = Script::find(&request) {
            tokio::time::sleep(script.summary_pause()).await;
        }
        return say(template);
    }
    let Some(script) = Script::find(&request) else {
        return say(DEFAULT_REPLY);
    };
    script.record(&request);
    while let Some(action) = script.advance(&request) {
        match action {
            Action::Reply(reply) => return response::reply(dialect, &reply),
            Action::Refuse(refusal) => return response::refuse(refusal),
            Action::Wait(gate) => gate.pass().await,
            Action::Pause(time) => tokio::time::sleep(time).await,
            Action::ByModel(_) => unreachable!("a script resolves its branches"),
        }
    }
    say(DEFAULT_REPLY)
}
