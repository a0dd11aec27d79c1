//! One go at a writing task in one folder: work, check, and heal.

use std::path::Path;

use ocmcp_tree::{Change, ChangeKind, Changes, Scope, Snapshot};

use super::{Writing, authorship::Authorship, brief::healing_prompt, check, worker::Worker};
use crate::{
    blocking,
    error::{Code, Error, Result},
    opencode::{
        tool_calls::Reach,
        turn::{Attachment, End},
    },
};

pub(super) struct Attempted {
    pub end: End,
    /// The worker's changes, however the work ended: they are on disk either way.
    pub own: Changes,
    /// Those, and what the check did to files that were there before.
    pub to_undo: Changes,
    /// What no tool call of the worker accounts for.
    pub meanwhile: Changes,
}

impl Worker<'_> {
    pub(super) async fn attempt(
        &mut self,
        writing: &Writing,
        before: Snapshot,
    ) -> Result<Attempted> {
        let mut authors = Authorship::default();
        let prompt = self.plan.first_prompt(&self.site);
        let (mut end, mut to_undo) =
            self.work_and_look(prompt, &self.plan.attachments, &before, &mut authors).await?;
        if let Some(command) = &self.plan.contract.verify {
            end = self
                .check_and_heal(command, end, writing, &before, &mut authors)
                .await
                .unwrap_or_else(End::Failed);
            to_undo = changes_since(&before).await?;
        }
        for change in to_undo.files().iter().filter(|change| !change.ignored) {
            if authors.is_someone_elses(change) {
                self.report.changed_meanwhile.push(change.path.clone());
            } else if !authors.is_workers(change) {
                self.report.changed_by_check.push(change.path.clone());
            }
        }
        let mut meanwhile = to_undo.clone();
        meanwhile.retain(|change| authors.is_someone_elses(change));
        let is_checks_damage = |change: &Change| {
            !authors.is_someone_elses(change) && !change.ignored && change.kind != ChangeKind::Added
        };
        to_undo.retain(|change| authors.is_workers(change) || is_checks_damage(change));
        let mut own = to_undo.clone();
        authors.narrow(&mut own);
        self.report.describe(&own, &writing.scope);
        let end = self.judge(end, &own, &writing.scope, before.root());
        Ok(Attempted { end, own, to_undo, meanwhile })
    }

    /// Has the worker do one prompt, and gives all that changed since `before`.
    async fn work_and_look(
        &mut self,
        prompt: String,
        files: &[Attachment],
        before: &Snapshot,
        authors: &mut Authorship,
    ) -> Result<(End, Changes)> {
        let earlier_calls = self.report.work.tools.len();
        let end = self.work_on(prompt, files).await.unwrap_or_else(End::Failed);
        let changes = changes_since(before).await?;
        // A turn that broke off may have made calls that were never recorded.
        let calls = Some(&self.report.work.tools[earlier_calls..])
            .filter(|_| !self.plan.contract.isolated && has_run_its_course(&end));
        authors.count(&changes, before.root(), calls);
        Ok((end, changes))
    }

    async fn check_and_heal(
        &mut self,
        command: &str,
        mut end: End,
        writing: &Writing,
        before: &Snapshot,
        authors: &mut Authorship,
    ) -> Result<End> {
        while has_run_its_course(&end) {
            self.run.doing("running the check");
            let verdict =
                check::run(command, before.root(), self.plan.verify_timeout, &self.run.cancelled)
                    .await?;
            if self.run.cancelled.is_cancelled() {
                return Ok(End::Cancelled);
            }
            let verdict = self.report.verdict.insert(verdict);
            if verdict.passed() {
                return Ok(End::Completed);
            }
            if let Some(program) = verdict.missing_program(command) {
                return Err(Code::VerifyFailed
                    .error(format!("The check cannot run, since there is no program `{program}`."))
                    .next("Use opencode_continue with a corrected `verifyCmd`."));
            }
            if self.report.heal_attempts == self.plan.brief.policy.max_heal_retries {
                return Err(Code::VerifyFailed.error("The check still fails."));
            }
            let (prompt, trees, folder) =
                (healing_prompt(verdict), writing.trees.clone(), before.root().to_owned());
            let after_check = blocking(move || trees.snapshot(&folder)).await?;
            self.report.heal_attempts += 1;
            (end, _) = self.work_and_look(prompt, &[], &after_check, authors).await?;
        }
        Ok(end)
    }

    /// The end in the light of the scope.
    fn judge(&mut self, end: End, own: &Changes, scope: &Scope, root: &Path) -> End {
        match end {
            End::Completed if !self.report.unexpected.is_empty() => {
                let or_else =
                    if self.plan.contract.isolated { "" } else { ", by the worker or by you" };
                End::Failed(Code::ScopeBreached.error(format!(
                    "These were changed outside the scope{or_else}: {}.",
                    self.report.unexpected.join(", ")
                )))
            }
            End::Completed if own.is_empty() && self.report.verdict.is_some() => {
                self.report.warnings.push("The check passes, but no file was changed.".into());
                end
            }
            End::Failed(error) if matches!(error.code, Code::VerifyFailed | Code::ToolRefused) => {
                End::Failed(match self.barred_file(scope, root) {
                    Some(file) => error.next(format!(
                        "The worker could not edit {file}, since `allowedPaths` is {}. If the task needs that file, start a new delegation that allows it.",
                        serde_json::json!(scope.entries())
                    )),
                    None => error,
                })
            }
            _ => end,
        }
    }

    /// A file of the project that the scope kept the worker from editing.
    fn barred_file(&self, scope: &Scope, root: &Path) -> Option<String> {
        self.report.work.tools.iter().filter(|call| call.refused).find_map(|call| {
            let Reach::Files(paths) = call.reach() else { return None };
            paths.iter().find_map(|path| {
                let path = Path::new(path).strip_prefix(root).unwrap_or(path.as_ref());
                (path.is_relative() && !scope.entries().is_empty() && !scope.contains(path))
                    .then(|| path.display().to_string())
            })
        })
    }
}

/// After a refused tool call, the work may have been done all the same.
fn has_run_its_course(end: &End) -> bool {
    matches!(end, End::Completed | End::Failed(Error { code: Code::ToolRefused, .. }))
}

async fn changes_since(snapshot: &Snapshot) -> Result<Changes> {
    let snapshot = snapshot.clone();
    let unknown = |error: Error| Error {
        message: format!("What the worker changed is unknown. {}", error.message),
        ..error
    };
    blocking(move || snapshot.changes()).await.map_err(|error| unknown(error.into()))
}
