//! A task as the job tools show it.

use serde_json::{Value, json};

use super::opencode_delegate;
use crate::{
    opencode::{shaping::object, turn::Work},
    task::{Status, Task},
};

/// The fields that a list of jobs shows.
pub fn summary(task: &Task) -> Value {
    object(vec![
        ("jobId", json!(task.id)),
        ("status", json!(task.status())),
        ("outcome", json!(task.report.verdict)),
        ("undone", json!(task.report.undone.then_some(true))),
        ("held", json!(task.report.is_held.then_some(true))),
        ("title", json!(task.title)),
        ("parentId", json!(task.parent)),
        ("sessionId", json!(task.session_id)),
        ("directory", json!(task.directory)),
        ("error", json!(task.error())),
        ("createdAt", json!(task.created_at)),
        ("updatedAt", json!(task.updated_at)),
    ])
}

pub fn view(task: &Task) -> Value {
    let (progress, has_verdict) = (&task.progress, task.report.verdict.is_some());
    let result =
        || if has_verdict { opencode_delegate::report(task) } else { result(&task.report.work) };
    let mut fields = vec![
        ("jobId", json!(task.id)),
        ("status", json!(task.status())),
        ("text", json!((!has_verdict).then_some(&task.report.work.text))),
        ("inputs", json!((!progress.inputs.is_empty()).then_some(&progress.inputs))),
        ("retry", json!(progress.retry)),
        ("activity", json!(progress.activity)),
        ("queuedBehind", json!(progress.queued_behind)),
        ("blockedBy", json!(progress.blocked_by)),
        ("result", json!(task.has_ended().then(result))),
        ("sessionId", json!(task.session_id)),
    ];
    fields.extend(circumstances(task));
    fields.push(("next", json!(next_step(task))));
    object(fields)
}

/// Where and when it ran, and its error, which a short report leaves out or gives otherwise.
pub fn circumstances(task: &Task) -> Vec<(&'static str, Value)> {
    let session = task.session_id.as_ref().map(|id| json!({ "id": id, "title": task.title }));
    vec![
        ("error", json!(task.error())),
        ("session", json!(session)),
        ("messageId", json!(task.message_id)),
        ("directory", json!(task.directory)),
        ("createdAt", json!(task.created_at)),
        ("updatedAt", json!(task.updated_at)),
        ("expiresAt", json!(task.expires_at)),
    ]
}

fn result(Work { structured, model, tools, tokens, cost, .. }: &Work) -> Value {
    let background: Vec<_> = tools.iter().filter(|call| call.background).collect();
    let failed: Vec<_> = tools.iter().filter(|call| call.error.is_some()).collect();
    object(vec![
        ("structured", json!(structured)),
        ("model", json!(model)),
        ("toolCalls", json!(tools.len())),
        ("failedCalls", json!((!failed.is_empty()).then_some(failed))),
        ("inBackground", json!((!background.is_empty()).then_some(background))),
        ("tokens", json!(tokens)),
        ("cost", json!(cost)),
    ])
}

fn next_step(task: &Task) -> Option<&'static str> {
    let is_plain = !task.contract.is_guarded();
    Some(match task.status() {
        Status::InputRequired => "Answer the inputs with opencode_job_input.",
        Status::Completed
            if is_plain && task.report.work.tools.iter().any(|call| call.background) =>
        {
            "It left work in the background. opencode_conversation shows what comes of it, and opencode_session_abort stops it."
        }
        _ if task.has_ended() => return None,
        _ if task.progress.blocked_by.is_some() => {
            "The job in `blockedBy` waits for an answer. Give it with opencode_job_input, or cancel that job; then call opencode_wait with this jobId."
        }
        _ if is_plain && task.progress.retry.is_some() => {
            "The provider refused and OpenCode will retry. Call opencode_wait, or cancel the job and choose another model."
        }
        _ => "The work goes on. Call opencode_wait with this jobId.",
    })
}
