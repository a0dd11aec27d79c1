//! The tools that send a plain prompt, and those that wait for an answer.

use std::time::Duration;

use super::{
    prelude::*,
    waiting::{Until, job_meant, seconds_left, wait_for, wait_for_several},
};
use crate::{
    opencode::{shaping::object, turn::Prompt},
    projections::job,
    routing::models::Wanted,
    runner::{Assignee, Request},
    task::{Status, Task},
};

const TIME_TO_SUBMIT: Duration = Duration::from_secs(30);

impl args::Model {
    pub fn assignee(&self) -> Assignee<'_> {
        let model = Wanted {
            provider: self.provider_id.as_deref(),
            id: self.model_id.as_deref(),
            variant: self.variant.as_deref(),
        };
        Assignee { model, agent: self.agent.as_deref() }
    }

    /// A plain request for this model and agent, in a new session.
    pub fn request(&self, text: String, format: Option<Value>) -> Request<'_> {
        let prompt = Prompt { text, format, ..Prompt::default() };
        Request { assignee: self.assignee(), prompt, ..Request::default() }
    }
}

/// Returns the job's id.
async fn start(call: &Call, directory: Option<&str>, request: Request<'_>) -> Result<String> {
    call.progress.send_replace("reaching OpenCode".into());
    let (site, engine) =
        tokio::try_join!(call.site(directory, request.session), call.app.engine())?;
    engine.start(site, &call.app.settings, request).await
}

/// The job once the host has its prompt, or once it is queued.
pub async fn submit(call: &Call, directory: Option<&str>, request: Request<'_>) -> Result<Task> {
    let id = start(call, directory, request).await?;
    let is_on_its_way =
        |task: &Task| task.status() != Status::Accepted || task.progress.queued_behind.is_some();
    call.app.jobs().await?.wait_for(&id, TIME_TO_SUBMIT, is_on_its_way).await
}

/// Starting OpenCode counts against the wait, since it counts against the client's time-out.
pub async fn start_and_wait(
    call: &Call,
    directory: Option<&str>,
    request: Request<'_>,
    seconds: f64,
) -> Result<Task> {
    let begun = std::time::Instant::now();
    let id = start(call, directory, request).await?;
    wait_for(call, id, seconds_left(seconds, begun)).await
}

pub async fn answer_to(
    call: &Call,
    directory: Option<&str>,
    request: Request<'_>,
    seconds: f64,
) -> Result<Reply> {
    Ok(call.app.shape.after_wait(&start_and_wait(call, directory, request, seconds).await?).into())
}

#[handler]
async fn opencode_run(call: &Call, args: args::OpencodeRun) -> Result<Reply> {
    let (session, title) = (args.session_id.as_deref(), args.title.as_deref());
    let request = Request { session, title, ..args.model.request(args.prompt, args.format) };
    if call.takes_tasks {
        return Ok(Reply::Task(submit(call, args.directory.as_deref(), request).await?.into()));
    }
    answer_to(call, args.directory.as_deref(), request, args.max_duration_seconds).await
}

#[handler]
async fn opencode_fire(call: &Call, args: args::OpencodeFire) -> Result<Reply> {
    let (session, title) = (args.session_id.as_deref(), args.title.as_deref());
    let request = Request { session, title, ..args.model.request(args.prompt, args.format) };
    Ok(call.show(&submit(call, args.directory.as_deref(), request).await?))
}

#[handler]
async fn opencode_ask(call: &Call, args: args::OpencodeAsk) -> Result<Reply> {
    let mut request = args.model.request(args.prompt, args.format);
    (request.title, request.prompt.system) = (args.title.as_deref(), args.system);
    answer_to(call, args.directory.as_deref(), request, args.timeout_seconds).await
}

#[handler]
async fn opencode_reply(call: &Call, args: args::OpencodeReply) -> Result<Reply> {
    let request =
        Request { session: Some(&args.session_id), ..args.model.request(args.prompt, args.format) };
    answer_to(call, args.directory.as_deref(), request, args.timeout_seconds).await
}

#[handler]
async fn opencode_check(call: &Call, args: args::OpencodeCheck) -> Result<Reply> {
    let (session, message) = (args.session_id.as_deref(), args.message_id.as_deref());
    let id = job_meant(call, args.job_id, session, message, args.directory.as_deref()).await?;
    let jobs = call.app.jobs().await?;
    let task = jobs.get(&id).await?;
    let mut shown = call.app.shape.of(&task);
    if args.detailed {
        let details = &mut shown.value;
        if details.get("createdAt").is_none() {
            crate::opencode::shaping::extend(details, object(job::circumstances(&task)));
        }
        details["tools"] = json!(task.report.work.tools);
        if let Some(session_id) = &task.session_id {
            // The job can be read without its host; its to-do list cannot.
            let todos = async {
                call.site_of_session(None, session_id)
                    .await?
                    .call(routes::SessionTodo { session_id })
                    .await
            };
            details["todos"] = json!(todos.await.ok());
        }
        details["diff"] = json!(jobs.table.diff(&id).await?);
    }
    Ok(shown.into())
}

#[handler]
async fn opencode_wait(call: &Call, args: args::OpencodeWait) -> Result<Reply> {
    let (session, message) = (args.session_id.as_deref(), args.message_id.as_deref());
    let Some(mut ids) = args.job_ids.filter(|ids| !ids.is_empty()) else {
        let id = job_meant(call, args.job_id, session, message, args.directory.as_deref()).await?;
        return Ok(call
            .app
            .shape
            .after_wait(&wait_for(call, id, args.timeout_seconds).await?)
            .into());
    };
    if session.is_some() || message.is_some() {
        return Err(Code::InvalidArgument.error("Give `jobIds` or `sessionId`, not both."));
    }
    ids.extend(args.job_id.filter(|id| !ids.contains(id)));
    let until = if args.until == args::OpencodeWaitUntil::All { Until::All } else { Until::First };
    let tasks = wait_for_several(call, &ids, until, args.timeout_seconds).await?;
    let unfinished: Vec<&String> =
        tasks.iter().filter(|task| !task.has_ended()).map(|task| &task.id).collect();
    let shown: Value = tasks.iter().map(|task| call.app.shape.of(task).value).collect();
    Ok(Reply::Json(json!({ "unfinished": unfinished, "jobs": shown })))
}
