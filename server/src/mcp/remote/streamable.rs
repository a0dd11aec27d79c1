//! Streamable HTTP at `/mcp`: sessions for clients that shake hands, single requests for the rest.

use std::{sync::Arc, time::Duration};

use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{Query, Request, State},
    http::{Method, StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::any,
};
use futures::StreamExt;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest};
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::local::LocalSessionManager,
};
use tokio_util::sync::CancellationToken;

use super::choices::Choices;
use crate::{
    app::App,
    http::{MAX_BODY_BYTES, refusal},
    mcp::{
        Server,
        incoming::{self, Incoming},
    },
    routing::Client,
};

/// A session's end loses its default workspace, so it outlasts a coffee break.
const IDLE_SESSION: Duration = Duration::from_secs(30 * 60);

struct Endpoint {
    app: Arc<App>,
    sessions: Arc<LocalSessionManager>,
    stop: CancellationToken,
}

pub fn routes(app: &Arc<App>, stop: &CancellationToken) -> Router {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(IDLE_SESSION);
    let endpoint = Endpoint { app: app.clone(), sessions: sessions.into(), stop: stop.clone() };
    Router::new().route("/mcp", any(handle)).route("/mcp/", any(handle)).with_state(endpoint.into())
}

async fn handle(
    State(endpoint): State<Arc<Endpoint>>,
    Query(Choices { workspace }): Query<Choices>,
    head: Parts,
    body: Bytes,
) -> Response {
    let Endpoint { app, sessions, stop } = &*endpoint;
    let mut body = Vec::from(body);
    let opens_session = match (head.method == Method::POST).then(|| incoming::read(&mut body)) {
        Some(Incoming::Refused(answer)) => {
            return (StatusCode::BAD_REQUEST, Json(answer)).into_response();
        }
        Some(Incoming::Message(message)) => {
            is_handshake(&message) && !head.headers.contains_key("mcp-session-id")
        }
        Some(Incoming::Dropped) | None => false,
    };
    if opens_session && sessions.sessions.read().await.len() as u64 >= app.settings.max_sessions {
        let why = "The server has too many sessions. Close one, or raise --max-sessions.";
        return refusal(StatusCode::SERVICE_UNAVAILABLE, why);
    }
    // rmcp does not show its factory the request, so each request gets a factory of its own.
    let client = Arc::new(Client::new(workspace, opens_session));
    let app = app.clone();
    let factory = move || Ok(Server { app: app.clone(), client: client.clone() });
    // The listener has checked the host, and it knows more names than rmcp.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_max_request_body_bytes(MAX_BODY_BYTES);
    let is_endless = head.method == Method::GET;
    let response = StreamableHttpService::new(factory, sessions.clone(), config)
        .handle(Request::from_parts(head, Body::from(body)))
        .await
        .map(Body::new);
    if !is_endless {
        return response;
    }
    let stopped = stop.clone().cancelled_owned();
    response.map(|events| Body::from_stream(events.into_data_stream().take_until(stopped)))
}

fn is_handshake(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, ClientJsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::InitializeRequest(_)))
}
