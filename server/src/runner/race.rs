//! A race: one child task for each model. Each can be seen, and stopped after a crash, by itself.

use std::{sync::Arc, time::Duration};

use futures::future::BoxFuture;

use super::plan::Plan;
use crate::{
    error::Result,
    jobs::{Jobs, Outcome, Run},
    opencode::turn::End,
    task::{Contract, Delivery, Phase, Racer, Task, Verdict},
};

type Driving = BoxFuture<'static, Result<Outcome>>;

pub(super) async fn race(
    jobs: &Arc<Jobs>,
    run: &Arc<Run>,
    plan: &Plan,
    drive: impl Fn(Arc<Run>, Plan) -> Driving + Clone + Send + 'static,
) -> Result<Outcome> {
    let over = run.cancelled.child_token();
    let _stop_on_error = over.clone().drop_guard();
    let mut ids = Vec::new();
    for model in &plan.contract.models {
        let contract =
            Contract { races: false, models: vec![model.clone()], ..plan.contract.clone() };
        let plan = Plan { contract, session: None, rivals: Some(over.clone()), ..plan.clone() };
        let title = Some(format!("{model} for {}", run.id));
        let child = Task { parent: Some(run.id.clone()), title, ..plan.new_task() };
        let (drive, over) = (drive.clone(), over.clone());
        let work = async move |racer: Arc<Run>| {
            let stop_when_over = async {
                over.cancelled().await;
                racer.cancelled.cancel();
                std::future::pending().await
            };
            tokio::select! { biased; never = stop_when_over => never, outcome = drive(racer.clone(), plan) => outcome }
        };
        ids.push(jobs.start(child, work).await?.id.clone());
    }
    run.note(|progress| {
        (progress.delivery, progress.activity) =
            (Delivery::Sent, Some("the models are racing".into()))
    });
    let have_ended = |tasks: &[Task]| tasks.iter().all(Task::has_ended);
    // A writing task ends the race itself, by landing.
    if !plan.contract.writes() {
        jobs.wait(&ids, Duration::MAX, |tasks| {
            tasks.iter().any(has_succeeded) || have_ended(tasks)
        })
        .await?;
        over.cancel();
    }
    conclude(jobs, run, jobs.wait(&ids, Duration::MAX, have_ended).await?).await
}

/// The race's report is that of its winner, with every child's verdict and cost.
pub(super) async fn conclude(
    jobs: &Arc<Jobs>,
    run: &Arc<Run>,
    mut children: Vec<Task>,
) -> Result<Outcome> {
    children.sort_by_key(|child| child.updated_at);
    let has_landed = |child: &&Task| child.report.applied == Some(true);
    let winner = children
        .iter()
        .find(has_landed)
        .or_else(|| children.iter().find(|child| has_succeeded(child)));
    // Without a winner, the last to give up has the most to show.
    let Some(shown) = winner.or(children.last()) else { return Ok(End::Cancelled.into()) };
    let mut report = shown.report.clone();
    report.recorded_as = Some(shown.id.clone());
    let describe = |child: &Task| Racer {
        model: child.contract.models.first().map(ToString::to_string).unwrap_or_default(),
        won: winner.is_some_and(|winner| winner.id == child.id),
        status: child.report.verdict.unwrap_or(Verdict::ExecutionError),
        cost: child.report.work.cost,
        tokens: child.report.work.tokens,
        job_id: child.id.clone(),
    };
    report.racers = children.iter().map(describe).collect();
    if let Some(diff) = jobs.table.diff(&shown.id).await? {
        jobs.table.save_diff(&run.id, diff).await?;
    }
    run.commit(|task| task.session_id.clone_from(&shown.session_id)).await?;
    let end = match &shown.phase {
        Phase::Completed => End::Completed,
        Phase::Failed(error) if !run.cancelled.is_cancelled() => End::Failed(error.clone()),
        _ => End::Cancelled,
    };
    Ok(Outcome { end, report })
}

fn has_succeeded(task: &Task) -> bool {
    task.report.verdict.is_some_and(Verdict::is_success)
}
