//! A task in the process that drives it: its live record, and the means to store, answer and stop it.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::table::Table;
use crate::{
    error::{Code, Error, Result},
    opencode::{
        Site,
        input::{Input, Response, not_pending},
        turn::End,
    },
    stamps,
    task::{Phase, Progress, Report, Status, Task},
};

const SAVE_RETRY: Duration = Duration::from_secs(1);
/// As long as the tree store keeps held work, which is of use only with its task's contract.
const HELD_FOR_MS: i64 = 7 * 24 * 3600 * 1000;

/// How a task's work ended.
pub struct Outcome {
    pub end: End,
    pub report: Report,
}

impl From<End> for Outcome {
    fn from(end: End) -> Self {
        Self { end, report: Report::default() }
    }
}

pub struct Run {
    pub id: String,
    pub cancelled: CancellationToken,
    task: Mutex<Task>,
    table: Arc<Table>,
    changes: watch::Sender<()>,
    /// Where its current turn runs.
    site: Mutex<Option<Site>>,
    answering: tokio::sync::Mutex<()>,
    is_abandoned: AtomicBool,
    is_save_queued: AtomicBool,
}

impl Run {
    pub(super) fn new(task: Task, table: Arc<Table>, changes: watch::Sender<()>) -> Arc<Self> {
        Arc::new(Self {
            id: task.id.clone(),
            cancelled: CancellationToken::new(),
            task: task.into(),
            table,
            changes,
            site: None.into(),
            answering: ().into(),
            is_abandoned: false.into(),
            is_save_queued: false.into(),
        })
    }

    pub fn task(&self) -> Task {
        self.task.lock().clone()
    }

    pub fn has_prompt(&self, id: &str) -> bool {
        self.task.lock().message_id.as_deref() == Some(id)
    }

    /// Returns once the phase is stored.
    pub async fn enter(self: &Arc<Self>, phase: Phase) -> Result<()> {
        if self.task.lock().phase == phase {
            Ok(())
        } else {
            self.commit(|task| task.phase = phase).await
        }
    }

    /// Changes the task, and returns once that is stored.
    pub async fn commit(self: &Arc<Self>, change: impl FnOnce(&mut Task)) -> Result<()> {
        self.publish(change);
        self.save().await
    }

    /// Changes what the task shows of its progress. That is stored in the background, since the
    /// host could tell it again.
    pub fn note(self: &Arc<Self>, change: impl FnOnce(&mut Progress)) {
        let mut task = self.task.lock();
        let before = task.progress.clone();
        change(&mut task.progress);
        let has_changed = task.progress != before;
        drop(task);
        if !has_changed {
            return;
        }
        self.publish(|_| {});
        if !self.is_save_queued.swap(true, Relaxed) {
            let run = self.clone();
            let save = async move { run.save().await.inspect_err(warn) };
            tokio::spawn(save.in_current_span());
        }
    }

    /// Shows the end of what the model is writing. That is not worth a write.
    pub fn show_text(&self, text: &str) {
        self.task.lock().report.work.text = text.into();
    }

    /// Tells what the task is doing between turns.
    pub fn doing(self: &Arc<Self>, activity: &str) {
        self.note(|progress| {
            (progress.activity, progress.retry) = (Some(activity.into()), None);
            (progress.inputs, progress.blocked_by) = (Vec::new(), None);
        });
    }

    pub fn attend(&self, site: &Site) {
        *self.site.lock() = Some(site.clone());
    }

    fn publish(&self, change: impl FnOnce(&mut Task)) {
        let mut task = self.task.lock();
        change(&mut task);
        task.updated_at = stamps::now();
        self.changes.send_replace(());
    }

    async fn save(self: &Arc<Self>) -> Result<()> {
        let run = self.clone();
        let latest = move || {
            run.is_save_queued.store(false, Relaxed);
            run.task()
        };
        self.table.save(latest).await
    }

    /// Returns once the end is stored. Until the disk has room, it is served from memory.
    pub(super) async fn finish(
        self: &Arc<Self>,
        Outcome { mut end, report }: Outcome,
        keep_for: i64,
    ) {
        if end == End::Cancelled && self.is_abandoned.load(Relaxed) {
            end = End::Failed(abandoned());
        }
        self.site.lock().take();
        let (mut ended, now) = (self.task(), stamps::now());
        let keep_for = if report.is_held { keep_for.max(HELD_FOR_MS) } else { keep_for };
        ended.finish(end, report, now);
        ended.expires_at = Some(now + keep_for);
        tracing::info!("ended as {:?}", ended.status());
        // A caller that is told first could exit before the end is stored.
        let stored = ended.clone();
        let mut saved = self.table.save(|| stored).await.inspect_err(warn);
        self.publish(|task| *task = ended);
        while saved.is_err() {
            tokio::time::sleep(SAVE_RETRY).await;
            saved = self.save().await;
        }
    }

    /// Whether it would break off if this process ended now.
    pub(super) fn depends_on_us(&self) -> bool {
        let is_ours = self.site.lock().as_ref().is_some_and(Site::is_ours);
        let task = self.task.lock();
        let status = task.status();
        !task.has_ended()
            && (is_ours
                || task.contract.is_guarded() && status != Status::Unknown
                || status == Status::Accepted && !task.progress.is_stale)
    }

    pub(super) fn abandon(&self) {
        self.is_abandoned.store(true, Relaxed);
        self.cancelled.cancel();
    }

    /// Checks every response before sending any.
    pub(super) async fn answer(self: &Arc<Self>, responses: &[Response]) -> Result<()> {
        let _alone = self.answering.lock().await;
        let progress = self.task().progress;
        for (input, response) in match_responses(&progress, responses)? {
            let site = self.site.lock().clone().filter(|_| !self.cancelled.is_cancelled());
            site.ok_or_else(|| not_pending(&input.id))?.answer(input, response).await?;
            let record = |Task { progress, .. }: &mut Task| {
                progress.answered.push(response.clone());
                progress.set_inputs(&progress.inputs.clone());
            };
            _ = self.commit(record).await.inspect_err(warn);
        }
        Ok(())
    }
}

/// Pairs each new response with its input. A repeat is left out; a changed or late one is an error.
pub(super) fn match_responses<'a>(
    progress: &'a Progress,
    responses: &'a [Response],
) -> Result<Vec<(&'a Input, &'a Response)>> {
    let mut pairs: Vec<(&Input, &Response)> = Vec::new();
    for response in responses {
        let mut earlier = progress.answered.iter().chain(pairs.iter().map(|(_, given)| *given));
        match earlier.find(|earlier| earlier.id == response.id) {
            Some(earlier) if earlier.says_the_same_as(response) => {}
            Some(_) => {
                let why = format!("The input {} already has a different answer.", response.id);
                return Err(Code::Conflict.error(why));
            }
            None => {
                let input = progress.inputs.iter().find(|input| input.id == response.id);
                let input = input.ok_or_else(|| not_pending(&response.id))?;
                response.check(input)?;
                pairs.push((input, response));
            }
        }
    }
    Ok(pairs)
}

pub fn abandoned() -> Error {
    Code::HostLost.error(
        "The ocmcp process that ran this job ended before the job did. Its worker no longer runs.",
    )
}

fn warn(error: &Error) {
    tracing::warn!("{}", error.message);
}
