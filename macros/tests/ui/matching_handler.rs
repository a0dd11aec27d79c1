#[path = "../fixture/runtime.rs"]
pub mod spec;
use spec as tools;

use std::task::{Context, Poll, Waker};

use spec::*;

#[ocmcp_macros::handler]
async fn greet(_: &Call, args: args::Greet) -> Result<Reply> {
    Ok(format!("Hello, {}", args.name))
}

fn main() {
    let mut running = start(&TOOLS[0], &Call, serde_json::json!({ "name": "you" }));
    let reply = running.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    assert_eq!(reply, Poll::Ready(Ok("Hello, you".into())));
}
