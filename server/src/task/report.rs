//! The one account of what a task did. Every result that a caller sees is a projection of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::contract::Contract;
use crate::{
    error::Code,
    opencode::{
        records::{ModelChoice, Tokens},
        turn::{End, Work},
    },
};

#[derive(Debug, Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Report {
    /// Only a guarded task that has ended has one.
    pub verdict: Option<Verdict>,
    /// Of all turns together, with the last text.
    pub work: Work,
    pub duration_ms: i64,
    pub failed_models: Vec<FailedModel>,
    /// Models to try in place of those that failed.
    pub alternatives: Vec<String>,
    pub timeout_reason: Option<TimeoutReason>,
    pub extensions: u32,
    pub heal_rounds: u32,
    pub check: Option<CheckResult>,
    pub confinement: Option<Confined>,
    pub notes_used: Vec<String>,
    pub warnings: Vec<String>,
    pub racers: Vec<Racer>,

    pub touched: Vec<String>,
    /// Packages that the worker added to folders such as `node_modules`.
    pub packages: Vec<String>,
    pub diff_stat: String,
    /// The whole diff, if it is short enough to show unasked.
    pub short_diff: Option<String>,
    pub unexpected: Vec<String>,
    /// Files in which the worker threw away the user's uncommitted work.
    pub discarded: Vec<String>,
    /// Existing tests, their configuration, and what the check runs, where the worker changed them.
    pub changed_check_files: Vec<String>,
    pub changed_by_check: Vec<String>,
    pub changed_meanwhile: Vec<String>,
    pub has_committed: bool,

    /// Whether work that was done in a copy reached the project.
    pub applied: Option<bool>,
    pub is_held: bool,
    pub patch: Option<PathBuf>,
    pub can_undo: bool,
    pub undone: bool,
    /// The task whose id the undo record or the held work has, if that is another one.
    pub recorded_as: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    VerifiedPass,
    CompletedUnverified,
    NoChanges,
    VerifiedFailAfterRetries,
    CheckChanged,
    TimedOut,
    QuotaExceeded,
    ModelUnavailable,
    ExecutionError,
    Cancelled,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum TimeoutReason {
    IdleStall,
    MaxTimeReached,
    CheckTimedOut,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CheckResult {
    /// `None` if it was stopped.
    pub exit_code: Option<i32>,
    /// The part of its output that explains a failure, without colours or secrets.
    pub output: String,
}

/// The confinement that was in force.
#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct Confined {
    pub name: String,
    pub lacks: Vec<String>,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
pub struct FailedModel {
    pub model: Option<String>,
    pub attempts: u32,
    pub reason: ModelFailure,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ModelFailure {
    QuotaExceeded,
    ModelError,
}

#[derive(Debug, Clone, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Racer {
    pub model: String,
    pub won: bool,
    pub status: Verdict,
    pub cost: f64,
    pub tokens: Tokens,
    pub job_id: String,
}

impl Verdict {
    pub fn of(end: &End, contract: &Contract, report: &Report) -> Self {
        let has_changes = !report.touched.is_empty() || !report.packages.is_empty();
        match end {
            End::Completed if contract.writes() && !has_changes => Self::NoChanges,
            End::Completed if report.check.as_ref().is_some_and(CheckResult::passed) => {
                Self::VerifiedPass
            }
            End::Completed => Self::CompletedUnverified,
            End::Cancelled => Self::Cancelled,
            End::Failed(error) => match error.code {
                Code::QuotaExceeded => Self::QuotaExceeded,
                Code::ModelUnavailable => Self::ModelUnavailable,
                Code::TimedOut => Self::TimedOut,
                Code::VerifyFailed if !has_changes && report.check.is_some() => Self::NoChanges,
                Code::VerifyFailed => Self::VerifiedFailAfterRetries,
                Code::CheckChanged => Self::CheckChanged,
                _ => Self::ExecutionError,
            },
        }
    }

    pub fn is_success(self) -> bool {
        matches!(self, Self::VerifiedPass | Self::CompletedUnverified)
    }
}

impl std::fmt::Display for Confined {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.name)?;
        if self.lacks.is_empty() {
            Ok(())
        } else {
            write!(out, ", which lacks {}", self.lacks.join("; "))
        }
    }
}

impl CheckResult {
    pub fn passed(&self) -> bool {
        self.exit_code == Some(0)
    }
}

impl ModelFailure {
    /// `None` for an ending that another model would not mend.
    pub fn of(end: &End) -> Option<Self> {
        let End::Failed(error) = end else { return None };
        match error.code {
            Code::QuotaExceeded => Some(Self::QuotaExceeded),
            Code::ModelUnavailable | Code::ProviderAuth | Code::ProviderError => {
                Some(Self::ModelError)
            }
            _ => None,
        }
    }
}

impl Report {
    pub fn add_turn(&mut self, turn: Work, asked: Option<&ModelChoice>) {
        if !turn.text.is_empty() {
            self.work.text = turn.text;
        }
        self.work.structured = turn.structured;
        self.work.model = asked.map(ModelChoice::to_string).or(turn.model);
        self.work.tools.extend(turn.tools);
        self.work.tokens += turn.tokens;
        self.work.add_cost(turn.cost);
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        let warning = warning.into();
        if !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    /// Warns with `what`, followed by the names, unless there are none.
    pub fn warn_of(&mut self, what: &str, names: &[String]) {
        if !names.is_empty() {
            self.warn(format!("{what}: {}.", crate::error::some_of(names)));
        }
    }
}
