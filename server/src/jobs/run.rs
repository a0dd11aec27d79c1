//! A job in the process that drives it: what its work uses to run turns and to show progress.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::{Job, Jobs, Outcome, Status};
use crate::{
    error::{Code, Error, Result},
    opencode::{
        Site,
        input::{Response, not_pending},
        records::Session,
        turn::{End, Ending, Prompt, Turn, new_message_id},
    },
    stamps,
};

/// How much of an answer's end a running job shows.
const LIVE_TEXT_BYTES: usize = 2000;
const SAVE_RETRY: Duration = Duration::from_secs(2);

pub struct Run {
    pub id: String,
    pub jobs: Arc<Jobs>,
    pub cancelled: CancellationToken,
    job: Mutex<Job>,
    /// Where its current turn runs.
    site: Mutex<Option<Site>>,
    answering: tokio::sync::Mutex<()>,
    abandoned: AtomicBool,
}

impl Run {
    pub(super) fn new(jobs: Arc<Jobs>, job: Job) -> Self {
        let (id, job) = (job.id.clone(), job.into());
        Self {
            id,
            jobs,
            cancelled: CancellationToken::new(),
            job,
            site: None.into(),
            answering: ().into(),
            abandoned: false.into(),
        }
    }

    pub fn job(&self) -> Job {
        self.job.lock().clone()
    }

    /// Changes the job, stores it, and wakes those who wait.
    pub fn update(&self, change: impl FnOnce(&mut Job)) -> Result<()> {
        let mut job = self.job.lock();
        change(&mut job);
        job.updated_at = stamps::now();
        self.jobs.changes.send_replace(());
        self.jobs.save(&job)
    }

    /// As `update`, for a change that the host could tell us again.
    pub fn note(&self, change: impl FnOnce(&mut Job)) {
        if let Err(error) = self.update(change) {
            tracing::warn!("{}: {}", self.id, error.message);
        }
    }

    pub(super) async fn finish(&self, mut outcome: Outcome) {
        if outcome.end == End::Cancelled && self.abandoned.load(Relaxed) {
            outcome.end = End::Failed(abandoned());
        }
        self.site.lock().take();
        let mut saved = self.update(|job| job.finish(outcome, self.jobs.keep_for));
        // Until the disk has room, the result is served from memory.
        while let Err(error) = saved {
            tracing::warn!("{}: {}", self.id, error.message);
            tokio::time::sleep(SAVE_RETRY).await;
            saved = self.jobs.save(&self.job());
        }
        self.jobs.runs.lock().remove(&self.id);
    }

    pub(super) fn depends_on_us(&self) -> bool {
        let is_ours = self.site.lock().as_ref().is_some_and(Site::is_ours);
        let job = self.job.lock();
        !job.has_ended()
            && (is_ours
                || job.is_delegation && job.status != Status::Unknown
                || job.status == Status::Accepted && !job.is_stale)
    }

    pub(super) fn abandon(&self) {
        self.abandoned.store(true, Relaxed);
        self.cancelled.cancel();
    }

    /// Waits for the session's earlier jobs, since a prompt to a busy session would take over its
    /// turn. Returns false if the job was cancelled meanwhile.
    pub async fn wait_for_session(&self, session: &str) -> Result<bool> {
        while let Some(earlier) = self.jobs.ahead_of(&self.id, session)? {
            self.note(|job| job.queued_behind = Some(earlier.clone()));
            let earlier = [earlier];
            let ended = self.jobs.wait(&earlier, Duration::MAX, |jobs| {
                jobs[0].has_ended() || jobs[0].status == Status::Unknown
            });
            let Some(earlier) = self.cancelled.run_until_cancelled(ended).await else { break };
            if earlier.is_ok_and(|jobs| !jobs[0].has_ended()) {
                break;
            }
        }
        Ok(!self.cancelled.is_cancelled())
    }

    /// Records the prompt's id, then sends the prompt, once.
    pub async fn submit(
        &self,
        site: &Site,
        session: &Session,
        is_new: bool,
        prompt: &Prompt,
    ) -> Result<Turn> {
        let message_id = new_message_id();
        let mut turn = Turn::open(site, &session.id, &message_id, is_new).await?;
        self.attend(site);
        self.update(|job| {
            job.work.model =
                prompt.model.as_ref().or(session.model.as_ref()).map(ToString::to_string);
            (job.session_id, job.message_id, job.queued_behind) =
                (Some(session.id.clone()), Some(message_id), None)
        })?;
        match turn.submit(session, prompt).await {
            Ok(()) => self
                .note(|job| (job.status, job.activity, job.retry) = (Status::Running, None, None)),
            Err(error) if matches!(error.code, Code::HostUnreachable | Code::HostTimeout) => {
                self.note(|job| job.status = Status::Unknown);
                turn.catch_up(true);
            }
            Err(error) => return Err(error),
        }
        Ok(turn)
    }

    pub(super) fn attend(&self, site: &Site) {
        *self.site.lock() = Some(site.clone());
    }

    pub async fn follow(&self, mut turn: Turn) -> Ending {
        loop {
            match self.cancelled.run_until_cancelled(turn.next()).await {
                Some(Some(ending)) => return ending,
                Some(None) => self.show(&turn),
                None => return turn.stop().await,
            }
        }
    }

    /// Tells what the job is doing between turns.
    pub fn doing(&self, activity: &str) {
        self.note(|job| {
            (job.activity, job.retry) = (Some(activity.into()), None);
            if job.status == Status::InputRequired {
                job.set_inputs(&[]);
            }
        });
    }

    /// Copies what can be seen of the turn into the job. Text is not worth a write.
    pub fn show(&self, turn: &Turn) {
        let live = &turn.live;
        let mut job = self.job.lock();
        let stored = |job: &Job| {
            (job.status, job.inputs.clone(), job.retry.clone(), job.activity.clone(), job.is_stale)
        };
        let before = stored(&job);
        if !turn.is_catching_up() || !live.inputs.is_empty() {
            job.set_inputs(&live.inputs);
            job.is_stale = false;
        }
        job.retry.clone_from(&live.retry);
        job.activity = live.calls.last().map(|call| format!("using {}", call.name));
        job.message_id = turn.prompt_id().map(Into::into);
        if !live.text.is_empty() {
            job.work.text = live.text
                [live.text.ceil_char_boundary(live.text.len().saturating_sub(LIVE_TEXT_BYTES))..]
                .into();
        }
        let has_changed = before != stored(&job);
        drop(job);
        if has_changed {
            self.note(|_| {});
        }
    }

    /// Checks every response before sending any.
    pub(super) async fn answer(&self, responses: &[Response]) -> Result<()> {
        let _alone = self.answering.lock().await;
        let job = self.job();
        for (input, response) in job.match_responses(responses)? {
            let site = self
                .site
                .lock()
                .clone()
                .filter(|_| !self.cancelled.is_cancelled())
                .ok_or_else(|| not_pending(&input.id))?;
            site.answer(input, response).await?;
            self.note(|job| {
                job.answered.push(response.clone());
                if !job.has_ended() {
                    job.set_inputs(&job.inputs.clone());
                }
            });
        }
        Ok(())
    }
}

pub(super) fn abandoned() -> Error {
    Code::HostLost.error(
        "The ocmcp process that ran this job ended before the job did. Its worker no longer runs.",
    )
}
