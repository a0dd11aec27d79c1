//! A task in the shapes of agent-mcp and of opencode-agent-mcp.

use serde_json::{Value, json};

use super::shape::{Shape, Shown};
use crate::task::{Status, Task};

/// Where agent-mcp keeps its named sessions.
pub const STATE_FOLDER: &str =
    if cfg!(windows) { "~/AppData/Local/opencode-mcp" } else { "~/.local/state/opencode-mcp" };

/// What the call of `delegate` knows, and its task does not.
pub struct Called<'a> {
    pub session_name: Option<&'a str>,
    pub was_resumed: bool,
    pub has_timed_out: bool,
    pub duration_ms: u64,
}

pub fn delegated(task: &Task, called: Called) -> Value {
    let (report, error) = (&task.report, failure(task, called.has_timed_out));
    let mut tools_used: Vec<&str> =
        report.work.tools.iter().map(|call| call.name.as_str()).collect();
    tools_used.sort_unstable();
    tools_used.dedup();
    let if_any = |names: &Vec<String>| json!((!names.is_empty()).then_some(names));
    json!({
        "ok": error.is_none(),
        "text": report.work.text,
        "error": error,
        "timed_out": called.has_timed_out,
        "truncated": false,
        "files_changed": report.touched,
        "warnings": if_any(&report.warnings),
        "notes_used": if_any(&report.notes_used),
        "tools_used": tools_used,
        "session_name": called.session_name,
        "session_id": task.session_id,
        "resumed": called.was_resumed,
        "mode": if task.contract.writes() { "write" } else { "read" },
        "model": report.work.model,
        "tokens": report.work.tokens,
        "cost": report.work.cost,
        "duration_ms": called.duration_ms,
        "dir": task.directory,
        "jobId": task.id,
    })
}

pub fn failure(task: &Task, has_timed_out: bool) -> Option<String> {
    match task.status() {
        Status::Completed => None,
        _ if has_timed_out => Some(
            "The time ran out and the worker was stopped. Its session can be continued.".into(),
        ),
        _ => Some(task.error().map_or("The job was cancelled.".into(), ToString::to_string)),
    }
}

/// The result of `send_message` and `wait_for_message`.
pub fn message(task: &Task) -> Shown {
    let mut shown = Shape::Nested.after_wait(task);
    let view = &mut shown.value;
    view["next"] = match task.status() {
        Status::InputRequired => "Answer with answer_question.".into(),
        _ if task.has_ended() => Value::Null,
        _ => "The work goes on. Call wait_for_message.".into(),
    };
    view["session_id"] = json!(task.session_id);
    view["completed"] = json!(task.status() == Status::Completed);
    view["tokens"] = json!(task.report.work.tokens);
    shown
}
