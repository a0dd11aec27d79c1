//! The steps between the worker's turn and the end: inspection, the check, and landing.

use std::time::Duration;

use ocmcp_tree::Changes;
use tokio::task::block_in_place;

use super::driver::Driver;
use crate::{
    error::{Code, Error, Result},
    opencode::turn::End,
    runner::{
        changes::{describe, discarded_work},
        check::{self, Ran, Tampering, diagnose, digest},
        workplace::{InCopy, Workplace, already_applied, refresh_host_config},
    },
    task::{
        CheckResult, TimeoutReason,
        course::{Event, Findings, Origin, Tests},
    },
};

/// What the worker and the caller are shown of a failed check.
const OUTPUT_BYTES: usize = 4000;

impl Driver {
    pub(super) fn inspect(&mut self) -> Result<Event> {
        let (workplace, view) = self
            .workplace
            .as_mut()
            .zip(self.view.as_ref())
            .expect("only a writing task is inspected");
        let calls = self
            .first_new_call
            .replace(self.report.work.tools.len())
            .map(|first| &self.report.work.tools[first..]);
        let own = block_in_place(|| workplace.inspect(calls, view)).map_err(|error| Error {
            message: format!("What the worker changed is unknown. {}", error.message),
            ..error
        })?;
        Ok(Event::Inspected(block_in_place(|| self.findings(&own))))
    }

    fn findings(&mut self, own: &Changes) -> Findings {
        let (guards, writing) = self.plan.writing().expect("only a writing task has changes");
        let folder = self.workplace.as_ref().expect("and a workplace").folder();
        describe(&mut self.report, own, &writing.scope);
        if let Some(check) = &self.plan.contract.check {
            let line = check
                .replace(&*writing.project.root().to_string_lossy(), &folder.to_string_lossy());
            self.tampering = Tampering::find(&line, folder, own, &writing.scope)
                .excusing(&guards.terms.programs);
        }
        self.report.changed_check_files =
            [&self.tampering.unasked[..], &self.tampering.allowed].concat();
        let findings = Findings {
            has_changes: !own.is_empty(),
            check_files: self.tampering.unasked.clone(),
            ..Findings::default()
        };
        // Held work that passed was judged already, with the lock files that its check had updated.
        if self.plan.origin == Origin::HeldWork {
            self.report.unexpected.clear();
            return findings;
        }
        Findings {
            outside_scope: self.report.unexpected.clone(),
            discarded: discarded_work(&mut self.report, own, writing.held_report()),
            ..findings
        }
    }

    pub(super) async fn check(&mut self, tests: Tests) -> Result<Event> {
        let line = self.plan.contract.check.clone().expect("only a task with a check runs one");
        let (workplace, tampering) =
            (self.workplace.as_mut().expect("and it writes"), &self.tampering);
        self.run.doing(if tests == Tests::AsTheyAre {
            "running the check"
        } else {
            "running the check as it was"
        });
        block_in_place(|| {
            workplace
                .begin_check(|change| tests == Tests::AsTheyWere && tampering.sets_aside(change))
        })?;
        let ran = async {
            self.run_setup().await?;
            self.run_command(&line).await
        }
        .await;
        let (_, writing) = self.plan.writing().expect("and it writes");
        let has_passed = ran.as_ref().is_ok_and(|ran| ran.exit_code == Some(0));
        match self.workplace.as_mut().expect("and it writes") {
            Workplace::InPlace(place) => block_in_place(|| place.end_check())?,
            Workplace::InCopy(copy) if has_passed && tests == Tests::AsTheyAre => {
                block_in_place(|| copy.keep_lock_files(&writing.scope, &mut self.report))?;
            }
            Workplace::InCopy(_) => {}
        }
        let mut ran = ran?;
        // A package that the worker could not fetch is no more within its reach in another round.
        if ran.lacks_package() && matches!(self.refusal, Some(ocmcp_sandbox::Refusal::Network)) {
            ran.refusal = ran.refusal.or(self.refusal.take());
        }
        if self.run.cancelled.is_cancelled() {
            return Ok(Event::Ended(End::Cancelled));
        }
        self.report.check = Some(CheckResult {
            exit_code: ran.exit_code,
            output: digest(&ran.output, OUTPUT_BYTES),
        });
        if has_passed {
            return Ok(Event::CheckPassed);
        }
        if ran.exit_code.is_none() {
            self.report.timeout_reason = Some(TimeoutReason::CheckTimedOut);
        }
        match diagnose(&line, &ran, self.plan.contract.check_seconds) {
            Some(error) if tests == Tests::AsTheyAre || error.code == Code::TimedOut => Err(error),
            _ => Ok(Event::CheckFailed),
        }
    }

