//! Gets one prompt done: within the time limits, and on the next model when one gives out.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::{
    Plan, Report,
    report::{FailedModel, TimeoutReason},
    session::WorkerSession,
};
use crate::{
    error::{Code, Error, Result},
    jobs::Run,
    opencode::{
        Site,
        failures::Cause,
        input::Response,
        records::ModelChoice,
        turn::{Attachment, End, Ending, Prompt, Turn},
    },
};

/// A worker heard from this recently gets more time.
const STILL_AT_WORK: Duration = Duration::from_secs(30);
const HANDOVER: &str =
    "The model before you could not go on. Finish the task above from where it stands.";

pub(super) struct Worker<'a> {
    pub run: &'a Run,
    pub plan: &'a Plan,
    pub site: Site,
    pub session: WorkerSession,
    /// The current model and those still to try.
    pub models: &'a [ModelChoice],
    pub report: Report,
}

impl Worker<'_> {
    pub async fn work_on(&mut self, text: String, files: &[Attachment]) -> Result<End> {
        let mut prompt = Prompt {
            text,
            files: files.to_vec(),
            agent: Some(self.plan.agent.name.clone()),
            ..Prompt::default()
        };
        let mut pauses = 1;
        loop {
            if self.run.cancelled.is_cancelled() {
                return Ok(End::Cancelled);
            }
            prompt.model = self.models.first().cloned();
            self.site = self.site.reopened().await?;
            let session = &mut self.session;
            let turn = self
                .run
                .submit(&self.site, &session.record, std::mem::take(&mut session.is_new), &prompt)
                .await?;
            session.record.agent.clone_from(&prompt.agent);
            session.record.model = prompt.model.clone().or(session.record.model.take());

            let (Ending { end, work, retry_after }, attempts) = self.watch(turn).await;
            if work.tools.iter().any(|call| call.background) {
                self.site.stop_session(&self.session.record.id).await?;
                self.report
                    .warnings
                    .push("The worker had left work in the background, which was stopped.".into());
            }
            let saw_prompt = work.model.is_some();
            self.report.add(work, prompt.model.as_ref());
            let End::Failed(error) = &end else { return Ok(end) };
            if let Some(pause) =
                retry_after.filter(|_| pauses < self.plan.brief.policy.retries_per_model)
            {
                pauses += 1;
                self.run.cancelled.run_until_cancelled(tokio::time::sleep(pause)).await;
                continue;
            }
            let reason = match error.code {
                Code::QuotaExceeded => "QUOTA_EXCEEDED",
                Code::ModelUnavailable | Code::ProviderAuth | Code::ProviderError => "MODEL_ERROR",
                _ => return Ok(end),
            };
            self.report.failed_models.push(FailedModel {
                model: self.report.work.model.clone(),
                attempts,
                reason,
            });
            match self.models {
                [_, fallbacks @ ..] if !fallbacks.is_empty() => self.models = fallbacks,
                _ => return Ok(end),
            }
            if saw_prompt {
                (prompt.text, prompt.files) = (HANDOVER.into(), Vec::new());
            }
        }
    }

    /// Also gives the number of requests that the model refused, at least one.
    async fn watch(&mut self, mut turn: Turn) -> (Ending, u32) {
        let policy = self.plan.brief.policy;
        let (mut heard_at, mut attempts, mut extensions) = (Instant::now(), 1, 0);
        let mut deadline = heard_at + millis(policy.timeout_ms);
        let failure = loop {
            let waits_for_caller = !turn.live.inputs.is_empty();
            let stalled_at = heard_at
                + millis(if turn.live.is_occupied() || turn.live.retry.is_some() {
                    usize::MAX
                } else {
                    policy.idle_timeout_ms
                });
            tokio::select! {
                biased;
                () = self.run.cancelled.cancelled() => return (turn.stop().await, attempts),
                () = sleep_until(deadline.min(stalled_at)), if !waits_for_caller => {
                    if stalled_at <= deadline {
                        break self.timed_out(TimeoutReason::IdleStall, policy.idle_timeout_ms);
                    }
                    if extensions == policy.max_adaptive_extensions || heard_at.elapsed() > STILL_AT_WORK {
                        break self.timed_out(TimeoutReason::MaxTimeReached, policy.timeout_ms);
                    }
                    (deadline, extensions) = (deadline + millis(policy.adaptive_extension_ms), extensions + 1);
                    self.report.extensions += 1;
                    continue;
                }
                ending = turn.next() => if let Some(ending) = ending { return (ending, attempts) },
            }
            // The time that the caller takes to answer is not the worker's.
            if waits_for_caller {
                deadline += heard_at.elapsed();
            }
            heard_at = Instant::now();
            if let Some(retry) = &turn.live.retry {
                attempts = attempts.max(retry.attempt);
                if retry.cause() == Cause::SpentQuota
                    || retry.at - crate::stamps::now() > 300_000
                    || retry.attempt as usize >= policy.retries_per_model
                {
                    break retry.to_error();
                }
            }
            if self.plan.brief.unattended
                && let Err(error) = self.refuse_inputs(&mut turn).await
            {
                break error;
            }
            self.run.show(&turn);
        };
        let mut ending = turn.stop().await;
        if ending.end == End::Cancelled {
            ending.end = End::Failed(failure);
        }
        (ending, attempts)
    }

    async fn refuse_inputs(&self, turn: &mut Turn) -> Result<()> {
        for input in std::mem::take(&mut turn.live.inputs) {
            self.site.answer(&input, &Response::unattended(&input)).await?;
        }
        Ok(())
    }

    fn timed_out(&mut self, reason: TimeoutReason, limit_ms: usize) -> Error {
        self.report.timeout_reason = Some(reason);
        let how = if reason == TimeoutReason::IdleStall {
            "showed no sign of work for"
        } else {
            "ran past its"
        };
        Code::TimedOut
            .error(format!("The worker {how} {} s, and was stopped.", limit_ms as f64 / 1000.0))
    }
}

fn millis(count: usize) -> Duration {
    // Beyond a year, adding it to an instant could overflow.
    Duration::from_millis((count as u64).min(1 << 35))
}
