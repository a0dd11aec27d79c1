//! `delegate` and its companions: blocking calls on named sessions.

use std::{sync::Arc, time::Instant};

use super::{
    delegation::{notes_for, request},
    prelude::*,
    waiting::{seconds_left, wait_for},
    workspaces::open_workspace,
};
use crate::{
    jobs::{
        Jobs,
        named::{self, Name},
    },
    opencode::{
        Site,
        records::{Page, Session},
    },
    projections::agent_mcp::{Called, STATE_FOLDER, delegated, failure},
    routing::Purpose,
    runner::{Delegation, Request},
    settings::expand_home,
    task::{Status, Task},
};

const TIMEOUT_SECONDS: std::ops::RangeInclusive<f64> = 10.0..=570.0;
const PING_SECONDS: f64 = 60.0;
const SESSIONS_A_PAGE: i64 = 50;

/// The job store, with any names from agent-mcp in it.
async fn names(call: &Call) -> Result<&Arc<Jobs>> {
    let jobs = call.app.jobs().await?;
    let folder = call.app.settings.state_dir.clone().unwrap_or_else(|| expand_home(STATE_FOLDER));
    named::import(&jobs.table.store, &folder.join("sessions.json")).await?;
    Ok(jobs)
}

async fn take_name(call: &Call, name: &str) -> Result<Name> {
    Name::take(&names(call).await?.table, &call.app.settings.state_folder()?, name).await
}

/// These calls work in place, with nobody to ask, and are limited only by their own time.
fn blocking_delegation() -> Delegation {
    let limits = json!({ "timeoutMs": u32::MAX, "idleTimeoutMs": u32::MAX });
    Delegation { in_copy: Some(false), unattended: true, limits, ..Delegation::default() }
}

/// The worker is stopped when the call is cancelled, or when the time is up, which the flag tells.
async fn run_to_end(
    call: &Call,
    site: Site,
    request: Request<'_>,
    begun: Instant,
    seconds: f64,
) -> Result<(Task, bool)> {
    let engine = call.app.engine().await?;
    let id = engine.start(site, &call.app.settings, request).await?;
    let _stop_when_dropped = engine.jobs.cancel_on_drop(&id);
    let task = wait_for(call, id.clone(), seconds_left(seconds, begun)).await?;
    if task.has_ended() {
        return Ok((task, false));
    }
    let task = engine.jobs.cancel(&id).await?;
    let has_timed_out = task.status() != Status::Completed;
    Ok((task, has_timed_out))
}

#[handler]
async fn delegate(call: &Call, args: args::Delegate) -> Result<Reply> {
    let begun = Instant::now();
    let name = match &args.session {
        Some(name) => Some(take_name(call, name).await?),
        None => None,
    };
    let (site, servers) = match &args.opencode_config {
        Some(config) => call.app.routing.site_with_config(&call.client, &args.dir, config).await?,
        None => (call.site_for(Purpose::Guarded, Some(&args.dir), None).await?, Vec::new()),
    };
    let resumed =
        match name.as_ref().and_then(|name| name.entry.id.as_deref()).filter(|_| !args.new) {
            Some(session_id) => resumable(&site, session_id).await?.map(|session| session.id),
            None => None,
        };
    let delegation = Delegation {
        read_only: args.mode == args::DelegateMode::Read,
        network: args.network,
        notes: notes_for(call, &site, &args.task, args.use_memory).await,
        files: args.files.unwrap_or_default(),
        name,
        servers,
        ..blocking_delegation()
    };
    let title = args.session.as_ref().map(|name| format!("mcp:{name}"));
    let mut request = request(args.task, resumed.as_deref(), args.model.as_deref(), delegation);
    (request.title, request.assignee.model.variant) = (title.as_deref(), args.variant.as_deref());
    let seconds = args
        .timeout_sec
        .unwrap_or(call.app.settings.delegate_timeout_seconds as f64)
        .clamp(*TIMEOUT_SECONDS.start(), *TIMEOUT_SECONDS.end());
    let (task, has_timed_out) = run_to_end(call, site, request, begun, seconds).await?;
    let called = Called {
        session_name: args.session.as_deref(),
        was_resumed: resumed.is_some(),
        has_timed_out,
        duration_ms: begun.elapsed().as_millis() as u64,
    };
    Ok(Reply::Json(delegated(&task, called)))
}

/// `None` if OpenCode no longer has the session.
async fn resumable(site: &Site, session_id: &str) -> Result<Option<Session>> {
    match site.fetch::<Session>(routes::SessionGet { session_id }).await {
        Ok(session) if session.directory != site.directory() => Err(Code::Conflict
            .error(format!("That name's session works in {}.", session.directory))
            .next("Use that `dir`, another name, or `new: true`.")),
        Err(error) if matches!(error.code, Code::SessionNotFound | Code::NotFound) => Ok(None),
        other => other.map(Some),
    }
}

#[handler]
async fn list_sessions(call: &Call, args: args::ListSessions) -> Result<Reply> {
    if args.workspace.is_none()
        && args.cursor.is_none()
        && args.kind != Some(args::ListSessionsKind::Workspace)
    {
        let describe = |(name, entry): (String, named::Entry)| {
            let mut session = json!({ "name": name });
            crate::opencode::shaping::extend(&mut session, json!(entry));
            session
        };
        return Ok(Reply::Json(
            json!({ "sessions": named::list(&names(call).await?.table.store).await?.into_iter().map(describe).collect::<Value>() }),
        ));
    }
    let (workspace, site) = open_workspace(call, args.workspace).await?;
    let page: Page<Value> = site
        .fetch(routes::SessionList {
            limit: SESSIONS_A_PAGE,
            cursor: args.cursor.as_deref(),
            search: None,
        })
        .await?;
    Ok(Reply::Json(
        json!({ "workspace": workspace, "sessions": page.data, "nextCursor": page.next_cursor }),
    ))
}

#[handler]
async fn forget_session(call: &Call, args: args::ForgetSession) -> Result<Reply> {
    Ok(Reply::Json(
        json!({ "removed": take_name(call, &args.name).await?.forget().await?, "name": args.name }),
    ))
}

#[handler]
async fn ping(call: &Call, _: args::Ping) -> Result<Reply> {
    let (begun, mut result) = (Instant::now(), json!({}));
    let ask = async {
        let site = call.site_for(Purpose::Guarded, None, None).await?;
        result["opencode_version"] = site.call(routes::HostHealth).await?["version"].clone();
        result["bin"] =
            json!(site.host.launch.as_ref().and_then(|launch| launch.executable().ok()));
        // Named, the default has no fallback that could answer in its place.
        let default = crate::routing::models::Models::for_delegation(&site, &call.app.settings)
            .await?
            .default_name()
            .await?;
        let delegation = Delegation { read_only: true, ..blocking_delegation() };
        let request =
            request("Reply with the one word: pong".into(), None, default.as_deref(), delegation);
        let (task, has_timed_out) = run_to_end(call, site, request, begun, PING_SECONDS).await?;
        result["model"] = json!(task.report.work.model);
        Result::<_>::Ok(failure(&task, has_timed_out))
    };
    let error = ask.await.unwrap_or_else(|error| Some(error.to_string()));
    (result["ok"], result["latency_ms"], result["error"]) =
        (json!(error.is_none()), json!(begun.elapsed().as_millis() as u64), json!(error));
    Ok(Reply::Json(result))
}
