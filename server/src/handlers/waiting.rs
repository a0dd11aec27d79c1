//! Waiting for jobs on a caller's behalf.

use std::time::Duration;

use tokio::time::Instant;

use super::prelude::*;
use crate::task::{Status, Task};

pub const LONGEST_WAIT_SECONDS: f64 = 3600.0;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    First,
    All,
}

/// Waits until jobs end, need input, or stand behind one that does. A provider's refusal also ends
/// the wait for a plain job, once, since the host may go on retrying for an hour.
pub async fn wait_for_several(
    call: &Call,
    ids: &[String],
    until: Until,
    seconds: f64,
) -> Result<Vec<Task>> {
    let (jobs, start, limit) =
        (call.app.jobs().await?, Instant::now(), Duration::from_secs_f64(seconds));
    let mut were_retrying = Vec::new();
    for id in ids {
        were_retrying.push(jobs.get(id).await?.progress.retry.is_some());
    }
    let needs_caller = |(task, was_retrying): (&Task, &bool)| {
        // A job that was just answered takes a moment to stop being in the way.
        let is_blocked = task.progress.blocked_by.is_some() && start.elapsed() >= PROGRESS_EVERY;
        let began_retrying =
            task.progress.retry.is_some() && !was_retrying && !task.contract.is_guarded();
        is_blocked || began_retrying || task.status() == Status::InputRequired
    };
    let is_enough = |now: &[Task]| {
        let have_ended = if until == Until::All {
            now.iter().all(Task::has_ended)
        } else {
            now.iter().any(Task::has_ended)
        };
        have_ended || now.iter().zip(&were_retrying).any(needs_caller)
    };
    loop {
        let now = jobs
            .wait(ids, limit.saturating_sub(start.elapsed()).min(PROGRESS_EVERY), is_enough)
            .await?;
        if is_enough(&now) || start.elapsed() >= limit {
            return Ok(now);
        }
        call.progress.send_replace(match &now[..] {
            [task] => progress(task),
            all => format!(
                "{} of {} jobs have ended",
                all.iter().filter(|task| task.has_ended()).count(),
                all.len()
            ),
        });
    }
}

pub async fn wait_for(call: &Call, id: String, seconds: f64) -> Result<Task> {
    Ok(wait_for_several(call, &[id], Until::First, seconds).await?.remove(0))
}

pub fn seconds_left(seconds: f64, begun: std::time::Instant) -> f64 {
    (seconds - begun.elapsed().as_secs_f64()).max(0.0)
}

fn progress(Task { progress, .. }: &Task) -> String {
    match (&progress.blocked_by, &progress.retry, &progress.activity) {
        (Some(blocker), ..) => {
            format!("{} waits for an answer to: {}", blocker.job_id, blocker.question)
        }
        (_, Some(retry), _) => {
            format!("the provider refused ({}); OpenCode will retry", retry.message)
        }
        (.., Some(activity)) => activity.clone(),
        _ if progress.queued_behind.is_some() => "waiting for the session's earlier job".into(),
        _ => "OpenCode is working".into(),
    }
}

/// The job that a caller means, by its id or by its session.
pub async fn job_meant(
    call: &Call,
    job: Option<String>,
    session: Option<&str>,
    message: Option<&str>,
    directory: Option<&str>,
) -> Result<String> {
    let engine = call.app.engine().await?;
    match (job, session) {
        (Some(id), None) if message.is_none() => Ok(id),
        (Some(id), _) => {
            let task = engine.jobs.get(&id).await?;
            let differs = |given: Option<&str>, own: &Option<String>| {
                given.is_some() && given != own.as_deref()
            };
            if differs(session, &task.session_id) || differs(message, &task.message_id) {
                return Err(Code::InvalidArgument
                    .error("`jobId` belongs to another session or prompt.")
                    .next("Give only `jobId`."));
            }
            Ok(id)
        }
        (None, Some(session)) => {
            engine
                .task_of_turn(&call.site_of_session(directory, session).await?, session, message)
                .await
        }
        (None, None) => Err(Code::InvalidArgument.error("Give `jobId` or `sessionId`.")),
    }
}
