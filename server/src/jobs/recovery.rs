//! Picks up turns that this process did not send: those of a process that has gone, and those
//! that someone started without a job. Nothing here ever sends a prompt.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Job, Jobs, Outcome, Run, Status, run::abandoned};
use crate::{
    error::{Code, Result},
    opencode::{
        Host, Site,
        records::Message,
        turn::{End, TIME_TO_RETURN, TIME_TO_START, Turn},
    },
    stamps,
};

impl Jobs {
    pub(super) fn recover(self: &Arc<Self>, job: Job, dead_owner: &str) -> Result<Job> {
        let host = self.routing.hosts.with_key(&job.host);
        // It is left to a process that is set up for its host, unless none comes.
        if host.is_none() && stamps::now() - job.updated_at < self.keep_for {
            return Ok(Job {
                status: Status::Unknown,
                activity: Some(format!("left running on {}", job.host)),
                ..job
            });
        }
        let (mut runs, job) = (self.runs.lock(), Job { is_stale: true, ..job });
        if !self.take_over(&job.id, dead_owner)? {
            return Ok(job);
        }
        Ok(self.drive(&mut runs, job, |run| resume(run, host)).job())
    }

    /// The id of the job for a session's prompt, by default its latest. One is made if there is none.
    pub async fn of_turn(
        self: &Arc<Self>,
        site: &Site,
        session: &str,
        prompt: Option<&str>,
    ) -> Result<String> {
        let mut known = self.of_session(session)?;
        // A host that was only out of reach may have finished the turn after all.
        known.retain(|job| {
            site.is_ours()
                || job.is_delegation
                || job.error.as_ref().is_none_or(|error| error.code != Code::HostLost)
        });
        if let Some(unfinished) =
            known.iter().find(|job| !job.has_ended()).filter(|_| prompt.is_none())
        {
            return Ok(unfinished.id.clone());
        }
        let job_for = |prompt: &str| {
            known
                .iter()
                .find(|job| job.message_id.as_deref() == Some(prompt))
                .map(|job| job.id.clone())
        };
        if let Some(id) = prompt.and_then(job_for) {
            return Ok(id);
        }
        let is_wanted =
            |message: &Message| message.role == "user" && prompt.is_none_or(|id| id == message.id);
        let message = site.messages_from(session, is_wanted).await?.into_iter().next();
        let stored = message.as_ref().and_then(|message| job_for(&message.id));
        // A later job may have failed before its prompt was stored.
        let newest = known
            .first()
            .filter(|_| prompt.is_none() && (stored.is_some() || message.is_none()))
            .map(|job| job.id.clone());
        if let Some(id) = newest.or(stored) {
            return Ok(id);
        }
        let message = message.ok_or_else(|| {
            Code::NotFound
                .error(format!("The session {session} has no such prompt."))
                .next("Send one first.")
        })?;
        let (session_id, message_id) = (Some(session.into()), Some(message.id));
        let job = Job {
            session_id,
            message_id,
            status: Status::Running,
            is_stale: true,
            ..Job::new(site, None)
        };
        let site = site.clone();
        Ok(self
            .start(job, |run| async move { watch(&run, &site, is_recent(message.created)).await })?
            .id
            .clone())
    }
}

async fn resume(run: Arc<Run>, host: Option<Arc<Host>>) -> Result<Outcome> {
    let lost = |why: &str| Code::HostLost.error(format!("The job's OpenCode was lost. {why}"));
    let (job, host) =
        (run.job(), host.ok_or_else(|| lost("No ocmcp that is set up for it has run since."))?);
    let first_try = Instant::now();
    loop {
        let error = match Site::open(&host, &job.directory).await {
            // A host of the dead process's own has gone with it.
            Ok(site) => {
                return watch(&run, &site, !site.is_ours() && is_recent(job.updated_at)).await;
            }
            Err(error) => error,
        };
        // A wrong password says nothing about the job, and a host may be out of reach for a moment.
        let may_return = host.attach.is_some() && first_try.elapsed() < TIME_TO_RETURN;
        if error.code != Code::HostAuthFailed && !may_return || run.cancelled.is_cancelled() {
            return Err(lost(&error.message));
        }
        run.note(|job| {
            (job.status, job.activity, job.is_stale) =
                (Status::Unknown, Some(error.to_string()), false)
        });
        run.cancelled
            .run_until_cancelled(tokio::time::sleep(if may_return {
                TIME_TO_RETURN / 15
            } else {
                Duration::MAX
            }))
            .await;
    }
}

async fn watch(run: &Run, site: &Site, may_yet_start: bool) -> Result<Outcome> {
    let job = run.job();
    let (Some(session), Some(prompt)) = (&job.session_id, &job.message_id) else {
        return Err(Code::TurnIncomplete
            .error("ocmcp ended before it had sent this job's prompt.")
            .next("Start the task again."));
    };
    run.attend(site);
    let mut turn = Turn::open(site, session, prompt, false).await?;
    turn.catch_up(may_yet_start);
    if job.is_delegation {
        // Nothing guards the worker any more, or can vouch for what it did.
        return Ok(Outcome { end: End::Failed(abandoned().next("What it changed was not checked and cannot be undone: review the project, then use opencode_continue.")), ..turn.stop().await.into() });
    }
    Ok(run.follow(turn).await.into())
}

/// An older prompt has started, or never will.
fn is_recent(sent_at: i64) -> bool {
    stamps::now() - sent_at < TIME_TO_START.as_millis() as i64
}
