//! The HTTP+SSE transport of protocol 2024-11-05, which rmcp lacks. A session is one event stream
//! from `/sse`; its first event names the URL to which the client posts.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    body::Bytes,
    extract::{Query, State},
    http::StatusCode,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
    routing::{get, post},
};
use futures::{SinkExt, StreamExt, channel::mpsc, stream};
use parking_lot::Mutex;
use rmcp::{
    ServiceExt,
    model::{ClientJsonRpcMessage, ServerJsonRpcMessage},
};
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use super::choices::Choices;
use crate::{
    app::App,
    http::refusal,
    mcp::{
        Server,
        incoming::{self, Incoming},
    },
    routing::Client,
    stamps,
};

const QUEUED_MESSAGES: usize = 16;

struct Endpoint {
    app: Arc<App>,
    inboxes: Mutex<HashMap<String, mpsc::Sender<ClientJsonRpcMessage>>>,
    stop: CancellationToken,
}

/// Lives as long as the event stream.
struct Session {
    endpoint: Arc<Endpoint>,
    id: String,
    calls: CancellationToken,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.endpoint.inboxes.lock().remove(&self.id);
        self.calls.cancel();
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Addressee {
    session_id: String,
}

pub fn routes(app: &Arc<App>, stop: &CancellationToken) -> Router {
    let endpoint = Endpoint { app: app.clone(), inboxes: Mutex::default(), stop: stop.clone() };
    Router::new()
        .route("/sse", get(open))
        .route("/messages", post(deliver))
        .with_state(endpoint.into())
}

async fn open(State(endpoint): State<Arc<Endpoint>>, Query(choices): Query<Choices>) -> Response {
    let (inbox, received) = mpsc::channel(QUEUED_MESSAGES);
    let (outbox, to_send) = mpsc::channel::<ServerJsonRpcMessage>(QUEUED_MESSAGES);
    let (id, calls) = (stamps::random(), CancellationToken::new());
    endpoint.inboxes.lock().insert(id.clone(), inbox);

    let server =
        Server { app: endpoint.app.clone(), client: Client::new(choices.workspace, true).into() };
    // At the end of its input, rmcp answers the open calls and then ends the stream.
    let received = received.take_until(endpoint.stop.clone().cancelled_owned()).boxed();
    let serving = server.serve_with_ct((outbox, received), calls.clone());
    tokio::spawn(async {
        match serving.await {
            Ok(service) => drop(service.waiting().await),
            Err(error) => tracing::info!("a client left before starting: {error}"),
        }
    });

    // Relative, so that it also holds behind a proxy that adds a path prefix.
    let first = Event::default().event("endpoint").data(format!("messages?sessionId={id}"));
    let session = Session { endpoint, id, calls };
    let messages = to_send.map(move |message| {
        let _held = &session;
        Event::default().event("message").json_data(message)
    });
    Sse::new(stream::iter([Ok(first)]).chain(messages))
        .keep_alive(KeepAlive::default())
        .into_response()
}

async fn deliver(
    State(endpoint): State<Arc<Endpoint>>,
    Query(addressee): Query<Addressee>,
    body: Bytes,
) -> Response {
    let message = match incoming::read(&mut body.into()) {
        Incoming::Message(message) => *message,
        Incoming::Refused(answer) => {
            return (StatusCode::BAD_REQUEST, Json(answer)).into_response();
        }
        Incoming::Dropped => {
            return refusal(StatusCode::BAD_REQUEST, "The body is not one JSON-RPC message.");
        }
    };
    let inbox = endpoint.inboxes.lock().get(&addressee.session_id).cloned();
    if let Some(mut inbox) = inbox
        && inbox.send(message).await.is_ok()
    {
        return StatusCode::ACCEPTED.into_response();
    }
    refusal(StatusCode::NOT_FOUND, "That session has ended. Connect to /sse again.")
}
