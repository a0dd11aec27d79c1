//! Prompts and slash commands for a session that exists.

use super::{
    prelude::*,
    tasks::{answer_to, prompt, submit},
};
use crate::{
    jobs::tasks::{Task, continue_session},
    opencode::turn::{Prompt, new_message_id},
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
    let mut prompt = prompt(args.arguments.unwrap_or_default(), None, None);
    prompt.command = Some(args.command);
    let (directory, session) = (args.directory.as_deref(), args.session_id.as_str());
    call.site(directory, Some(session)).await?.require_idle(session).await?;
    let task = Task { session: Some(session), title: None, worker: args.model.worker(), prompt };
    answer_to(call, directory, task, args.timeout_seconds).await
}

#[handler]
async fn opencode_session_init(call: &Call, args: args::OpencodeSessionInit) -> Result<Reply> {
    let prompt = Prompt { command: Some("init".into()), ..Prompt::default() };
    let task = Task { session: Some(&args.id), title: None, worker: args.model.worker(), prompt };
    drop(args.message_id);
    answer_to(call, args.directory.as_deref(), task, args.timeout_seconds).await
}
