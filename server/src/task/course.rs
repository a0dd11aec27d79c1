//! The course of a task: from the step that it took and what came of it, the step to take next.

use std::time::Duration;

use super::{contract::Contract, record::Phase, report::ModelFailure};
use crate::{
    advice,
    error::{Code, Error, some_of},
    opencode::turn::End,
};

/// A project that changes during every check would otherwise keep a task from ever ending.
const MOST_RECHECKS: u32 = 3;

#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Wait for the session's earlier jobs.
    Queue,
    /// Take the baseline or the copy, and confine the worker.
    Prepare,
    /// Run one child task for each model.
    Race,
    Prompt(Ask),
    /// Find out what the worker changed.
    Inspect,
    Check(Tests),
    /// Take the project's lock, and bring the copy up to date if the project has moved.
    CatchUp,
    Land,
    /// Keep the work, as an undo record or as held work, and report.
    Finish(End),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ask {
    Task,
    /// The next model takes over.
    Handover,
    /// The same model goes on after its provider's pause.
    Resume(Duration),
    /// The worker is shown the check's failure.
    Heal,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tests {
    AsTheyAre,
    AsTheyWere,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    Done,
    TurnEnded {
        end: End,
        retry_after: Option<Duration>,
    },
    Inspected(Findings),
    CheckPassed,
    /// In a way that an edit could mend.
    CheckFailed,
    ProjectMoved,
    /// The project is too large to copy, so the work is done in it.
    PreparedInPlace,
    /// The step ended the task: it was cancelled, it met an error, or it was a race.
    Ended(End),
}

/// What the worker's changes amount to.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Findings {
    pub has_changes: bool,
    pub outside_scope: Vec<String>,
    /// Parts of the check that it changed, although its scope does not name them.
    pub check_files: Vec<String>,
    /// Files in which it threw away the user's uncommitted work.
    pub discarded: Vec<String>,
}

/// How a task begins.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Origin {
    NewSession,
    ExistingSession,
    /// No worker runs: earlier work is checked and landed.
    HeldWork,
}

pub struct Course {
    contract: Contract,
    origin: Origin,
    step: Step,
    fallbacks_left: usize,
    resumes: u32,
    heals: u32,
    rechecks: u32,
    /// How the last turn ended, until a passing check overrules it.
    outcome: End,
    findings: Findings,
}

impl Step {
    pub fn phase(&self) -> Option<Phase> {
        Some(match self {
            Self::Queue => Phase::Queued,
            Self::Prepare => Phase::Preparing,
            Self::Race | Self::Prompt(_) => Phase::Working,
            Self::Inspect | Self::Check(_) => Phase::Checking,
            Self::CatchUp | Self::Land => Phase::Landing,
            Self::Finish(_) => return None,
        })
    }
}

impl Course {
    pub fn new(contract: &Contract, origin: Origin) -> Self {
        let step = match origin {
            _ if contract.races => Step::Race,
            Origin::ExistingSession => Step::Queue,
            Origin::NewSession if !contract.is_guarded() => Step::Prompt(Ask::Task),
            Origin::NewSession | Origin::HeldWork => Step::Prepare,
        };
        Self {
            contract: contract.clone(),
            origin,
            step,
            fallbacks_left: contract.models.len().saturating_sub(1),
            resumes: 0,
            heals: 0,
            rechecks: 0,
            outcome: End::Completed,
            findings: Findings::default(),
        }
    }

    pub fn step(&self) -> &Step {
        &self.step
    }

    pub fn advance(&mut self, event: Event) {
        self.step = match (&self.step, event) {
            (_, Event::Ended(end)) => Step::Finish(end),
            (Step::Queue, Event::Done) => Step::Prepare,
            (Step::Prepare, Event::Done) if self.origin == Origin::HeldWork => Step::Inspect,
            (Step::Prepare, Event::Done) => Step::Prompt(Ask::Task),
            (Step::Prepare, Event::PreparedInPlace) => {
                self.contract.in_copy = false;
                Step::Prompt(Ask::Task)
            }
            (Step::Prompt(_), Event::TurnEnded { end, retry_after }) => {
                self.after_turn(end, retry_after)
            }
            (Step::Inspect, Event::Inspected(findings)) => self.after_inspection(findings),
            (Step::Check(Tests::AsTheyAre), Event::CheckPassed)
                if !self.findings.check_files.is_empty()
                    && self.findings.outside_scope.is_empty() =>
            {
                Step::Check(Tests::AsTheyWere)
            }
            (Step::Check(_), Event::CheckPassed) => {
                self.outcome = End::Completed;
                self.judge()
            }
            (Step::Check(Tests::AsTheyAre), Event::CheckFailed) => self.after_failed_check(),
            (Step::Check(Tests::AsTheyWere), Event::CheckFailed) => {
                fail(Code::CheckChanged.error(format!(
                    "The check passes only because the worker changed it, in: {}.",
                    some_of(&self.findings.check_files)
                )))
            }
            (Step::CatchUp, Event::ProjectMoved) if self.contract.check.is_some() => self.recheck(),
            (Step::CatchUp, Event::Done | Event::ProjectMoved) => Step::Land,
            (Step::Land, Event::Done) => Step::Finish(End::Completed),
            (step, event) => {
                fail(Code::Internal.error(format!("A task met {event:?} at {step:?}.")))
            }
        };
    }

