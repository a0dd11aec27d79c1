//! A session's diff and revert. OpenCode takes no snapshots of a guarded worker, so those come from ours.

use super::prelude::*;
use crate::{
    opencode::{
        Site,
        records::Message,
        shaping::{holds, items, text},
    },
    task::Task,
};

#[handler]
async fn opencode_session_diff(call: &Call, args: args::OpencodeSessionDiff) -> Result<Reply> {
    diff(call, args.directory.as_deref(), &args.id, args.turns).await
}

#[handler]
async fn opencode_review_changes(call: &Call, args: args::OpencodeReviewChanges) -> Result<Reply> {
    diff(call, args.directory.as_deref(), &args.session_id, args.turns).await
}

async fn diff(
    call: &Call,
    directory: Option<&str>,
    session_id: &str,
    turns: args::Turns,
) -> Result<Reply> {
    let site = call.site_of_session(directory, session_id).await?;
    let (from, to) = (turns.from.or(turns.message_id), turns.to);
    let mut tasks = delegations_from(call, &site, session_id, from.as_deref()).await?;
    if let Some(last) = to.as_ref().or(from.as_ref()).filter(|_| !tasks.is_empty()) {
        let sent_at = time_of(&site, session_id, last).await?;
        tasks.retain(|task| task.created_at <= sent_at);
    }
    let mut parts = Vec::new();
    for task in tasks.iter().rev() {
        parts.extend(call.app.jobs().await?.table.diff(&task.id).await?);
    }
    if tasks.is_empty() {
        let changes = site
            .call(routes::SessionDiff { session_id, from: from.as_deref(), to: to.as_deref() })
            .await?;
        parts = patches(items(&changes));
    }
    Ok(Reply::Text(if parts.is_empty() {
        "No changes are recorded.".into()
    } else {
        parts.join("\n")
    }))
}

fn patches(changes: &[Value]) -> Vec<String> {
    let count = |change: &Value| {
        let [status, file, added, deleted] =
            ["status", "file", "additions", "deletions"].map(|key| text(&change[key]));
        format!("{status} {file} +{added} -{deleted}")
    };
    let patch = |change: &Value| {
        let note = if holds(&change["cut"]) {
            "\n[OpenCode left out the rest of this patch.]"
        } else {
            ""
        };
        text(&change["patch"]) + note
    };
    let gap = changes.first().map(|_| String::new());
    changes.iter().map(count).chain(gap).chain(changes.iter().map(patch)).collect()
}

#[handler]
async fn opencode_session_revert(call: &Call, args: args::OpencodeSessionRevert) -> Result<Reply> {
    let (session_id, message_id) = (args.id.as_str(), args.message_id.as_str());
    let site = call.site_of_session(args.directory.as_deref(), session_id).await?;
    for task in delegations_from(call, &site, session_id, Some(message_id)).await? {
        if task.report.can_undo || !task.has_ended() {
            call.app.surface.allows("opencode_undo")?;
            call.app.engine().await?.undo(&task.id).await?;
        }
    }
    let reverted = site
        .call(routes::SessionRevert { session_id, message_id, part_id: args.part_id.as_deref() })
        .await?;
    Ok(Reply::Json(json!({ "data": reverted })))
}

#[handler]
async fn opencode_session_unrevert(
    call: &Call,
    args: args::OpencodeSessionUnrevert,
) -> Result<Reply> {
    let (site, session_id) =
        (call.site_of_session(args.directory.as_deref(), &args.id).await?, args.id.as_str());
    let (engine, mut tasks) =
        (call.app.engine().await?, delegations_from(call, &site, session_id, None).await?);
    // What was undone before the newest task that stands was not part of the last revert.
    tasks.truncate(tasks.iter().position(|task| task.report.can_undo).unwrap_or(tasks.len()));
    for task in tasks.into_iter().rev().filter(|task| task.report.undone) {
        call.app.surface.allows("opencode_apply")?;
        let landing = engine.jobs.get(&engine.land_unchecked(task).await?).await?;
        if let Some(error) = landing.error() {
            return Err(error.clone());
        }
    }
    Ok(Reply::Json(json!({ "data": site.call(routes::SessionUnrevert { session_id }).await? })))
}

/// The session's tasks that only we have snapshots of, newest first, from the one that holds this message.
async fn delegations_from(
    call: &Call,
    site: &Site,
    session: &str,
    message: Option<&str>,
) -> Result<Vec<Task>> {
    let mut tasks = call.app.jobs().await?.of_session(session).await?;
    // A race shares the session of the task that it shows.
    tasks.retain(|task| {
        task.contract.writes()
            && !task.contract.races
            && (task.contract.in_copy || site.is_supervised())
    });
    if let Some(message) = message.filter(|_| !tasks.is_empty()) {
        let sent_at = time_of(site, session, message).await?;
        tasks.retain(|task| {
            !task.has_ended() || task.created_at + task.report.duration_ms >= sent_at
        });
    }
    Ok(tasks)
}

async fn time_of(site: &Site, session_id: &str, message_id: &str) -> Result<i64> {
    Ok(site.fetch::<Message>(routes::MessageGet { session_id, message_id }).await?.created)
}
