//! Sends one prompt and follows its turn to the end, within the task's limits.

use std::{sync::Arc, time::Duration};

use tokio::time::{Instant, sleep_until};

use crate::{
    error::{Code, Error, Result},
    jobs::Run,
    opencode::{
        Site, Supervisor, WorkerLimits,
        input::Response,
        records::Session,
        turn::{End, Ending, Prompt, Turn, new_message_id},
    },
    stamps,
    task::{
        Contract, Delivery, Limits, Phase, TimeoutReason,
        watchdog::{Doing, Watchdog},
    },
};

/// How much of an answer's end a running job shows.
const LIVE_TEXT_BYTES: usize = 2000;

/// A session that takes a task's prompts.
pub(super) struct Worker {
    pub site: Site,
    pub session: Session,
    /// It has had no prompt, and so has no subagents from earlier turns.
    pub is_new: bool,
}

/// One turn under observation.
pub(super) struct Watch<'a> {
    pub run: &'a Arc<Run>,
    pub site: &'a Site,
    pub contract: &'a Contract,
    /// Absent where no sandbox is wanted.
    pub vetting: Option<(WorkerLimits, Arc<dyn Supervisor>)>,
    pub has_fallback: bool,
}

pub(super) struct Watched {
    pub ending: Ending,
    /// How many requests the provider refused, at least one.
    pub attempts: u32,
    pub extensions: u32,
    pub timeout_reason: Option<TimeoutReason>,
}

impl Worker {
    /// Stores the prompt's id, then sends the prompt, once.
    pub async fn submit(
        &mut self,
        run: &Arc<Run>,
        prompt: &Prompt,
        id: Option<String>,
    ) -> Result<Turn> {
        let (id, is_new) = (id.unwrap_or_else(new_message_id), std::mem::take(&mut self.is_new));
        let mut turn = Turn::open(&self.site, &self.session.id, &id, is_new).await?;
        run.attend(&self.site);
        let model = prompt.model.clone().or(self.session.model.clone());
        run.commit(|task| {
            task.report.work.model = model.as_ref().map(ToString::to_string);
            (task.session_id, task.message_id) = (Some(self.session.id.clone()), Some(id));
            (task.phase, task.progress.queued_behind, task.progress.blocked_by) =
                (Phase::Working, None, None);
        })
        .await?;
        let delivery = match turn.submit(&self.session, prompt).await {
            Ok(()) => Delivery::Sent,
            Err(error) if matches!(error.code, Code::HostUnreachable | Code::HostTimeout) => {
                turn.catch_up(true);
                Delivery::InDoubt
            }
            Err(error) => return Err(error),
        };
        run.note(|progress| {
            (progress.delivery, progress.activity, progress.retry) = (delivery, None, None)
        });
        (self.session.model, self.session.agent) =
            (model, prompt.agent.clone().or(self.session.agent.take()));
        Ok(turn)
    }
}

