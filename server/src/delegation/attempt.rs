//! One go at a writing task in one folder: work, check, and heal.

use std::collections::HashSet;

use ocmcp_tree::{Changes, Snapshot};

use super::{Writing, brief::healing_prompt, check, worker::Worker};
use crate::{
    blocking,
    error::{Code, Result},
    opencode::turn::End,
};

impl Worker<'_> {
    /// The changes are the worker's own: what only the check wrote is left out. They are given
    /// however the work ended, since they are on disk either way.
    pub(super) async fn attempt(
        &mut self,
        writing: &Writing,
        before: Snapshot,
    ) -> Result<(End, Changes)> {
        let mut end = self
            .work_on(self.plan.first_prompt(), &self.plan.attachments)
            .await
            .unwrap_or_else(End::Failed);
        let mut changes = changes_since(&before).await?;
        if let Some(command) = &self.plan.contract.verify {
            let mut touched: HashSet<String> = changes.paths().into_iter().collect();
            end = self
                .check_and_heal(command, end, writing, &before, &mut touched)
                .await
                .unwrap_or_else(End::Failed);
            // A check, such as a formatter, may also have changed the worker's files.
            changes = changes_since(&before).await?;
            changes.retain(|change| {
                touched.contains(&change.path)
                    || change.renamed_from.as_ref().is_some_and(|old| touched.contains(old))
            });
        }
        self.report.describe(&changes, &writing.scope);
        if end == End::Completed && !self.report.unexpected.is_empty() {
            end = End::Failed(Code::ScopeBreached.error(format!(
                "The worker changed files outside its scope: {}.",
                self.report.unexpected.join(", ")
            )));
        }
        Ok((end, changes))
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
    Ok(blocking(move || snapshot.changes()).await?)
}
