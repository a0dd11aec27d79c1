//! Prompts and slash commands for a session that exists.

use std::time::Instant;

use super::{
    prelude::*,
    tasks::{answer_to, submit},
    waiting::seconds_left,
};
use crate::{
    opencode::turn::new_message_id,
    runner::{Request, continue_session},
};

#[handler]
async fn opencode_message_send(call: &Call, args: args::OpencodeMessageSend) -> Result<Reply> {
    let (directory, session) = (args.directory.as_deref(), args.session_id.as_str());
    let mut request =
        Request { session: Some(session), ..args.model.request(args.text, args.format) };
    request.prompt.system = args.system;
    // Context starts no turn, so there is nothing for a job to follow.
    if args.no_reply && args.no_reply_means == args::OpencodeMessageSendNoReplyMeans::Context {
        let site = call.site(directory, Some(session)).await?;
        site.require_idle(session).await?;
        let session = continue_session(
            &site,
            &call.app.settings,
            session,
            request.assignee,
            &mut request.prompt,
        )
        .await?;
        let id = new_message_id();
        request.prompt.send(&site, &session, &id, true).await?;
        return Ok(Reply::Json(
            json!({ "sessionId": session.id, "messageId": id, "status": "added" }),
        ));
    }
    if args.no_reply {
        return Ok(call.show(&submit(call, directory, request).await?));
    }
    answer_to(call, directory, request, args.timeout_seconds).await
}

#[handler]
async fn opencode_message_send_async(
    call: &Call,
    args: args::OpencodeMessageSendAsync,
) -> Result<Reply> {
    let request =
        Request { session: Some(&args.session_id), ..args.model.request(args.text, args.format) };
    Ok(call.show(&submit(call, args.directory.as_deref(), request).await?))
}

#[handler]
async fn opencode_command_execute(
    call: &Call,
    args: args::OpencodeCommandExecute,
) -> Result<Reply> {
    let mut request = args.model.request(args.arguments.unwrap_or_default(), None);
    (request.session, request.prompt.command) =
        (Some(args.session_id.as_str()), Some(args.command));
    run_command(call, args.directory.as_deref(), request, args.timeout_seconds).await
}

#[handler]
async fn opencode_session_init(call: &Call, args: args::OpencodeSessionInit) -> Result<Reply> {
    let mut request = args.model.request(String::new(), None);
    (request.session, request.prompt.command) = (Some(args.id.as_str()), Some("init".into()));
    request.message_id = args.message_id;
    run_command(call, args.directory.as_deref(), request, args.timeout_seconds).await
}

/// Unlike a prompt, a command is refused by a session that is at work.
async fn run_command(
    call: &Call,
    directory: Option<&str>,
    request: Request<'_>,
    seconds: f64,
) -> Result<Reply> {
    let begun = Instant::now();
    if let Some(session) = request.session {
        call.site_of_session(directory, session).await?.require_idle(session).await?;
    }
    answer_to(call, directory, request, seconds_left(seconds, begun)).await
}
