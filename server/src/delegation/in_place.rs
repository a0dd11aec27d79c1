//! A delegation in the user's own folder.

use ocmcp_tree::{Changes, TreeLock};

use super::{Plan, Report, Writing, attempt::Attempted, session::WorkerSession, worker::Worker};
use crate::{
    blocking,
    error::Result,
    jobs::{Outcome, Run},
    opencode::turn::End,
    spec::routes,
};

pub(super) async fn run(run: &Run, plan: &Plan, mut session: WorkerSession) -> Result<Outcome> {
    let mut site = plan.site.clone();
    if !session.is_new {
        if !run.wait_for_session(&session.record.id).await? {
            return Ok(End::Cancelled.into());
        }
        site = site.reopened().await?;
        plan.restrict(&run.jobs, &site, &session.record.id).await?;
        session.record = site.fetch(routes::SessionGet { session_id: &session.record.id }).await?;
    }
    let mut worker =
        Worker { run, plan, site, session, models: &plan.brief.models, report: Report::default() };
    let end = match &plan.writing {
        None => worker.work_on(plan.first_prompt(&plan.site), &plan.attachments).await,
        Some(writing) => write(&mut worker, writing).await,
    };
    Ok(worker.report.conclude(end.unwrap_or_else(End::Failed), run, plan).await)
}

async fn write(worker: &mut Worker<'_>, writing: &Writing) -> Result<End> {
    let Some(_lock) = writing.wait_for_tree(worker.run).await? else { return Ok(End::Cancelled) };
    let (trees, root) = (writing.trees.clone(), writing.root.clone());
    let before = blocking(move || trees.snapshot(&root)).await?;
    let Attempted { end, to_undo, meanwhile, .. } = worker.attempt(writing, before).await?;
    if !meanwhile.is_empty() {
        // A formatter or plugin may have made them for the worker, so the earlier content is kept too.
        let id = format!("{}-meanwhile", worker.run.id);
        if let Err(error) = writing.save_undo(id, meanwhile).await {
            tracing::warn!("{error}");
        }
    }
    if !to_undo.is_empty() {
        worker.report.keep_diff(worker.run, &to_undo).await;
        match writing.save_undo(worker.run.id.clone(), to_undo).await {
            Ok(()) => worker.report.can_undo = true,
            Err(error) => worker.report.warnings.push(format!("This cannot be undone: {error}")),
        }
    }
    Ok(end)
}

impl Writing {
    async fn save_undo(&self, id: String, changes: Changes) -> ocmcp_tree::Result<()> {
        let trees = self.trees.clone();
        blocking(move || trees.save_undo(&id, &changes)).await
    }

    /// `None` if the job was cancelled first.
    pub(super) async fn wait_for_tree(&self, run: &Run) -> Result<Option<TreeLock>> {
        run.doing("waiting for other work in this project");
        let lock =
            run.cancelled.run_until_cancelled(self.trees.lock(&self.root)).await.transpose()?;
        // A process that died has let go of the tree, but its worker may still be writing there.
        run.jobs.recover_all().await.map(|()| lock)
    }
}
