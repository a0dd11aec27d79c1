//! Prompts and slash commands for a session that exists.

use super::{
    prelude::*,
    tasks::{answer_to, prompt, submit},
    waiting::{after_wait, wait_for},
};
use crate::{
    jobs::tasks::{Task, Worker, continue_session},
    opencode::{Command, turn::new_message_id},
};

#[handler]
async fn opencode_message_send(call: &Call, args: args::OpencodeMessageSend) -> Result<Reply> {
    let (directory, session, worker) =
        (args.directory.as_deref(), &args.session_id, args.model.worker());
    let mut prompt = prompt(args.text, args.system, args.format);
    if args.no_reply && args.no_reply_means == args::OpencodeMessageSendNoReplyMeans::Context {
        let site = call.site(directory, Some(session)).await?;
        site.require_idle(session).await?;
        let session =
            continue_session(&site, &call.app.settings, session, worker, &mut prompt).await?;
        let id = new_message_id();
        prompt.send(&site, &session, &id, true).await?;
        return Ok(Reply::Json(
            json!({ "sessionId": session.id, "messageId": id, "status": "added" }),
        ));
    }
    let task = Task { session: Some(session), title: None, worker, prompt };
    if args.no_reply {
        return Ok(Reply::from(&submit(call, directory, task).await?));
    }
    answer_to(call, directory, task, args.timeout_seconds).await
}

#[handler]
async fn opencode_message_send_async(
    call: &Call,
    args: args::OpencodeMessageSendAsync,
) -> Result<Reply> {
    let prompt = prompt(args.text, None, args.format);
    let task =
        Task { session: Some(&args.session_id), title: None, worker: args.model.worker(), prompt };
    Ok(Reply::from(&submit(call, args.directory.as_deref(), task).await?))
}

#[handler]
async fn opencode_command_execute(
    call: &Call,
    args: args::OpencodeCommandExecute,
) -> Result<Reply> {
    let prompt = prompt(args.arguments.unwrap_or_default(), None, None);
    let command = Command { name: &args.command, message_id: None, prompt };
    let place = (args.directory.as_deref(), args.session_id.as_str());
    run_command(call, place, args.model.worker(), command, args.timeout_seconds).await
}

#[handler]
async fn opencode_session_init(call: &Call, args: args::OpencodeSessionInit) -> Result<Reply> {
    let command = Command {
        name: "init",
        message_id: args.message_id.as_deref(),
        prompt: Default::default(),
    };
    let place = (args.directory.as_deref(), args.id.as_str());
    run_command(call, place, args.model.worker(), command, args.timeout_seconds).await
}

/// The host starts the turn, and a job then adopts it.
async fn run_command(
    call: &Call,
    (directory, session): (Option<&str>, &str),
    worker: Worker<'_>,
    mut command: Command<'_>,
    seconds: f64,
) -> Result<Reply> {
    let (site, jobs) = tokio::try_join!(call.site(directory, Some(session)), call.app.jobs())?;
    let session =
        continue_session(&site, &call.app.settings, session, worker, &mut command.prompt).await?;
    let Some(prompt) = site.start_command(&session, command).await? else {
        let text = "The command ran, and started no turn in this session.";
        return Ok(Reply::Json(
            json!({ "sessionId": session.id, "status": "completed", "text": text }),
        ));
    };
    let job =
        wait_for(call, jobs.of_turn(&site, &session.id, Some(&prompt)).await?, seconds).await?;
    Ok(Reply::about(&job, after_wait(&job)))
}
