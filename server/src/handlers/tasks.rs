//! The tools that send a prompt, and those that wait for its answer.

use std::time::Duration;

use super::{
    prelude::*,
    waiting::{Until, after_wait, job_meant, seconds_left, wait_for, wait_for_several},
};
use crate::{
    jobs::{
        Job, Status,
        tasks::{Task, Worker},
    },
    opencode::turn::Prompt,
    routing::models::Wanted,
};

const TIME_TO_SUBMIT: Duration = Duration::from_secs(30);

impl args::Model {
    pub fn worker(&self) -> Worker<'_> {
        let model = Wanted {
            provider: self.provider_id.as_deref(),
            id: self.model_id.as_deref(),
            variant: self.variant.as_deref(),
        };
        Worker { model, agent: self.agent.as_deref() }
    }
}

pub fn prompt(text: String, system: Option<String>, format: Option<Value>) -> Prompt {
    Prompt { text, system, format, ..Prompt::default() }
}

/// Returns the job's id.
async fn start(call: &Call, directory: Option<&str>, task: Task<'_>) -> Result<String> {
    call.progress.send_replace("reaching OpenCode".into());
    let (site, jobs) = tokio::try_join!(call.site(directory, task.session), call.app.jobs())?;
    jobs.start_task(site, &call.app.settings, task).await
}

/// The job once the host has its prompt, or once it is queued.
pub async fn submit(call: &Call, directory: Option<&str>, task: Task<'_>) -> Result<Job> {
    let id = start(call, directory, task).await?;
    let is_on_its_way =
        |jobs: &[Job]| jobs[0].status != Status::Accepted || jobs[0].queued_behind.is_some();
    Ok(call.app.jobs().await?.wait(&[id], TIME_TO_SUBMIT, is_on_its_way).await?.remove(0))
}

/// Starting OpenCode counts against the wait, since it counts against the client's time-out.
pub async fn start_and_wait(
    call: &Call,
    directory: Option<&str>,
    task: Task<'_>,
    seconds: f64,
) -> Result<Job> {
    let begun = std::time::Instant::now();
    let id = start(call, directory, task).await?;
    wait_for(call, id, seconds_left(seconds, begun)).await
}

pub async fn answer_to(
    call: &Call,
    directory: Option<&str>,
    task: Task<'_>,
    seconds: f64,
) -> Result<Reply> {
    start_and_wait(call, directory, task, seconds)
        .await
        .map(|job| Reply::about(&job, after_wait(&job)))
}

#[handler]
async fn opencode_run(call: &Call, args: args::OpencodeRun) -> Result<Reply> {
    let (session, title) = (args.session_id.as_deref(), args.title.as_deref());
    let task = Task {
        session,
        title,
        worker: args.model.worker(),
        prompt: prompt(args.prompt, None, args.format),
    };
    if call.takes_tasks {
        return Ok(Reply::Task(submit(call, args.directory.as_deref(), task).await?.into()));
    }
    answer_to(call, args.directory.as_deref(), task, args.max_duration_seconds).await
}

#[handler]
async fn opencode_fire(call: &Call, args: args::OpencodeFire) -> Result<Reply> {
    let (session, title) = (args.session_id.as_deref(), args.title.as_deref());
    let task = Task {
        session,
        title,
        worker: args.model.worker(),
        prompt: prompt(args.prompt, None, args.format),
    };
    Ok(Reply::from(&submit(call, args.directory.as_deref(), task).await?))
}

#[handler]
async fn opencode_ask(call: &Call, args: args::OpencodeAsk) -> Result<Reply> {
    let prompt = prompt(args.prompt, args.system, args.format);
    let task =
        Task { session: None, title: args.title.as_deref(), worker: args.model.worker(), prompt };
    answer_to(call, args.directory.as_deref(), task, args.timeout_seconds).await
}

#[handler]
async fn opencode_reply(call: &Call, args: args::OpencodeReply) -> Result<Reply> {
    let prompt = prompt(args.prompt, None, args.format);
    let task =
        Task { session: Some(&args.session_id), title: None, worker: args.model.worker(), prompt };
    answer_to(call, args.directory.as_deref(), task, args.timeout_seconds).await
}

#[handler]
async fn opencode_check(call: &Call, args: args::OpencodeCheck) -> Result<Reply> {
    let id = job_meant(
        call,
        args.job_id,
        args.session_id.as_deref(),
        args.message_id.as_deref(),
        args.directory.as_deref(),
    )
    .await?;
    let job = call.app.jobs().await?.get(&id).await?;
    let mut view = job.view();
    if args.detailed {
        view["tools"] = json!(job.work.tools);
        if let Some(session_id) = &job.session_id {
            // The job can be read without its host; its to-do list cannot.
            let todos = async {
                call.site(None, Some(session_id))
                    .await?
                    .call(routes::SessionTodo { session_id })
                    .await
            };
            view["todos"] = json!(todos.await.ok());
        }
        view["diff"] = json!(call.app.jobs().await?.diff(&id)?);
    }
    Ok(Reply::about(&job, view))
}

#[handler]
async fn opencode_wait(call: &Call, args: args::OpencodeWait) -> Result<Reply> {
    let Some(mut ids) = args.job_ids.filter(|ids| !ids.is_empty()) else {
        let id = job_meant(
            call,
            args.job_id,
            args.session_id.as_deref(),
            args.message_id.as_deref(),
            args.directory.as_deref(),
        )
        .await?;
        let job = wait_for(call, id, args.timeout_seconds).await?;
        return Ok(Reply::about(&job, after_wait(&job)));
    };
    if args.session_id.is_some() || args.message_id.is_some() {
        return Err(Code::InvalidArgument.error("Give `jobIds` or `sessionId`, not both."));
    }
    ids.extend(args.job_id.filter(|id| !ids.contains(id)));
    let until = if args.until == args::OpencodeWaitUntil::All { Until::All } else { Until::First };
    let jobs = wait_for_several(call, &ids, until, args.timeout_seconds).await?;
    let unfinished: Vec<&String> =
        jobs.iter().filter(|job| !job.has_ended()).map(|job| &job.id).collect();
    Ok(Reply::Json(
        json!({ "unfinished": unfinished, "jobs": jobs.iter().map(Job::view).collect::<Value>() }),
    ))
}