impl Watch<'_> {
    pub async fn follow(&self, mut turn: Turn) -> Watched {
        let (start, limits) = (Instant::now(), self.contract.limits);
        let mut watchdog = limits.map(Watchdog::new);
        let (mut attempts, mut timeout_reason) = (1, None);
        let stopped = loop {
            let alarm = watchdog
                .as_ref()
                .and_then(Watchdog::alarm)
                .and_then(|time| start.checked_add(time));
            tokio::select! {
                biased;
                () = self.run.cancelled.cancelled() => break Err(End::Cancelled),
                () = sleep_until(alarm.unwrap_or(start)), if alarm.is_some() => {
                    timeout_reason = watchdog.as_mut().and_then(|watchdog| watchdog.ring(start.elapsed()));
                    match timeout_reason.zip(limits) {
                        Some((reason, limits)) => break Err(End::Failed(timed_out(reason, limits))),
                        None => continue,
                    }
                }
                ending = turn.next() => if let Some(ending) = ending { break Ok(ending) },
            }
            if let Err(error) = self.answer_what_we_can(&mut turn).await {
                break Err(End::Failed(error));
            }
            if let Some(watchdog) = &mut watchdog {
                watchdog.hear(start.elapsed(), doing(&turn));
                if let Some(retry) = &turn.live.retry {
                    attempts = attempts.max(retry.attempt);
                    let pause = Duration::from_millis((retry.at - stamps::now()).max(0) as u64);
                    if !watchdog.waits_out(retry.cause(), retry.attempt, pause, self.has_fallback) {
                        break Err(End::Failed(retry.to_error()));
                    }
                }
            }
            self.show(&turn).await;
        };
        self.note_prompt_id(&turn).await;
        let ending = match stopped {
            Ok(ending) => ending,
            Err(why) => match turn.stop().await {
                stopped if stopped.end == End::Cancelled => {
                    Ending { end: why, retry_after: None, ..stopped }
                }
                ended_anyway => ended_anyway,
            },
        };
        let extensions = watchdog.map_or(0, |watchdog| watchdog.extensions);
        Watched { ending, attempts, extensions, timeout_reason }
    }

    /// Leaves only the inputs that are the caller's to answer.
    async fn answer_what_we_can(&self, turn: &mut Turn) -> Result<()> {
        let shown =
            if turn.live.inputs.is_empty() { Vec::new() } else { self.run.task().progress.inputs };
        for input in std::mem::take(&mut turn.live.inputs) {
            let mut response = None;
            if let Some((limits, supervisor)) =
                self.vetting.as_ref().filter(|_| !shown.contains(&input))
            {
                response = self.site.vet(&input, limits, supervisor).await;
            }
            match response
                .or_else(|| self.contract.unattended.then(|| Response::unattended(&input)))
            {
                Some(response) => match self.site.answer(&input, &response).await {
                    Err(error) if error.code != Code::RequestNotPending => return Err(error),
                    _ => {}
                },
                None => turn.live.inputs.push(input),
            }
        }
        Ok(())
    }

    /// OpenCode 2.x chooses the id of a slash command's prompt itself.
    async fn note_prompt_id(&self, turn: &Turn) {
        if let Some(id) = turn.prompt_id().filter(|id| !self.run.has_prompt(id)) {
            _ = self.run.commit(|task| task.message_id = Some(id.into())).await;
        }
    }

    /// Copies what can be seen of the turn into the task.
    async fn show(&self, turn: &Turn) {
        let live = &turn.live;
        if !live.text.is_empty() {
            let start =
                live.text.ceil_char_boundary(live.text.len().saturating_sub(LIVE_TEXT_BYTES));
            self.run.show_text(&live.text[start..]);
        }
        self.note_prompt_id(turn).await;
        self.run.note(|progress| {
            if !turn.is_catching_up() || !live.inputs.is_empty() {
                progress.set_inputs(&live.inputs);
                (progress.delivery, progress.is_stale) = (Delivery::Sent, false);
            }
            progress.retry.clone_from(&live.retry);
            progress.activity = live.calls.last().map(|call| match &call.target {
                Some(target) => format!("using {}: {}", call.name, crate::error::excerpt(target)),
                None => format!("using {}", call.name),
            });
        });
    }
}

fn doing(turn: &Turn) -> Doing {
    match &turn.live {
        live if !live.inputs.is_empty() => Doing::Asking,
        live if live.is_occupied() => Doing::Occupied,
        live if live.retry.as_ref().is_some_and(|retry| retry.at > stamps::now()) => {
            Doing::Occupied
        }
        _ => Doing::Generating,
    }
}

fn timed_out(reason: TimeoutReason, limits: Limits) -> Error {
    let (how, milliseconds) = match reason {
        TimeoutReason::IdleStall => ("showed no sign of work for", limits.idle_timeout_ms),
        _ => ("ran past its", limits.timeout_ms),
    };
    Code::TimedOut
        .error(format!("The worker {how} {} s, and was stopped.", milliseconds as f64 / 1000.0))
}
