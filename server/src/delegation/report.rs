//! The account of a delegation that its caller gets.

use std::path::PathBuf;

use ocmcp_tree::{Changes, GitChange, Scope};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Plan, check::Verdict, choice::alternatives};
use crate::{
    blocking,
    error::Code,
    jobs::{Outcome, Run},
    opencode::{
        records::{ModelChoice, Tokens},
        shaping::{holds, object},
        turn::{End, Work},
    },
    stamps,
};

const SCHEMA: &str = "opencode-bridge.result.v1";
const MAX_DIFF_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    VerifiedPass,
    CompletedUnverified,
    VerifiedFailAfterRetries,
    TimedOut,
    QuotaExceeded,
    ModelUnavailable,
    ExecutionError,
    Cancelled,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TimeoutReason {
    IdleStall,
    MaxTimeReached,
}

#[derive(Serialize)]
pub struct FailedModel {
    pub model: Option<String>,
    pub attempts: u32,
    pub reason: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Racer {
    pub model: String,
    pub won: bool,
    pub status: Status,
    pub cost: f64,
    pub tokens: Tokens,
    pub job_id: String,
}

#[derive(Default)]
pub struct Report {
    /// Of all turns together, with the last text.
    pub work: Work,
    pub failed_models: Vec<FailedModel>,
    pub timeout_reason: Option<TimeoutReason>,
    pub extensions: usize,
    pub heal_attempts: usize,
    pub verdict: Option<Verdict>,
    pub unexpected: Vec<String>,
    pub changed_by_check: Vec<String>,
    pub changed_meanwhile: Vec<String>,
    pub warnings: Vec<String>,
    pub can_undo: bool,
    /// Whether a worktree's changes reached the project.
    pub applied: Option<bool>,
    pub patch: Option<PathBuf>,
    pub racers: Vec<Racer>,
    touched: Vec<String>,
    diff_stat: String,
    has_committed: bool,
}

impl Status {
    pub fn of(end: &End, report: &Report) -> Self {
        match end {
            End::Completed if report.verdict.as_ref().is_some_and(Verdict::passed) => {
                Self::VerifiedPass
            }
            End::Completed => Self::CompletedUnverified,
            End::Cancelled => Self::Cancelled,
            End::Failed(error) => match error.code {
                Code::QuotaExceeded => Self::QuotaExceeded,
                Code::ModelUnavailable => Self::ModelUnavailable,
                Code::TimedOut => Self::TimedOut,
                Code::VerifyFailed => Self::VerifiedFailAfterRetries,
                _ => Self::ExecutionError,
            },
        }
    }
}

impl Report {
    pub(super) fn add(&mut self, turn: Work, asked: Option<&ModelChoice>) {
        if !turn.text.is_empty() {
            self.work.text = turn.text;
        }
        self.work.model = asked.map(ModelChoice::to_string).or(turn.model);
        self.work.tools.extend(turn.tools);
        self.work.tokens += turn.tokens;
        self.work.add_cost(turn.cost);
    }

    pub(super) fn describe(&mut self, changes: &Changes, scope: &Scope) {
        (self.touched, self.unexpected, self.diff_stat) =
            (changes.paths(), changes.outside(scope), changes.diff_stat());
        for event in &changes.git {
            let change = &event.change;
            self.has_committed |= matches!(change, GitChange::HeadMoved { .. });
            if let GitChange::ControlFileChanged { path } = change
                && !scope.entries().is_empty()
            {
                self.unexpected.push(path.clone());
            }
            self.warnings.push(format!("Git: {event}. Undo does not revert that."));
        }
        for (folders, fate) in [
            (&changes.ignored_folders_created, "Ignored folders appeared, and are not tracked"),
            (
                &changes.ignored_folders_removed,
                "Ignored folders were removed, and cannot be restored",
            ),
            (&changes.unreadable, "Changes here are unknown, since it could not be read"),
        ] {
            self.warnings
                .extend((!folders.is_empty()).then(|| format!("{fate}: {}.", folders.join(", "))));
        }
        self.unexpected.extend(
            changes
                .ignored_folders_removed
                .iter()
                .filter(|folder| !scope.contains(folder))
                .cloned(),
        );
    }

    pub(super) async fn keep_diff(&mut self, run: &Run, changes: &Changes) {
        let changes = changes.clone();
        let diff = blocking(move || changes.patch()).await.map_err(Into::into);
        if let Err(error) = diff.and_then(|diff| {
            run.jobs.save_diff(&run.id, &diff[..diff.floor_char_boundary(MAX_DIFF_BYTES)])
        }) {
            tracing::warn!("{}: {error}", run.id);
        }
    }

    pub(super) async fn conclude(self, end: End, run: &Run, plan: &Plan) -> Outcome {
        let (job, status) = (run.job(), Status::of(&end, &self));
        let verdict = self.verdict.as_ref().map(|verdict| json!({ "passed": verdict.passed(), "exitCode": verdict.exit_code, "output": verdict.output }));
        let mut report = json!({
            "schema": SCHEMA,
            "status": status,
            "workerSummary": self.work.text,
            "touchedFiles": self.touched,
            "unexpectedFiles": self.unexpected,
            "diffStat": self.diff_stat,
            "verifyResult": verdict,
            "unauthorizedCommitDetected": self.has_committed,
            "healAttemptsUsed": self.heal_attempts,
            "modelUsed": self.work.model,
            "fallbackAttempts": self.failed_models,
            "agentMode": if plan.contract.read_only { "plan" } else { "build" },
            "timeoutReason": self.timeout_reason.filter(|_| status == Status::TimedOut),
            "extensionsGranted": self.extensions,
            "durationMs": stamps::now() - job.created_at,
            "tokens": self.work.tokens,
            "cost": self.work.cost,
            "sessionId": job.session_id,
            "jobId": job.id,
        });
        let refused: Vec<_> = self
            .work
            .tools
            .iter()
            .filter(|call| call.refused)
            .map(|call| json!({ "name": call.name, "target": call.target }))
            .collect();
        let when_given = [
            ("changedByCheck", json!(self.changed_by_check)),
            ("changedMeanwhile", json!(self.changed_meanwhile)),
            ("warnings", json!(self.warnings)),
            ("notesUsed", json!(plan.brief.notes.note_ids)),
            ("refusedCalls", json!(refused)),
            ("canUndo", json!(self.can_undo)),
            ("patch", json!(self.patch)),
            ("race", json!(self.racers)),
        ];
        let mut more: Vec<(&str, Value)> =
            when_given.into_iter().filter(|(_, value)| holds(value)).collect();
        more.push(("applied", json!(self.applied)));
        if let End::Failed(error) = &end {
            more.extend([
                ("code", json!(error.code)),
                ("message", json!(error.message)),
                ("actionRequired", json!(error.next)),
            ]);
        }
        if matches!(status, Status::QuotaExceeded | Status::ModelUnavailable) {
            let failed: Vec<&str> =
                self.failed_models.iter().filter_map(|failed| failed.model.as_deref()).collect();
            let key =
                if status == Status::QuotaExceeded { "exhaustedModel" } else { "requestedModel" };
            more.extend([
                (key, json!(self.work.model)),
                ("availableRecommendedModels", json!(alternatives(&plan.site, &failed).await)),
            ]);
        }
        crate::opencode::shaping::extend(&mut report, object(more));
        Outcome { end, work: self.work, report: Some(report) }
    }
}
