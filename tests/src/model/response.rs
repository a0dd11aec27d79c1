//! The model's answers in OpenAI's wire format.

use std::io;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CONTENT_TYPE, RETRY_AFTER};
use axum::response::Response;
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::OUTPUT_TOKENS;
use super::refusal::Refusal;
use super::reply::{Call, Ending, Reply};
use crate::Dialect;

/// Long enough for a busy host to take in the text before its connection breaks.
const PAUSE_BEFORE_DISCONNECT: Duration = Duration::from_millis(300);
/// The time between two pieces of something that is streamed slowly.
const PACE: Duration = Duration::from_millis(100);

/// Server-sent events, each with the pause that comes before it.
#[derive(Default)]
struct Events(Vec<(Duration, io::Result<String>)>);

impl Events {
    fn add(&mut self, pause: Duration, delta: Value) {
        let chunk = json!({ "choices": [{ "index": 0, "delta": delta }] });
        self.0.push((pause, Ok(format!("data: {chunk}\n\n"))));
    }

    /// Spreads the text over the time, in at least two pieces, so that a reader has to join them.
    fn spread(&mut self, text: &str, time: Duration, delta: impl Fn(String) -> Value) {
        let letters: Vec<char> = text.chars().collect();
        let wanted = (time.div_duration_f64(PACE) as usize).max(2);
        let pieces = letters.chunks(letters.len().div_ceil(wanted).max(1));
        let count = pieces.len() as u32;
        for piece in pieces {
            self.add(time / count, delta(piece.iter().collect()));
        }
    }

    fn call(&mut self, dialect: Dialect, index: usize, call: &Call) {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let tool = dialect.pick(&call.v1, &call.v2);
        let opening = json!({
            "index": index,
            "id": format!("call_{}", NEXT_ID.fetch_add(1, Ordering::Relaxed)),
            "type": "function",
            "function": { "name": tool.name, "arguments": "" },
        });
        self.add(Duration::ZERO, json!({ "tool_calls": [opening] }));
        self.spread(&tool.arguments.to_string(), call.writing_time, |piece| {
            json!({ "tool_calls": [{ "index": index, "function": { "arguments": piece } }] })
        });
    }

    fn finish(&mut self, reason: &str, input_tokens: u64) {
        let chunk = json!({
            "choices": [{ "index": 0, "delta": {}, "finish_reason": reason }],
            "usage": {
                "prompt_tokens": input_tokens,
                "completion_tokens": OUTPUT_TOKENS,
                "total_tokens": input_tokens + OUTPUT_TOKENS,
            },
        });
        self.0.push((Duration::ZERO, Ok(format!("data: {chunk}\n\ndata: [DONE]\n\n"))));
    }
}

pub(super) fn reply(dialect: Dialect, reply: &Reply) -> Response {
    let mut events = Events::default();
    events.add(Duration::ZERO, json!({ "role": "assistant" }));
    if let Some((thoughts, time)) = &reply.thinking {
        events.spread(thoughts, *time, |piece| json!({ "reasoning_content": piece }));
    }
    events.spread(&reply.text, Duration::ZERO, |piece| json!({ "content": piece }));
    match &reply.ending {
        Ending::Finish(reason) => events.finish(reason, reply.input_tokens),
        Ending::Calls(calls) => {
            for (index, call) in calls.iter().enumerate() {
                events.call(dialect, index, call);
            }
            events.finish("tool_calls", reply.input_tokens);
        }
        Ending::Stall => events.0.push((Duration::MAX, Ok(String::new()))),
        Ending::Disconnect => {
            events.0.push((PAUSE_BEFORE_DISCONNECT, Err(io::ErrorKind::ConnectionReset.into())));
        }
    }
    let body = Body::from_stream(stream::iter(events.0).then(async |(pause, event)| {
        if !pause.is_zero() {
            tokio::time::sleep(pause).await;
        }
        event
    }));
    Response::builder().header(CONTENT_TYPE, "text/event-stream").body(body).expect("a response")
}

pub(super) fn refuse(refusal: Refusal) -> Response {
    let mut response =
        Response::builder().status(refusal.status).header(CONTENT_TYPE, "application/json");
    if let Some(seconds) = refusal.retry_after {
        response = response.header(RETRY_AFTER, seconds);
    }
    for (name, value) in refusal.headers {
        response = response.header(*name, *value);
    }
    response.body(refusal.body.into()).expect("a valid HTTP status")
}
