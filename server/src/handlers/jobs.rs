//! Listing, reading, cancelling and answering jobs.

use super::{
    prelude::*,
    waiting::{LONGEST_WAIT_SECONDS, job_meant, wait_for},
};
use crate::{projections::job, stamps, tools::Person};

#[handler]
async fn opencode_job_list(call: &Call, args: args::OpencodeJobList) -> Result<Reply> {
    let jobs: Value =
        call.app.jobs().await?.list(args.limit).await?.iter().map(job::summary).collect();
    Ok(Reply::Json(Value::from_iter([(crate::opencode::shaping::text(&json!(args.under)), jobs)])))
}

#[handler]
async fn opencode_job_get(call: &Call, args: args::OpencodeJobGet) -> Result<Reply> {
    let id =
        job_meant(call, args.job_id, args.session_id.as_deref(), None, args.directory.as_deref())
            .await?;
    let seconds = args.deadline.map_or(0.0, |deadline| (deadline - stamps::now() as f64) / 1000.0);
    Ok(call.show(&wait_for(call, id, seconds.clamp(0.0, LONGEST_WAIT_SECONDS)).await?))
}

#[handler]
async fn opencode_job_cancel(call: &Call, args: args::OpencodeJobCancel) -> Result<Reply> {
    Ok(Reply::Json(call.app.shape.of(&call.app.jobs().await?.cancel(&args.job_id).await?).value))
}

#[handler]
async fn opencode_job_input(call: &Call, args: args::OpencodeJobInput) -> Result<Reply> {
    let jobs = call.app.jobs().await?;
    let responses = match (args.responses.filter(|responses| !responses.is_empty()), &call.person) {
        (Some(given), _) => serde_json::from_value(given.into())
            .map_err(|error| Code::InvalidArgument.error(error))?,
        (None, Person::Answered(responses)) => responses.clone(),
        (None, Person::Reachable) => {
            let job = jobs.get(&args.job_id).await?;
            return Ok(if job.progress.inputs.is_empty() {
                call.show(&job)
            } else {
                Reply::Ask(job.progress.inputs)
            });
        }
        (None, Person::OutOfReach) => {
            let why = "This client cannot put a form to the person.";
            return Err(Code::InvalidArgument
                .error(why)
                .next("Ask them yourself, and pass `responses`."));
        }
    };
    Ok(Reply::Json(call.app.shape.of(&jobs.answer(&args.job_id, responses).await?).value))
}
