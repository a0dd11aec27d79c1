//! `ocmcp delegate` and `ocmcp models`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
};

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{
    account,
    call::{parse, print, text_or_input, with_progress},
    questions,
};
use crate::{
    app::App,
    delegation::Status,
    error::Result,
    handlers::waiting::report_or_state,
    opencode::shaping::{extend, holds, object},
    tools::{Call, Reply, run_allowed},
};

#[derive(clap::Args)]
#[command(after_help = "With --read-only the worker can change nothing.\n\n\
    Exit codes: 0 done, 1 failed, 2 wrong use, 3 the check fails, 4 timed out, 5 quota spent, 6 model unavailable, 7 files changed out of scope, 130 interrupted.")]
pub struct Delegate {
    /// The task, or all of opencode_delegate's arguments as JSON; `-` reads either from standard input
    brief: String,
    /// The project [default: the working directory]
    #[arg(long, short = 'C')]
    directory: Option<String>,
    /// A file or folder that the worker may change; repeatable
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// A shell command that must pass afterwards
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// A file to attach; repeatable
    #[arg(long)]
    file: Vec<String>,
    /// The model or its alias; several race each other
    #[arg(long)]
    model: Vec<String>,
    /// Work in a worktree, and apply the result only if it passes
    #[arg(long)]
    worktree: bool,
    /// Do not tell the worker the project's related notes
    #[arg(long)]
    no_memory: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Stop a turn of the worker after this long [default: 300, and more while it is busy]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Print the report as JSON and ask nothing, as when the output is not a terminal
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Models {
    /// `list`, `refresh`, `set_default`, `set_mode`, or all of opencode_models' arguments as JSON
    #[arg(default_value = "list")]
    action: String,
    /// The model for `set_default`, or the mode for `set_mode`
    value: Option<String>,
    /// The project [default: the working directory]
    #[arg(long, short = 'C')]
    directory: Option<String>,
}

pub async fn delegate(
    app: &Arc<App>,
    options: Delegate,
    stop: &CancellationToken,
) -> Result<ExitCode> {
    let is_for_person = !options.json && io::stdout().is_terminal();
    let Some(args) = stop.run_until_cancelled(delegation(app, options, is_for_person)).await else {
        return Ok(super::EXIT_INTERRUPTED.into());
    };
    let reply = carry_out(&Call::new(app, &Arc::default()), args?, stop).await;
    let code = finish(reply, is_for_person);
    Ok(if stop.is_cancelled() { super::EXIT_INTERRUPTED.into() } else { code })
}

/// When stopped, it still gives the report, since the worker's changes so far are on disk.
async fn carry_out(call: &Call, args: Value, stop: &CancellationToken) -> Result<Reply> {
    // Here --read-only restricts the worker, in place of hiding the tool.
    let tool = crate::tools::find("opencode_delegate").expect("it has a spec");
    let starting = with_progress(call, crate::tools::run(call, tool, args));
    let Some(started) = stop.run_until_cancelled(starting).await.transpose()? else {
        return Ok(Reply::Json(json!({ "status": Status::Cancelled })));
    };
    let (Reply::Json(job) | Reply::Failure(job)) = &started else { return Ok(started) };
    let Some(id) = job["jobId"].as_str() else { return Ok(started) };
    let job = match stop.run_until_cancelled(questions::see_through(call, id)).await {
        Some(job) => job?,
        None => call.app.jobs().await?.cancel(id).await?,
    };
    Ok(report_or_state(&job))
}

/// The arguments for `opencode_delegate`.
async fn delegation(app: &App, options: Delegate, is_for_person: bool) -> Result<Value> {
    let mut args = arguments("brief", text_or_input(options.brief).await?)?;
    let (named, racers) = if let [only] = &options.model[..] {
        (Some(only), &[][..])
    } else {
        (None, &options.model[..])
    };
    let flags = [
        ("directory", json!(options.directory)),
        ("allowedPaths", json!(options.allow)),
        ("verifyCmd", json!(options.verify)),
        ("contextFiles", json!(options.file)),
        ("modelOverride", json!(named)),
        ("models", json!(racers)),
        ("isolation", json!(options.worktree.then_some("worktree"))),
        ("sessionId", json!(options.session)),
        ("readOnly", json!(app.settings.read_only)),
        ("timeoutMs", json!(options.timeout.map(|seconds| u64::from(seconds) * 1000))),
        ("maxAdaptiveExtensions", json!(options.timeout.map(|_| 0))),
        ("unattended", json!(!(is_for_person && questions::can_be_asked()))),
        ("timeoutSeconds", json!(0)),
    ];
    extend(&mut args, flags.into_iter().filter(|(_, value)| holds(value)).collect());
    if options.no_memory {
        args["useMemory"] = false.into();
    }
    Ok(args)
}

pub async fn models(app: &Arc<App>, options: Models) -> Result<ExitCode> {
    let mut args = arguments("action", options.action)?;
    let key = if args["action"] == "set_mode" { "triggerMode" } else { "model" };
    extend(
        &mut args,
        object(vec![(key, json!(options.value)), ("directory", json!(options.directory))]),
    );
    let call = Call::new(app, &Arc::default());
    Ok(finish(with_progress(&call, run_allowed(&call, "opencode_models", args)).await, false))
}

fn arguments(key: &str, text: String) -> Result<Value> {
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
        parse(&text)
    } else {
        Ok(json!({ key: text }))
    }
}

fn finish(reply: Result<Reply>, is_for_person: bool) -> ExitCode {
    let reply = reply.unwrap_or_else(|error| {
        Reply::Failure(
            json!({ "status": "BRIDGE_ERROR", "message": error.to_string(), "error": error }),
        )
    });
    let code = match &reply {
        Reply::Json(report) if holds(&report["unexpectedFiles"]) => 7,
        Reply::Json(report) => match serde_json::from_value(report["status"].clone()) {
            Ok(Status::VerifiedPass | Status::CompletedUnverified) => 0,
            Ok(Status::ExecutionError | Status::Cancelled) => 1,
            Ok(Status::VerifiedFailAfterRetries) => 3,
            Ok(Status::TimedOut) => 4,
            Ok(Status::QuotaExceeded) => 5,
            Ok(Status::ModelUnavailable) => 6,
            Err(_) if report["timedOut"] == true => 4,
            Err(_) => u8::from(report["status"] == "cancelled"),
        },
        Reply::Failure(failure) if failure["error"]["code"] == "INVALID_ARGUMENT" => {
            super::EXIT_USAGE
        }
        _ => 1,
    };
    print(match reply {
        Reply::Json(result) | Reply::Failure(result) if is_for_person => {
            Reply::Text(account::of(&result))
        }
        other => other,
    });
    code.into()
}