    /// Readies the copy for a turn of the worker.
    pub(super) async fn set_up_copy(&mut self) -> Result<()> {
        if !self.plan.contract.in_copy || self.plan.origin == Origin::HeldWork {
            return Ok(());
        }
        if self.worker.is_none() {
            let lease = &copy_of(&mut self.workplace).lease;
            refresh_host_config(&self.plan.site.host, lease.path(), lease.top()).await?;
        }
        if self.setup_command().is_none() {
            return Ok(());
        }
        let earlier = block_in_place(|| copy_of(&mut self.workplace).work())?;
        let ran = self.run_setup().await;
        block_in_place(|| copy_of(&mut self.workplace).note_setup(&earlier))?;
        ran
    }

    /// The project's command for a copy that cannot have the project's ignored folders as layers.
    fn setup_command(&self) -> Option<&str> {
        let (guards, writing) = self.plan.writing()?;
        let is_needed = self.plan.contract.in_copy && !guards.confinement.layers_copies();
        writing.setup.as_deref().filter(|_| is_needed)
    }

    async fn run_setup(&self) -> Result<()> {
        let Some(line) = self.setup_command() else { return Ok(()) };
        let ran = self.run_command(line).await?;
        if ran.exit_code == Some(0) || self.run.cancelled.is_cancelled() {
            return Ok(());
        }
        let hopeless = diagnose(line, &ran, self.plan.contract.check_seconds);
        let why = format!(
            "The project's `setupCmd` failed in the copy:\n{}",
            digest(&ran.output, OUTPUT_BYTES)
        );
        Err(Code::InvalidSetting
            .error(why)
            .next(hopeless.map_or("Correct it in .agents/ocmcp.json.".into(), |error| error.next)))
    }

    async fn run_command(&self, line: &str) -> Result<Ran> {
        let (workplace, view) = self
            .workplace
            .as_ref()
            .zip(self.view.as_ref())
            .expect("only a writing task runs commands");
        let limit = Duration::from_secs(self.plan.contract.check_seconds);
        check::run(line, workplace.folder(), view, limit, &self.run.cancelled).await
    }

    pub(super) async fn catch_up(&mut self) -> Result<Event> {
        let (_, writing) = self.plan.writing().expect("only a writing task lands");
        if copy_of(&mut self.workplace).lock.is_none() {
            let Some(lock) = self.lock_project(writing.project.root()).await? else {
                return Ok(Event::Ended(End::Cancelled));
            };
            copy_of(&mut self.workplace).lock = Some(lock);
        }
        // Without a check nothing was promised of the whole, and landing merges each file by itself.
        if self.plan.contract.check.is_none() {
            return Ok(Event::Done);
        }
        let Some(work) = block_in_place(|| copy_of(&mut self.workplace).catch_up())? else {
            return Ok(Event::Done);
        };
        self.refresh_view();
        block_in_place(|| self.findings(&work));
        Ok(Event::ProjectMoved)
    }

    pub(super) async fn land(&mut self) -> Result<Event> {
        if self.run.cancelled.is_cancelled() {
            return Ok(Event::Ended(End::Cancelled));
        }
        let id = self.run.task().work_id().to_owned();
        // A second landing of the same work would replace its undo record with an empty one.
        if id != self.run.id && self.services.trees().await?.can_undo(&id)? {
            return Err(already_applied());
        }
        block_in_place(|| copy_of(&mut self.workplace).land(&id, &mut self.report))?;
        // Before the lock goes, so that no other task of the race can land too.
        self.plan.rivals.iter().for_each(|rivals| rivals.cancel());
        copy_of(&mut self.workplace).lock = None;
        Ok(Event::Done)
    }
}

fn copy_of(workplace: &mut Option<Workplace>) -> &mut InCopy {
    match workplace {
        Some(Workplace::InCopy(copy)) => copy,
        _ => unreachable!("only work in a copy lands"),
    }
}
