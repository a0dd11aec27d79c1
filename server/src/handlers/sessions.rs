//! Session tools that need more than one route.

use super::prelude::*;
use crate::{jobs::Terms, runner::create_session};

#[handler]
async fn opencode_session_create(call: &Call, args: args::OpencodeSessionCreate) -> Result<Reply> {
    let parent = args.parent_id.as_deref();
    let site = call.site(args.directory.as_deref(), parent).await?;
    let session = create_session(
        &site,
        &call.app.settings,
        args.title.as_deref(),
        parent,
        args.model.assignee(),
    )
    .await?;
    Ok(Reply::Json(json!({ "sessionId": session.id, "session": session })))
}

#[handler]
async fn opencode_session_abort(call: &Call, args: args::OpencodeSessionAbort) -> Result<Reply> {
    let site = call.site_of_session(args.directory.as_deref(), &args.id).await?;
    call.app.jobs().await?.stop_session(&site, &args.id).await?;
    Ok(Reply::Json(json!({ "data": true })))
}

#[handler]
async fn opencode_session_delete(call: &Call, args: args::OpencodeSessionDelete) -> Result<Reply> {
    let site = call.site_of_session(args.directory.as_deref(), &args.id).await?;
    call.app.jobs().await?.stop_session(&site, &args.id).await?;
    site.call(routes::SessionDelete { session_id: &args.id }).await?;
    Terms::forget(&call.app.jobs().await?.table.store, &args.id).await?;
    Ok(Reply::Json(json!({ "data": true })))
}
