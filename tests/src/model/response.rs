//! The model's answers in OpenAI's wire format.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::step::{Ending, Refusal, ToolCall};
use super::{INPUT_TOKENS, OUTPUT_TOKENS};
use crate::Dialect;

/// Long enough for a busy host to take in the text before its connection breaks.
const PAUSE_BEFORE_DISCONNECT: Duration = Duration::from_millis(300);

pub(super) fn reply(dialect: Dialect, text: &str, ending: Ending) -> Response {
    let mut events = delta(json!({ "role": "assistant" }));
    // Two pieces, so that a reader of deltas has to join them.
    let (head, tail) = text.split_at(text.floor_char_boundary(text.len() / 2));
    for piece in [head, tail].into_iter().filter(|piece| !piece.is_empty()) {
        events += &delta(json!({ "content": piece }));
    }
    let sent = |events| stream::iter([io::Result::Ok(events)]);
    let body = match ending {
        Ending::Finish(reason) => Body::from(events + &finish(reason)),
        Ending::Call { v1, v2 } => {
            Body::from(events + &tool_call(dialect.pick(&v1, &v2)) + &finish("tool_calls"))
        }
        Ending::Stall => Body::from_stream(sent(events).chain(stream::pending())),
        Ending::Disconnect => Body::from_stream(sent(events).chain(stream::once(async {
            tokio::time::sleep(PAUSE_BEFORE_DISCONNECT).await;
            Err(io::ErrorKind::ConnectionReset.into())
        }))),
    };
    Response::builder().header(CONTENT_TYPE, "text/event-stream").body(body).expect("a response")
}

pub(super) fn refuse(refusal: Refusal) -> Response {
    let mut response =
        Response::builder().status(refusal.status).header(CONTENT_TYPE, "application/json");
    if let Some(seconds) = refusal.retry_after {
        response = response.header(RETRY_AFTER, seconds);
    }
    response.body(refusal.body.into()).expect("a valid HTTP status")
}

fn tool_call(call: &ToolCall) -> String {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    delta(json!({ "tool_calls": [{
        "index": 0,
        "id": format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed)),
        "type": "function",
        "function": { "name": call.name, "arguments": call.arguments.to_string() },
    }] }))
}

fn delta(delta: Value) -> String {
    format!("data: {}\n\n", json!({ "choices": [{ "index": 0, "delta": delta }] }))
}

fn finish(reason: &str) -> String {
    let chunk = json!({
        "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    });
    format!("data: {chunk}\n\ndata: [DONE]\n\n")
}
