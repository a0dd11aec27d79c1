//! One go at a writing task in one folder: work, check, and heal.

use std::collections::HashSet;

use ocmcp_tree::{Change, ChangeKind, Changes, Snapshot};

use super::{Writing, brief::healing_prompt, check, worker::Worker};
use crate::{
    blocking,
    error::{Code, Error, Result},
    opencode::turn::End,
};

pub(super) struct Attempted {
    pub end: End,
    /// The worker's changes, however the work ended: they are on disk either way.
    pub own: Changes,
    /// Those, and what the check did to files that were there before.
    pub to_undo: Changes,
}

impl Worker<'_> {
    pub(super) async fn attempt(
        &mut self,
        writing: &Writing,
        before: Snapshot,
    ) -> Result<Attempted> {
        let mut end = self
            .work_on(self.plan.first_prompt(&self.site), &self.plan.attachments)
            .await
            .unwrap_or_else(End::Failed);
        let mut to_undo = changes_since(&before).await?;
        let mut touched: HashSet<String> = to_undo.paths().into_iter().collect();
        if let Some(command) = &self.plan.contract.verify {
            end = self
                .check_and_heal(command, end, writing, &before, &mut touched)
                .await
                .unwrap_or_else(End::Failed);
            to_undo = changes_since(&before).await?;
        }
        let is_own = |change: &Change| {
            touched.contains(&change.path)
                || change.renamed_from.as_ref().is_some_and(|old| touched.contains(old))
        };
        let by_check = to_undo.files().iter().filter(|change| !is_own(change) && !change.ignored);
        self.report.changed_by_check = by_check.map(|change| change.path.clone()).collect();
        to_undo
            .retain(|change| is_own(change) || !change.ignored && change.kind != ChangeKind::Added);
        let mut own = to_undo.clone();
        own.retain(is_own);
        self.report.describe(&own, &writing.scope);
        if end == End::Completed && !self.report.unexpected.is_empty() {
            end = End::Failed(Code::ScopeBreached.error(format!(
                "The worker changed files outside its scope: {}.",
                self.report.unexpected.join(", ")
            )));
        }
        Ok(Attempted { end, own, to_undo })
    }

    async fn check_and_heal(
        &mut self,
        command: &str,
        mut end: End,
        writing: &Writing,
        before: &Snapshot,
        touched: &mut HashSet<String>,
    ) -> Result<End> {
        // After a refused tool call, the check tells whether the work was done all the same.
        while end == End::Completed
            || matches!(&end, End::Failed(error) if error.code == Code::ToolRefused)
        {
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
            if self.report.heal_attempts == self.plan.brief.policy.max_heal_retries {
                return Ok(End::Failed(Code::VerifyFailed.error("The check still fails.")));
            }
            let (prompt, trees, folder) =
                (healing_prompt(verdict), writing.trees.clone(), before.root().to_owned());
            let after_check = blocking(move || trees.snapshot(&folder)).await?;
            self.report.heal_attempts += 1;
            end = self.work_on(prompt, &[]).await.unwrap_or_else(End::Failed);
            touched.extend(changes_since(&after_check).await?.paths());
        }
        Ok(end)
    }
}

async fn changes_since(snapshot: &Snapshot) -> Result<Changes> {
    let snapshot = snapshot.clone();
    let unknown = |error: Error| Error {
        message: format!("What the worker changed is unknown. {}", error.message),
        ..error
    };
    blocking(move || snapshot.changes()).await.map_err(|error| unknown(error.into()))
}
