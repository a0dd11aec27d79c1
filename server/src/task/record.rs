//! A task's record, which is also its stored form. Callers know it as a job.

use serde::{Deserialize, Serialize};

use super::{
    contract::Contract,
    report::{Report, Verdict},
};
use crate::{
    error::Error,
    opencode::{
        failures::Retry,
        input::{Input, Response},
        turn::End,
    },
    stamps,
};

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Task {
    pub id: String,
    /// The race that this task runs in.
    pub parent: Option<String>,
    pub title: Option<String>,
    pub host: String,
    pub directory: String,
    pub session_id: Option<String>,
    pub message_id: Option<String>,
    pub contract: Contract,
    pub phase: Phase,
    pub baseline: Option<Baseline>,
    pub progress: Progress,
    pub report: Report,
    pub created_at: i64,
    pub updated_at: i64,
    pub expires_at: Option<i64>,
}

/// Each phase is stored before it acts.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    #[default]
    Queued,
    Preparing,
    Working,
    Checking,
    Landing,
    Completed,
    Cancelled,
    Failed(Error),
}

/// The files as they were before the worker started. The tree store keeps them under the task's id,
/// so that another process can tell what changed after a crash.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Baseline {
    OfProject,
    OfCopy,
}

/// What can be seen of a task while it runs.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Progress {
    pub delivery: Delivery,
    /// An earlier job of the same session, which must end first.
    pub queued_behind: Option<String>,
    pub blocked_by: Option<Blocker>,
    pub inputs: Vec<Input>,
    pub answered: Vec<Response>,
    pub retry: Option<Retry>,
    pub activity: Option<String>,
    /// It was just taken over, and the host has not yet told how it stands.
    #[serde(skip)]
    pub is_stale: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    #[default]
    Unsent,
    Sent,
    /// The prompt may or may not have arrived. It is never sent again.
    InDoubt,
}

/// A job that is in the way, and that will not move until someone answers it.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Blocker {
    pub job_id: String,
    pub question: String,
}

/// A task's state in the words of the job tools.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Accepted,
    Running,
    InputRequired,
    Unknown,
    Completed,
    Failed,
    Cancelled,
}

impl Task {
    pub fn new(host: &str, directory: &str, title: Option<String>, contract: Contract) -> Self {
        let now = stamps::now();
        Self {
            id: format!("job_{}", stamps::random()),
            host: host.into(),
            directory: directory.into(),
            title,
            contract,
            created_at: now,
            updated_at: now,
            ..Self::default()
        }
    }

    pub fn status(&self) -> Status {
        match (&self.phase, self.progress.delivery) {
            (Phase::Completed, _) => Status::Completed,
            (Phase::Cancelled, _) => Status::Cancelled,
            (Phase::Failed(_), _) => Status::Failed,
            _ if !self.progress.inputs.is_empty() => Status::InputRequired,
            (_, Delivery::InDoubt) => Status::Unknown,
            (Phase::Queued | Phase::Preparing | Phase::Working, Delivery::Unsent) => {
                Status::Accepted
            }
            _ => Status::Running,
        }
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.phase, Phase::Completed | Phase::Cancelled | Phase::Failed(_))
    }

    /// Nothing more happens until the caller acts.
    pub fn is_settled(&self) -> bool {
        self.has_ended() || self.status() == Status::InputRequired
    }

    pub fn error(&self) -> Option<&Error> {
        if let Phase::Failed(error) = &self.phase { Some(error) } else { None }
    }

    /// Why whoever waits for this task would wait for ever.
    pub fn as_blocker(&self) -> Option<Blocker> {
        let own = |input: &Input| Blocker { job_id: self.id.clone(), question: input.to_string() };
        self.progress.inputs.first().map(own).or_else(|| self.progress.blocked_by.clone())
    }

    /// The id under which the tree store has its undo record or its held work.
    pub fn work_id(&self) -> &str {
        self.report.recorded_as.as_deref().unwrap_or(&self.id)
    }

    /// Its held work has landed.
    pub fn note_applied(&mut self) {
        let report = &mut self.report;
        (report.applied, report.can_undo, report.is_held, report.undone) =
            (Some(true), true, false, false);
        report.patch = None;
    }

    /// Its held work has landed as part of a follow-up's.
    pub fn note_superseded(&mut self) {
        (self.report.is_held, self.report.patch) = (false, None);
    }

    pub fn note_undone(&mut self) {
        (self.report.can_undo, self.report.undone) = (false, true);
    }

    pub fn finish(&mut self, end: End, mut report: Report, now: i64) {
        // Text that was only streamed is all there is of a turn whose host was lost.
        if report.work.text.is_empty() && end != End::Completed {
            report.work.text = std::mem::take(&mut self.report.work.text);
        }
        report.verdict =
            self.contract.is_guarded().then(|| Verdict::of(&end, &self.contract, &report));
        report.duration_ms = now - self.created_at;
        self.report = report;
        self.phase = match end {
            End::Completed => Phase::Completed,
            End::Cancelled => Phase::Cancelled,
            End::Failed(error) => Phase::Failed(error),
        };
        let answered = std::mem::take(&mut self.progress.answered);
        self.progress = Progress { answered, ..Progress::default() };
        (self.baseline, self.updated_at) = (None, now);
    }
}

impl Progress {
    /// A host may still list an input that was just answered.
    pub fn set_inputs(&mut self, inputs: &[Input]) {
        let is_open = |input: &&Input| self.answered.iter().all(|response| response.id != input.id);
        self.inputs = inputs.iter().filter(is_open).cloned().collect();
    }
}
