//! The workspace tools: the same engine under shorter names.

use std::time::Duration;

use super::{
    prelude::*,
    tasks::start_and_wait,
    waiting::{job_meant, wait_for},
};
use crate::{
    opencode::{
        Site,
        input::{Input, Response},
        turn::Prompt,
    },
    projections::agent_mcp::message,
    routing::Workspace,
    runner::{self, Assignee, Request},
    task::Task,
};

fn describe(call: &Call, workspace: &Workspace) -> Value {
    let is_default = workspace.name == call.client.default_workspace();
    json!({ "name": workspace.name, "cwd": workspace.directory, "host": workspace.host, "default": is_default })
}

/// The workspace's name, and its place.
pub async fn open_workspace(call: &Call, name: Option<String>) -> Result<(String, Site)> {
    let name =
        call.app.routing.workspace(&name.unwrap_or_else(|| call.client.default_workspace()))?.name;
    call.site(Some(&name), None).await.map(|site| (name, site))
}

#[handler]
async fn list_workspaces(call: &Call, _: args::ListWorkspaces) -> Result<Reply> {
    let workspaces: Value =
        call.app.routing.workspaces().iter().map(|workspace| describe(call, workspace)).collect();
    Ok(Reply::Json(json!({ "workspaces": workspaces })))
}

#[handler]
async fn set_workspace(call: &Call, args: args::SetWorkspace) -> Result<Reply> {
    let switches = args.default.unwrap_or(args.cwd.is_none());
    if switches {
        call.client.check_can_switch()?;
    }
    let workspace = match &args.cwd {
        Some(folder) => call.app.routing.register(&args.name, args.host.as_deref(), folder).await?,
        None if args.host.is_some() => {
            return Err(Code::InvalidArgument.error("`host` needs `cwd`."));
        }
        None => call.app.routing.workspace(&args.name)?,
    };
    if switches {
        call.client.switch_to(&workspace);
    }
    Ok(Reply::Json(describe(call, &workspace)))
}

#[handler]
async fn create_session(call: &Call, args: args::CreateSession) -> Result<Reply> {
    let (workspace, site) = open_workspace(call, args.workspace).await?;
    let session = runner::create_session(
        &site,
        &call.app.settings,
        args.title.as_deref(),
        None,
        Assignee::default(),
    )
    .await?;
    Ok(Reply::Json(
        json!({ "session_id": session.id, "title": session.title, "workspace": workspace, "cwd": session.directory }),
    ))
}

#[handler]
async fn send_message(call: &Call, args: args::SendMessage) -> Result<Reply> {
    let prompt = Prompt { text: args.text, ..Prompt::default() };
    let task = Request { session: Some(&args.session_id), prompt, ..Request::default() };
    Ok(message(&start_and_wait(call, None, task, args.timeout_seconds).await?).into())
}

#[handler]
async fn wait_for_message(call: &Call, args: args::WaitForMessage) -> Result<Reply> {
    let id = job_meant(call, None, Some(&args.session_id), None, None).await?;
    Ok(message(&wait_for(call, id, args.timeout_seconds).await?).into())
}

#[handler]
async fn cancel_session(call: &Call, args: args::CancelSession) -> Result<Reply> {
    let site = call.site_of_session(None, &args.session_id).await?;
    call.app.jobs().await?.stop_session(&site, &args.session_id).await?;
    Ok(Reply::Json(json!({ "session_id": args.session_id, "cancelled": true })))
}

/// The session's job or, without a session, every unfinished one, once any needs input.
async fn asking(call: &Call, session: Option<&str>, seconds: f64) -> Result<Vec<Task>> {
    let (jobs, limit) = (call.app.jobs().await?, Duration::from_secs_f64(seconds));
    if session.is_some() {
        let id = job_meant(call, None, session, None, None).await?;
        jobs.get(&id).await?;
        return jobs.wait(&[id], limit, |jobs| jobs[0].is_settled()).await;
    }
    jobs.wait_among_unfinished(limit, |jobs| jobs.iter().any(Task::is_settled)).await
}

#[handler]
async fn wait_for_question(call: &Call, args: args::WaitForQuestion) -> Result<Reply> {
    let jobs = asking(call, args.session_id.as_deref(), args.timeout_seconds).await?;
    let inputs: Vec<&Input> = jobs.iter().flat_map(|job| &job.progress.inputs).collect();
    let has_ended = args.session_id.is_some() && jobs.iter().all(Task::has_ended);
    Ok(Reply::Json(
        json!({ "inputs": inputs, "turnEnded": has_ended, "timedOut": inputs.is_empty() && !has_ended }),
    ))
}

#[handler]
async fn answer_question(call: &Call, args: args::AnswerQuestion) -> Result<Reply> {
    let session = args.session_id.as_deref();
    let id = match args.request_id {
        Some(id) => id,
        None => match &asking(call, session, 0.0)
            .await?
            .into_iter()
            .flat_map(|job| job.progress.inputs)
            .map(|input| input.id)
            .collect::<Vec<_>>()[..]
        {
            [only] => only.clone(),
            [] => {
                return Err(Code::RequestNotPending
                    .error("Nothing waits for an answer.")
                    .next("Call wait_for_question."));
            }
            several => {
                return Err(Code::InvalidArgument
                    .error(format!("Give `request_id`, one of: {}.", several.join(", "))));
            }
        },
    };
    let reply = serde_json::from_value(json!(args.reply))
        .map_err(|error| Code::InvalidArgument.error(error))?;
    let response = Response {
        id: id.clone(),
        reply,
        answers: args.answers,
        message: args.message,
        ..Response::default()
    };
    let job = call.app.jobs().await?.answer_input(call.site(None, session), response).await?;
    Ok(Reply::Json(json!({ "answered": id, "status": job.map(|job| job.status()) })))
}
