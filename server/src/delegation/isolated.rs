//! A delegation in worktrees: one, or one for each model of a race.

use std::sync::Arc;

use ocmcp_tree::{Changes, Worktree};
use tokio::sync::mpsc;

use super::{Plan, Report, Status, Writing, report::Racer, worker::Worker};
use crate::{
    blocking,
    error::{Error, Result},
    jobs::{Job, Outcome, Run},
    opencode::{Site, records::ModelChoice, turn::End},
    spec::routes,
};

/// A finished attempt that has not touched the user's files.
struct Entry {
    end: End,
    report: Report,
    session: Option<String>,
    /// Absent for a task that only reads.
    result: Option<(Worktree, Changes)>,
}

pub(super) async fn run(run: Arc<Run>, plan: Arc<Plan>) -> Result<Outcome> {
    let entry = if plan.brief.races {
        race(&run, &plan).await?
    } else {
        attempt(&run, &plan, &plan.brief.models).await?
    };
    let Entry { mut end, mut report, session, result } = entry;
    run.note(|job| job.session_id.clone_from(&session));
    if let (Some(writing), Some((worktree, changes))) = (&plan.writing, result) {
        report.keep_diff(&run, &changes).await;
        end = hand_over(&run, writing, end, worktree, changes, &mut report)
            .await
            .unwrap_or_else(End::Failed);
        let fate = if report.applied == Some(true) {
            "are in the project"
        } else {
            "were not applied, so the project is as it was"
        };
        let contract = plan.contract_after(&format!(
            "Its worker said:\n\n{}\n\nIts changes {fate}.",
            report.work.text
        ));
        session.iter().try_for_each(|session| contract.save(&run.jobs.store, session))?;
    }
    Ok(report.conclude(end, &run, &plan).await)
}

async fn attempt(run: &Run, plan: &Plan, models: &[ModelChoice]) -> Result<Entry> {
    let mut copy = None;
    if let Some(writing) = &plan.writing {
        let Some(_lock) = writing.wait_for_tree(run).await? else {
            return Ok(Entry::unstarted(End::Cancelled));
        };
        let (trees, root) = (writing.trees.clone(), writing.root.clone());
        run.doing("copying the project");
        copy = Some((writing, blocking(move || trees.worktree(&root)).await?));
    }
    let folder = copy
        .as_ref()
        .map_or(plan.site.directory().into(), |(_, worktree)| worktree.path().to_string_lossy());
    let site = Site::open(&plan.site.host, &folder).await?;
    let session = plan.open_session(&run.jobs, &site).await?;
    let mut worker =
        Worker { run, plan, site: site.clone(), models, report: Report::default(), session };
    let (end, result) = match copy {
        None => (worker.work_on(plan.first_prompt(&site), &plan.attachments).await?, None),
        Some((writing, worktree)) => {
            let attempted = worker.attempt(writing, worktree.snapshot().clone()).await;
            _ = site.call(routes::DirectoryRelease).await;
            let (end, changes) = attempted
                .map_or_else(|error| (End::Failed(error), None), |done| (done.end, Some(done.own)));
            if end != End::Completed && !worktree.missing_folders().is_empty() {
                worker.report.warnings.push(format!(
                    "The worktree lacked these ignored folders: {}.",
                    worktree.missing_folders().join(", ")
                ));
            }
            (end, changes.map(|changes| (worktree, changes)))
        }
    };
    Ok(Entry { end, report: worker.report, session: Some(worker.session.record.id), result })
}

/// Each model runs as a job of its own, so that each can be seen, and stopped after a crash.
async fn race(run: &Run, plan: &Arc<Plan>) -> Result<Entry> {
    let (finish_line, mut arrivals) = mpsc::unbounded_channel();
    let over = run.cancelled.child_token();
    let _stop_on_error = over.clone().drop_guard();
    for model in &plan.brief.models {
        let (plan, models, finish_line, over) =
            (plan.clone(), [model.clone()], finish_line.clone(), over.clone());
        let job = Job {
            is_delegation: true,
            ..Job::new(&plan.site, Some(format!("{model} for {}", run.id)))
        };
        run.jobs.start(job, |racer| async move {
            let stop_when_over = async {
                over.cancelled().await;
                racer.cancelled.cancel();
                std::future::pending().await
            };
            let entry = tokio::select! {
                entry = attempt(&racer, &plan, &models) => entry.unwrap_or_else(|error| Entry::unstarted(End::Failed(error))),
                never = stop_when_over => never,
            };
            let outcome = Outcome { end: entry.end.clone(), work: entry.report.work.clone(), report: None };
            _ = finish_line.send((models[0].to_string(), racer.id.clone(), entry));
            Ok(outcome)
        })?;
    }
    drop(finish_line);
    run.note(|job| job.status = crate::jobs::Status::Running);
    run.doing("the models are racing");
    let (mut entries, mut racers) = (Vec::new(), Vec::new());
    while let Some((model, job_id, entry)) = arrivals.recv().await {
        let won = entry.end == End::Completed && !over.is_cancelled();
        if won {
            over.cancel();
        }
        let (status, work) = (Status::of(&entry.end, &entry.report), &entry.report.work);
        racers.push(Racer { model, job_id, won, status, cost: work.cost, tokens: work.tokens });
        entries.push(entry);
    }
    // Without a winner, the last to give up has the most to show.
    let shown = racers.iter().position(|racer| racer.won).or(entries.len().checked_sub(1));
    let mut entry =
        entries
            .swap_remove(shown.ok_or_else(|| {
                crate::error::Code::Internal.error("No model finished the race.")
            })?);
    blocking(move || drop(entries)).await;
    entry.report.racers = racers;
    Ok(entry)
}

/// Applies the changes of a success; any others are kept as a patch.
async fn hand_over(
    run: &Run,
    writing: &Writing,
    mut end: End,
    worktree: Worktree,
    changes: Changes,
    report: &mut Report,
) -> Result<End> {
    let lock = if end == End::Completed { writing.wait_for_tree(run).await? } else { None };
    if end == End::Completed && lock.is_none() {
        end = End::Cancelled;
    }
    let (trees, id, has_changes) = (writing.trees.clone(), run.id.clone(), !changes.is_empty());
    report.applied = Some(false);
    if lock.is_none() {
        report.patch = blocking(move || {
            (has_changes.then(|| trees.save_patch(&id, &changes)), drop(worktree)).0
        })
        .await
        .transpose()?;
        return Ok(end);
    }
    match blocking(move || (worktree.apply(&id, &changes), drop(lock)).0).await {
        Ok(applied) => {
            (report.applied, report.can_undo) = (Some(true), has_changes);
            if !applied.merged.is_empty() {
                report.warnings.push(format!(
                    "These were merged with edits made meanwhile, after the check: {}.",
                    applied.merged.join(", ")
                ));
            }
            Ok(end)
        }
        Err(error) => {
            if let ocmcp_tree::Error::Conflict { patch, .. } = &error {
                report.patch = Some(patch.clone());
            }
            Err(Error::from(error))
        }
    }
}

impl Entry {
    fn unstarted(end: End) -> Self {
        Self { end, report: Report::default(), session: None, result: None }
    }
}
