//! Waiting for jobs on a caller's behalf.

use std::time::Duration;

use tokio::time::Instant;

use super::prelude::*;
use crate::jobs::{Job, Status};

pub const LONGEST_WAIT_SECONDS: f64 = 3600.0;
const PROGRESS_EVERY: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    First,
    All,
}

/// Waits until jobs end or need input. A provider's refusal also ends the wait, once, since the
/// host may go on retrying for an hour.
pub async fn wait_for_several(
    call: &Call,
    ids: &[String],
    until: Until,
    seconds: f64,
) -> Result<Vec<Job>> {
    let (jobs, start, limit) =
        (call.app.jobs().await?, Instant::now(), Duration::from_secs_f64(seconds));
    let mut were_retrying = Vec::new();
    for id in ids {
        were_retrying.push(jobs.get(id).await?.retry.is_some());
    }
    let is_enough = |now: &[Job]| {
        let began_retrying = now
            .iter()
            .zip(&were_retrying)
            .any(|(job, was)| job.retry.is_some() && !was && !job.is_delegation);
        let needs_caller =
            began_retrying || now.iter().any(|job| job.status == Status::InputRequired);
        needs_caller
            || if until == Until::All {
                now.iter().all(Job::has_ended)
            } else {
                now.iter().any(Job::has_ended)
            }
    };
    loop {
        let now = jobs
            .wait(ids, limit.saturating_sub(start.elapsed()).min(PROGRESS_EVERY), is_enough)
            .await?;
        if is_enough(&now) || start.elapsed() >= limit {
            return Ok(now);
        }
        call.progress.send_replace(match &now[..] {
            [job] => progress(job),
            all => format!(
                "{} of {} jobs have ended",
                all.iter().filter(|job| job.has_ended()).count(),
                all.len()
            ),
        });
    }
}

pub async fn wait_for(call: &Call, id: String, seconds: f64) -> Result<Job> {
    Ok(wait_for_several(call, &[id], Until::First, seconds).await?.remove(0))
}

pub fn seconds_left(seconds: f64, begun: std::time::Instant) -> f64 {
    (seconds - begun.elapsed().as_secs_f64()).max(0.0)
}

/// The job as a wait leaves it.
pub fn after_wait(job: &Job) -> Value {
    let mut view = job.view();
    if !job.is_settled() && job.retry.is_none() {
        view["timedOut"] = true.into();
    }
    view
}

/// A delegation's report, or while it has none the job as a wait leaves it.
pub fn report_or_state(job: &Job) -> Reply {
    job.report.clone().map_or_else(|| Reply::about(job, after_wait(job)), Reply::Json)
}

fn progress(job: &Job) -> String {
    match (&job.retry, &job.activity, &job.queued_behind) {
        (Some(retry), ..) => {
            format!("the provider refused ({}); OpenCode will retry", retry.message)
        }
        (_, Some(activity), _) => activity.clone(),
        (.., Some(_)) => "waiting for the session's earlier job".into(),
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
    let jobs = call.app.jobs().await?;
    match (job, session) {
        (Some(id), None) if message.is_none() => Ok(id),
        (Some(id), _) => {
            let job = jobs.get(&id).await?;
            let differs = |given: Option<&str>, own: &Option<String>| {
                given.is_some() && given != own.as_deref()
            };
            if differs(session, &job.session_id) || differs(message, &job.message_id) {
                return Err(Code::InvalidArgument
                    .error("`jobId` belongs to another session or prompt.")
                    .next("Give only `jobId`."));
            }
            Ok(id)
        }
        (None, Some(session)) => {
            jobs.of_turn(&call.site(directory, Some(session)).await?, session, message).await
        }
        (None, None) => Err(Code::InvalidArgument.error("Give `jobId` or `sessionId`.")),
    }
}
