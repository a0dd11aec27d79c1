//! The end of a task, however it came: its work is kept, and its report completed.

use std::path::Path;

use ocmcp_tree::Scope;
use tokio::task::block_in_place;

use super::driver::Driver;
use crate::{
    advice,
    error::{Code, Error, Result},
    jobs::Outcome,
    opencode::turn::End,
    routing::models::alternatives,
    runner::{
        changes::{self, describe},
        check::setting_for,
        workplace::{Workplace, hold},
    },
    task::{Task, course::Origin},
};

impl Driver {
    pub(super) async fn conclude(mut self, mut end: End) -> Outcome {
        if let Some(workplace) = self.workplace.take()
            && let Err(error) = self.keep_work(workplace).await
        {
            match end {
                End::Completed if self.report.applied != Some(true) => end = End::Failed(error),
                _ => self.report.warn(error.to_string()),
            }
        }
        if let Some(refusal) =
            self.refusal.take().filter(|_| end != End::Completed || self.report.touched.is_empty())
        {
            let (what, next) = setting_for(&refusal);
            self.report.warn(format!("A command of the worker seemed to need {what}. {next}"));
        }
        if !matches!(&end, End::Failed(error) if error.code == Code::WorkDiscarded) {
            let discarded = self.report.discarded.clone();
            self.report.warn_of("The worker threw away your uncommitted work in", &discarded);
        }
        if let End::Failed(error) = &mut end {
            self.explain(error).await;
        }
        Outcome { end, report: self.report }
    }

    async fn keep_work(&mut self, workplace: Workplace) -> Result<()> {
        let (trees, id) = (self.services.trees().await?, self.run.id.clone());
        let (_, writing) = self.plan.writing().expect("only a writing task has a workplace");
        let (report, view) = (&mut self.report, self.view.as_ref().expect("and a view"));
        let (changes, lease) = block_in_place(|| -> Result<_> {
            match workplace {
                Workplace::InPlace(mut place) => {
                    Ok((place.close(report, &writing.scope, view)?, None))
                }
                Workplace::InCopy(mut copy) => {
                    let work = copy.work()?;
                    describe(report, &work, &writing.scope);
                    // Work that is only being landed was judged when it was done.
                    report.unexpected.retain(|_| self.plan.origin != Origin::HeldWork);
                    if report.applied.is_none() {
                        hold(&trees, &id, &work, report)?;
                    }
                    if report.check.as_ref().is_some_and(|check| !check.passed()) {
                        report.warn_of("The check ran without the worker's changes in ignored folders, which are not kept", &copy.dropped);
                        report.warn_of(
                            "The copy lacked these ignored folders",
                            &copy.lease.left_out(),
                        );
                    } else if report.check.is_none() || work.is_empty() {
                        report.warn_of("Apart from added packages, what was written in these ignored places is not kept", &copy.dropped);
                    }
                    Ok((work, Some(copy.lease)))
                }
            }
        })?;
        // What is undone can then be applied again.
        if report.can_undo
            && let Err(error) = block_in_place(|| trees.hold_without_patch(&id, &changes))
        {
            tracing::warn!("{error}");
        }
        // Until here a failure leaves the baseline, and with it the copy, for the work to be found.
        trees.drop_baseline(&id)?;
        if let Some(lease) = lease {
            self.services
                .release(lease, self.worker.as_ref().map(|worker| worker.site.clone()))
                .await;
        }
        if !changes.is_empty() {
            let masks = report.check.is_some().then(|| block_in_place(|| view.masks()));
            let diff = block_in_place(|| changes::diff(report, &changes, masks))?;
            self.jobs.table.save_diff(&id, diff).await?;
        }
        if let Some(earlier) = writing.held_work().filter(|_| self.report.applied == Some(true)) {
            let change: fn(&mut Task) = match self.plan.origin {
                Origin::HeldWork => Task::note_applied,
                _ => Task::note_superseded,
            };
            self.jobs.table.amend(earlier, change).await?;
            self.report.recorded_as = self.run.task().report.recorded_as;
        }
        if self.plan.contract.in_copy {
            self.save_terms(Some(&self.report.work.text)).await?;
        }
        Ok(())
    }

    /// Adds what the caller needs in order to go on.
    async fn explain(&mut self, error: &mut Error) {
        if !self.plan.contract.is_guarded() {
            return;
        }
        match (error.code, self.plan.writing()) {
            (Code::QuotaExceeded | Code::ModelUnavailable, _) => {
                let failed =
                    self.report.failed_models.iter().filter_map(|failed| failed.model.as_deref());
                self.report.alternatives =
                    alternatives(&self.plan.site, &failed.collect::<Vec<_>>()).await;
            }
            (Code::VerifyFailed | Code::ToolRefused, Some((_, writing))) => {
                if let Some(file) = self.barred_file(&writing.scope, writing.project.root()) {
                    error.message +=
                        &format!(" The worker could not edit {file}, which is outside its scope.");
                    error.next = advice::WIDEN_THE_SCOPE.into();
                }
            }
            (Code::Conflict, _) if self.report.is_held && error.next != advice::APPLY_LATER => {
                error.next = advice::MERGE_HELD_WORK.into();
            }
            _ => {}
        }
    }

    /// A file of the project that the scope kept the worker from editing.
    fn barred_file(&self, scope: &Scope, root: &Path) -> Option<String> {
        let copy = self.worker.as_ref().map_or(root, |worker| worker.site.directory().as_ref());
        let refused =
            self.report.work.tools.iter().filter(|call| call.refused).flat_map(|call| &call.files);
        refused.map(Path::new).find_map(|path| {
            let path = path.strip_prefix(root).or_else(|_| path.strip_prefix(copy)).unwrap_or(path);
            (path.is_relative() && !scope.contains(path)).then(|| path.display().to_string())
        })
    }
}
