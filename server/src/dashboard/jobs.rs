//! Jobs, as the page shows them.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
};
use serde_json::{Value, json};

use super::refusal::Answer;
use crate::{
    app::App,
    opencode::shaping::extend,
    projections::{job, report},
    task::Task,
};

const MOST_LISTED: usize = 100;

pub async fn list(State(app): State<Arc<App>>) -> Answer {
    app.surface.allows("opencode_job_list")?;
    Ok(Json(app.jobs().await?.list(MOST_LISTED).await?.iter().map(row).collect()))
}

pub async fn one(State(app): State<Arc<App>>, Path(id): Path<String>) -> Answer {
    app.surface.allows("opencode_check")?;
    let jobs = app.jobs().await?;
    let task = jobs.get(&id).await?;
    let report = task.report.verdict.map(|_| report::short(&task));
    // The short report leaves out the output of a check that passed, which a person may want to read.
    let check = (task.report.check.as_ref())
        .map(|check| json!({ "passed": check.passed(), "output": check.output }));
    let (mut shown, progress, diff) = (row(&task), &task.progress, jobs.table.diff(&id).await?);
    extend(
        &mut shown,
        json!({ "text": task.report.work.text, "inputs": progress.inputs, "retry": progress.retry, "report": report, "check": check, "diff": diff }),
    );
    Ok(Json(shown))
}

fn row(task: &Task) -> Value {
    let (mut row, work) = (job::summary(task), &task.report.work);
    let tokens = work.tokens.input + work.tokens.output + work.tokens.reasoning;
    let usage = task.has_ended().then(|| json!({ "tokens": tokens, "cost": work.cost }));
    extend(
        &mut row,
        json!({ "model": work.model, "usage": usage, "activity": task.progress.activity }),
    );
    row
}
