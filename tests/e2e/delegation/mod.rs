//! Guarded delegation.

mod changes;
mod command_line;
mod isolation;
mod models;
mod named;
mod reading;
mod real_models;

use crate::support::*;

fn brief(script: &Script, project: &Project, more: Value) -> Value {
    with(
        json!({ "brief": script.prompt(), "directory": project.dir(), "timeoutSeconds": 80 }),
        more,
    )
}

/// The report of a delegation that was accepted.
#[track_caller]
fn delegate(mcp: &Mcp, script: &Script, project: &Project, more: Value) -> Value {
    mcp.call("opencode_delegate", brief(script, project, more)).ok()
}

#[track_caller]
fn go_on(mcp: &Mcp, report: &Value, script: &Script) -> Value {
    mcp.call("opencode_continue", json!({ "sessionId": report["sessionId"], "deltaBrief": script.prompt(), "timeoutSeconds": 80 })).ok()
}

#[track_caller]
fn assert_outcome(report: &Value, status: &str, touched: &[&str]) {
    assert_eq!(
        (&report["status"], &report["touchedFiles"]),
        (&json!(status), &json!(touched)),
        "{report:#}"
    );
}
