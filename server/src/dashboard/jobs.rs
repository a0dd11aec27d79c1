//! Jobs, as the page shows them.

use std::sync::Arc;

use axum::{
    Json,
    extract::{Path, State},
};
use serde_json::{Value, json};

use super::refusal::Answer;
use crate::{app::App, jobs::Job, opencode::shaping::extend};

const MOST_LISTED: usize = 100;

pub async fn list(State(app): State<Arc<App>>) -> Answer {
    app.surface.allows("opencode_job_list")?;
    Ok(Json(app.jobs().await?.list(MOST_LISTED).await?.iter().map(row).collect()))
}

pub async fn one(State(app): State<Arc<App>>, Path(id): Path<String>) -> Answer {
    app.surface.allows("opencode_check")?;
    let jobs = app.jobs().await?;
    let job = jobs.get(&id).await?;
    let mut shown = row(&job);
    extend(
        &mut shown,
        json!({ "text": job.work.text, "inputs": job.inputs, "retry": job.retry, "report": job.report, "diff": jobs.diff(&id)? }),
    );
    Ok(Json(shown))
}

fn row(job: &Job) -> Value {
    let (mut row, work) = (job.summary(), &job.work);
    let usage = job.has_ended().then(|| json!({ "tokens": work.tokens.input + work.tokens.output + work.tokens.reasoning, "cost": work.cost }));
    extend(
        &mut row,
        json!({ "model": work.model, "usage": usage, "activity": job.activity, "outcome": job.report.as_ref().map(|report| &report["status"]) }),
    );
    row
}
