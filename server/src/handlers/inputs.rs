//! Answering a permission request or a question by its id.

use super::prelude::*;
use crate::opencode::{
    input::{Decision, Response},
    shaping::object,
};

async fn answer(
    call: &Call,
    directory: Option<String>,
    session: Option<String>,
    response: Response,
) -> Result<Reply> {
    let site = call.site(directory.as_deref(), session.as_deref());
    let job = call.app.jobs().await?.answer_input(site, response).await?;
    let (id, status) = job.map(|job| (job.id.clone(), job.status())).unzip();
    Ok(Reply::Json(object(vec![
        ("data", true.into()),
        ("jobId", json!(id)),
        ("status", json!(status)),
    ])))
}

#[handler]
async fn opencode_session_permission(
    call: &Call,
    args: args::OpencodeSessionPermission,
) -> Result<Reply> {
    use args::{OpencodeSessionPermissionReply as Given, OpencodeSessionPermissionScope as Scope};
    let (reply, reach) = match args.reply {
        Given::Once => (Decision::Once, Scope::Session),
        Given::Always => (Decision::Always, Scope::Project),
        Given::Reject => (Decision::Reject, Scope::Session),
    };
    if args.scope.is_some_and(|scope| scope != reach) {
        let why = format!("OpenCode applies {} with the scope {}.", json!(reply), json!(reach));
        return Err(Code::InvalidArgument.error(why).next("Choose another reply, or that scope."));
    }
    let response = Response { id: args.permission_id, reply: Some(reply), ..Response::default() };
    answer(call, args.directory, Some(args.id), response).await
}

#[handler]
async fn opencode_question_reply(call: &Call, args: args::OpencodeQuestionReply) -> Result<Reply> {
    let values = args.values.and_then(|values| values.as_object().cloned());
    let response =
        Response { id: args.request_id, answers: args.answers, values, ..Response::default() };
    answer(call, args.directory, args.session_id, response).await
}

#[handler]
async fn opencode_question_reject(
    call: &Call,
    args: args::OpencodeQuestionReject,
) -> Result<Reply> {
    let response = Response { id: args.request_id, reject: true, ..Response::default() };
    answer(call, args.directory, args.session_id, response).await
}
