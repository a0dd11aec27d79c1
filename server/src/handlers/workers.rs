//! `delegate` and its companions: blocking calls on named sessions.

use std::{sync::Arc, time::Instant};

use super::{
    delegation::notes_for,
    prelude::*,
    waiting::{seconds_left, wait_for},
    workspaces::open_workspace,
};
use crate::{
    delegation::{
        Brief, Policy,
        choice::{Chooser, recommended},
        named::{self, Name},
    },
    jobs::{Job, Jobs, Status},
    opencode::{
        Site,
        records::{ModelChoice, Page, Session},
    },
    routing::models::{Wanted, choose_model},
    settings::expand_home,
};

const TIMEOUT_SECONDS: std::ops::RangeInclusive<f64> = 10.0..=570.0;
const PING_SECONDS: f64 = 60.0;
const SESSIONS_A_PAGE: i64 = 50;

/// The job store, with any names from agent-mcp in it.
async fn names(call: &Call) -> Result<&Arc<Jobs>> {
    let jobs = call.app.jobs().await?;
    let usual = || {
        expand_home(if cfg!(windows) {
            "~/AppData/Local/opencode-mcp"
        } else {
            "~/.local/state/opencode-mcp"
        })
    };
    named::import(
        jobs,
        &call.app.settings.state_dir.clone().unwrap_or_else(usual).join("sessions.json"),
    )?;
    Ok(jobs)
}

/// Runs a brief to its end. Its worker is stopped when the time is up, which the flag tells, or
/// when the call is cancelled.
async fn see_through(
    call: &Call,
    site: Site,
    brief: Brief,
    begun: Instant,
    seconds: f64,
) -> Result<(Job, bool)> {
    let delegator = call.app.delegator().await?;
    let unlimited = Policy { timeout_ms: usize::MAX, idle_timeout_ms: usize::MAX, ..brief.policy };
    let id = delegator.start(site, Brief { unattended: true, policy: unlimited, ..brief }).await?;
    let _stop_when_dropped = delegator.jobs.cancel_on_drop(&id);
    let job = wait_for(call, id.clone(), seconds_left(seconds, begun)).await?;
    if job.has_ended() {
        return Ok((job, false));
    }
    delegator.jobs.cancel(&id).await.map(|job| (job.clone(), job.status != Status::Completed))
}

fn failure(job: &Job, timed_out: bool) -> Option<String> {
    match job.status {
        Status::Completed => None,
        _ if timed_out => Some(
            "The time ran out and the worker was stopped. Its session can be continued.".into(),
        ),
        _ => Some(job.error.as_ref().map_or("The job was cancelled.".into(), ToString::to_string)),
    }
}

#[handler]
async fn delegate(call: &Call, args: args::Delegate) -> Result<Reply> {
    let (begun, settings) = (Instant::now(), &call.app.settings);
    let name = match &args.session {
        Some(name) => Some(Name::take(names(call).await?, name)?),
        None => None,
    };
    let (site, servers) = match &args.opencode_config {
        Some(config) => call.app.routing.site_with_config(&call.client, &args.dir, config).await?,
        None => (call.site(Some(&args.dir), None).await?, Vec::new()),
    };
    let resumed =
        match name.as_ref().and_then(|name| name.entry.id.as_deref()).filter(|_| !args.new) {
            Some(session_id) => resumable(&site, session_id).await?,
            None => None,
        };
    let chooser = Chooser::open(&site, settings).await?;
    let mut models = chooser
        .line_up(args.model.as_deref(), resumed.as_ref().and_then(|session| session.model.clone()))
        .await?;
    if args.variant.is_some() {
        let wanted = Wanted { variant: args.variant.as_deref(), ..Wanted::default() };
        let first: Option<ModelChoice> =
            choose_model(&site, wanted, models.first(), Wanted::default()).await?;
        models.splice(..models.len().min(1), first);
    }
    let brief = Brief {
        notes: notes_for(call, &site, &args.task, args.use_memory).await,
        text: args.task,
        title: args.session.as_ref().map(|name| format!("mcp:{name}")),
        files: args.files.unwrap_or_default(),
        read_only: args.mode == args::DelegateMode::Read,
        session: resumed.as_ref().map(|session| session.id.clone()),
        policy: chooser.file.execution,
        name,
        models,
        servers,
        ..Brief::default()
    };
    let seconds = args
        .timeout_sec
        .unwrap_or(settings.delegate_timeout_seconds as f64)
        .clamp(*TIMEOUT_SECONDS.start(), *TIMEOUT_SECONDS.end());
    let (job, timed_out) = see_through(call, site, brief, begun, seconds).await?;

    let (error, report) = (failure(&job, timed_out), job.report.clone().unwrap_or_default());
    let mut tools_used: Vec<&str> = job.work.tools.iter().map(|call| call.name.as_str()).collect();
    tools_used.sort_unstable();
    tools_used.dedup();
    Ok(Reply::Json(json!({
        "ok": error.is_none(),
        "text": job.work.text,
        "error": error,
        "timed_out": timed_out,
        "truncated": false,
        "files_changed": report.get("touchedFiles").unwrap_or(&json!([])),
        "warnings": report["warnings"],
        "notes_used": report["notesUsed"],
        "tools_used": tools_used,
        "session_name": args.session,
        "session_id": job.session_id,
        "resumed": resumed.is_some(),
        "mode": args.mode,
        "model": job.work.model,
        "tokens": job.work.tokens,
        "cost": job.work.cost,
        "duration_ms": begun.elapsed().as_millis() as u64,
        "dir": job.directory,
        "jobId": job.id,
    })))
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
            json!({ "sessions": named::list(names(call).await?)?.into_iter().map(describe).collect::<Value>() }),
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
        json!({ "removed": Name::take(names(call).await?, &args.name)?.forget()?, "name": args.name }),
    ))
}

#[handler]
async fn ping(call: &Call, _: args::Ping) -> Result<Reply> {
    let (begun, mut result) = (Instant::now(), json!({}));
    let ask = async {
        let site = call.site(None, None).await?;
        result["opencode_version"] = site.call(routes::HostHealth).await?["version"].clone();
        result["bin"] =
            json!(site.host.launch.as_ref().and_then(|launch| launch.executable().ok()));
        let models =
            Vec::from_iter(Chooser::open(&site, &call.app.settings).await?.default().await?);
        let brief = Brief {
            text: "Reply with the one word: pong".into(),
            read_only: true,
            models,
            ..Brief::default()
        };
        let (job, timed_out) = see_through(call, site, brief, begun, PING_SECONDS).await?;
        result["model"] = json!(job.work.model);
        Result::<_>::Ok(failure(&job, timed_out))
    };
    let error = ask.await.unwrap_or_else(|error| Some(error.to_string()));
    (result["ok"], result["latency_ms"], result["error"]) =
        (json!(error.is_none()), json!(begun.elapsed().as_millis() as u64), json!(error));
    Ok(Reply::Json(result))
}

#[handler]
async fn models(call: &Call, args: args::Models) -> Result<Reply> {
    let site = call.site(None, None).await?;
    let default = Chooser::open(&site, &call.app.settings).await?.default_name().await;
    let shown =
        recommended(&site).await?.into_iter().filter(|model| !args.free_only || model.is_free());
    let names: Vec<String> = shown.map(|model| model.choice.to_string()).collect();
    let error = default.as_ref().err().map(ToString::to_string);
    Ok(Reply::Json(
        json!({ "ok": true, "models": names, "default": default.unwrap_or_default(), "free_only": args.free_only, "error": error }),
    ))
}
