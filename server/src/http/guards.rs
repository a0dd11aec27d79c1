//! The checks that a request passes before it reaches a route.

use std::{sync::Arc, time::Duration};

use axum::{
    Json,
    body::{Body, HttpBody},
    extract::{Request, State},
    http::{
        HeaderValue, StatusCode, Uri,
        header::{AUTHORIZATION, CONNECTION, HOST, ORIGIN, WWW_AUTHENTICATE},
        uri::Authority,
    },
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use serde_json::json;

use super::{Names, Token};

pub const MAX_BODY_BYTES: usize = 4 << 20;
const TIME_FOR_BODY: Duration = Duration::from_secs(30);

/// Also closes the connection, so that a refused client does not keep its place.
pub fn refusal(status: StatusCode, why: &str) -> Response {
    tracing::info!("refused a request with {status}: {why}");
    (status, [(CONNECTION, "close")], Json(json!({ "error": why }))).into_response()
}

pub async fn host_and_origin(
    State(names): State<Arc<Names>>,
    request: Request,
    next: Next,
) -> Response {
    let headers = request.headers();
    let host = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok());
    let Some(host) = host.filter(|host| names.allows_host(host)) else {
        let why = "This server does not answer to that host name. Add it to --allowed-hosts.";
        return refusal(StatusCode::FORBIDDEN, why);
    };
    let is_ours = |origin: &HeaderValue| {
        Uri::try_from(origin.as_bytes()).is_ok_and(|origin| names.allows_origin(&origin, &host))
    };
    if !headers.get_all(ORIGIN).iter().all(is_ours) {
        let why = "Pages of that origin may not call this server. If it is the server's own name, add it to --allowed-hosts.";
        return refusal(StatusCode::FORBIDDEN, why);
    }
    next.run(request).await
}

pub async fn bearer(State(token): State<Arc<Token>>, request: Request, next: Next) -> Response {
    let offered =
        request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if offered.is_some_and(|(scheme, secret)| {
        scheme.eq_ignore_ascii_case("bearer") && token.is(secret.trim())
    }) {
        return next.run(request).await;
    }
    let why = "Send the server's token as `Authorization: Bearer TOKEN`.";
    ([(WWW_AUTHENTICATE, "Bearer")], refusal(StatusCode::UNAUTHORIZED, why)).into_response()
}

pub async fn whole_body(request: Request, next: Next) -> Response {
    let (head, body) = request.into_parts();
    match tokio::time::timeout(TIME_FOR_BODY, read(body)).await {
        Ok(Ok(bytes)) => next.run(Request::from_parts(head, bytes.into())).await,
        Ok(Err((status, why))) => refusal(status, why),
        Err(_) => refusal(StatusCode::REQUEST_TIMEOUT, "The body did not arrive in time."),
    }
}

async fn read(body: Body) -> Result<Vec<u8>, (StatusCode, &'static str)> {
    const TOO_LARGE: (StatusCode, &str) =
        (StatusCode::PAYLOAD_TOO_LARGE, "A request may hold 4 MiB at most.");
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(TOO_LARGE);
    }
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(chunk) = chunks.next().await {
        bytes.extend_from_slice(&chunk.or(Err((StatusCode::BAD_REQUEST, "The body broke off.")))?);
        if bytes.len() > MAX_BODY_BYTES {
            return Err(TOO_LARGE);
        }
    }
    Ok(bytes)
}