    fn after_turn(&mut self, end: End, retry_after: Option<Duration>) -> Step {
        if ModelFailure::of(&end).is_some() {
            let tries = self.contract.limits.map_or(0, |limits| limits.retries_per_model);
            // A passing limit is worth one wait even when another model could take over.
            let most_resumes = if self.fallbacks_left > 0 { tries.min(1) } else { tries };
            if let Some(pause) = retry_after.filter(|_| self.resumes < most_resumes) {
                self.resumes += 1;
                return Step::Prompt(Ask::Resume(pause));
            }
            if self.fallbacks_left > 0 {
                (self.fallbacks_left, self.resumes) = (self.fallbacks_left - 1, 0);
                return Step::Prompt(Ask::Handover);
            }
        }
        if !self.contract.writes() {
            return Step::Finish(end);
        }
        (self.outcome, self.resumes) = (end, 0);
        Step::Inspect
    }

    fn after_inspection(&mut self, findings: Findings) -> Step {
        self.findings = findings;
        match &self.contract.check {
            _ if !has_run_its_course(&self.outcome) => Step::Finish(self.outcome.clone()),
            Some(_) => Step::Check(Tests::AsTheyAre),
            None => self.judge(),
        }
    }

    fn after_failed_check(&mut self) -> Step {
        let most = self.contract.limits.map_or(0, |limits| limits.max_heal_retries);
        if self.heals < most && self.origin != Origin::HeldWork {
            self.heals += 1;
            return Step::Prompt(Ask::Heal);
        }
        // A breach matters more than the check, and work done in place has it in the project.
        if !self.findings.outside_scope.is_empty() || !self.findings.discarded.is_empty() {
            self.outcome = End::Completed;
            return self.judge();
        }
        fail(match self.origin {
            Origin::HeldWork => Code::VerifyFailed
                .error("The check no longer passes with this work on the project as it now is.")
                .next(advice::APPLY_UNCHECKED),
            _ if self.rechecks > 0 => Code::VerifyFailed
                .error("The check passed, but fails with what changed in the project meanwhile."),
            _ => Code::VerifyFailed.error("The check still fails."),
        })
    }

    fn recheck(&mut self) -> Step {
        self.rechecks += 1;
        if self.rechecks <= MOST_RECHECKS {
            return Step::Check(Tests::AsTheyAre);
        }
        fail(
            Code::Conflict
                .error("The project changed again during every run of the check.")
                .next(advice::APPLY_LATER),
        )
    }

    /// What becomes of work that nothing more will be asked of.
    fn judge(&self) -> Step {
        let Findings { has_changes, outside_scope, discarded, .. } = &self.findings;
        match &self.outcome {
            End::Completed if !outside_scope.is_empty() => {
                let by = if self.contract.in_copy { "" } else { ", by the worker or by you" };
                fail(Code::ScopeBreached.error(format!(
                    "These were changed outside the scope{by}: {}.",
                    some_of(outside_scope)
                )))
            }
            End::Completed if !discarded.is_empty() => fail(Code::WorkDiscarded.error(format!(
                "The worker threw away your uncommitted work in: {}.",
                some_of(discarded)
            ))),
            End::Completed if *has_changes && self.contract.in_copy && !self.contract.holds => {
                Step::CatchUp
            }
            end => Step::Finish(end.clone()),
        }
    }
}

fn fail(error: Error) -> Step {
    Step::Finish(End::Failed(error))
}

/// After a refused tool call, the work may have been done all the same.
pub fn has_run_its_course(end: &End) -> bool {
    matches!(end, End::Completed | End::Failed(Error { code: Code::ToolRefused, .. }))
}

#[cfg(test)]
#[path = "course_tests.rs"]
mod tests;
