//! Guarded delegation.

mod changes;
mod command_line;
mod isolation;
mod models;
mod named;
mod obstacles;
mod reading;
mod real_models;
mod report;

use crate::support::*;

/// Without the sandbox, a worker has a shell on a shared host too, and works in place by default.
fn without_sandbox(host: &Host) -> Launch {
    Launch::attached(host).env("OCMCP_SANDBOX", "off")
}

fn unconfined(host: &Host) -> Mcp {
    without_sandbox(host).spawn()
}
