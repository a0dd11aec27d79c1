//! `ocmcp delegate`, `ocmcp apply` and `ocmcp models`.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
};

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::progress::with_progress;
use super::{
    account,
    call::{parse, print, text_or_input},
    questions,
};
use crate::{
    app::App,
    error::{Code, Result},
    opencode::shaping::{extend, holds, object},
    projections::{Shape, opencode_delegate},
    task::{Task, Verdict},
    tools::{Call, Reply, run_allowed},
};

const EXIT_MODEL_UNAVAILABLE: u8 = 6;

#[derive(clap::Args)]
#[command(after_help = "With --read-only the worker can change nothing.\n\n\
    Exit codes: 0 done, 1 failed, 2 wrong use, 3 the check fails, 4 timed out, 5 quota spent, 6 model unavailable, 7 files changed out of scope, 8 nothing changed, 9 the worker changed the check, 130 interrupted.")]
pub struct Delegate {
    /// The task, or all of opencode_delegate's arguments as JSON; `-` reads either from standard input
    brief: String,
    /// The project [default: the working directory]
    #[arg(long, short = 'C')]
    directory: Option<String>,
    /// A file, folder or glob that the worker may change; repeatable
    #[arg(long, value_name = "PATH")]
    allow: Vec<String>,
    /// A file, folder or glob that it may not change; repeatable
    #[arg(long, value_name = "PATH")]
    protect: Vec<String>,
    /// A shell command that must pass afterwards
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,
    /// A file to attach; repeatable
    #[arg(long)]
    file: Vec<String>,
    /// The model or its alias; several race each other
    #[arg(long)]
    model: Vec<String>,
    /// Work in a worktree, and apply the result only if it passes [default: where there is a sandbox]
    #[arg(long)]
    worktree: bool,
    /// Work in the project itself
    #[arg(long, conflicts_with = "worktree")]
    in_place: bool,
    /// Hold the result for `ocmcp apply`, even if it passes
    #[arg(long, conflicts_with = "in_place")]
    no_apply: bool,
    /// Let the worker and the check use the network
    #[arg(long)]
    network: bool,
    /// Do not tell the worker the project's related notes
    #[arg(long)]
    no_memory: bool,
    /// Go on with this session
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// Stop a turn of the worker after this long [default: 3600]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<u32>,
    /// Print the report as JSON and ask nothing, as when the output is not a terminal
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct Apply {
    /// The delegation's job [default: the project's latest whose work is held]
    job: Option<String>,
    /// The project [default: the working directory]
    #[arg(long, short = 'C', conflicts_with = "job")]
    directory: Option<String>,
    /// Do not run the check again first, as is done for work that had passed it
    #[arg(long)]
    no_verify: bool,
    /// Print the report as JSON, as when the output is not a terminal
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
        return Ok(super::exit::EXIT_INTERRUPTED.into());
    };
    // Here --read-only restricts the worker, in place of hiding the tool.
    let tool = crate::tools::find("opencode_delegate").expect("it has a spec");
    Ok(carry_out(app, Ok((tool, args?)), is_for_person, stop).await)
}

pub async fn apply(app: &Arc<App>, options: Apply, stop: &CancellationToken) -> ExitCode {
    let call = async {
        let id = match options.job {
            Some(id) => id,
            None => super::jobs::latest_held(app, options.directory.as_deref()).await?,
        };
        let args = json!({ "jobId": id, "verify": options.no_verify.then_some(false) });
        Ok((app.surface.allows("opencode_apply")?, args))
    };
    carry_out(app, call.await, !options.json && io::stdout().is_terminal(), stop).await
}

/// When stopped, it still gives the report, since the worker's changes so far are kept.
async fn carry_out(
    app: &Arc<App>,
    tool_call: Result<(&'static crate::spec::Tool, Value)>,
    is_for_person: bool,
    stop: &CancellationToken,
) -> ExitCode {
    // As a client with Tasks does, we take the job itself and follow it.
    let call = &Call { takes_tasks: true, ..Call::new(app, &Arc::default()) };
    let reply = async {
        let (tool, args) = tool_call?;
        let started = stop
            .run_until_cancelled(with_progress(call, crate::tools::run(call, tool, args)))
            .await;
        let task = match started.transpose()? {
            None => return Ok(Reply::Json(json!({ "status": Verdict::Cancelled }))),
            Some(Reply::Task(task)) if !task.has_ended() => task,
            Some(finished) => return Ok(finished),
        };
        let ended =
            match stop.run_until_cancelled(questions::answer_until_end(call, &task.id)).await {
                Some(ended) => ended?,
                None => app.jobs().await?.cancel(&task.id).await?,
            };
        Ok(Reply::Task(ended.into()))
    };
    let code = finish(app, reply.await, is_for_person);
    if stop.is_cancelled() { super::exit::EXIT_INTERRUPTED.into() } else { code }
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
        ("protectedPaths", json!(options.protect)),
        ("network", json!(options.network)),
        ("verifyCmd", json!(options.verify)),
        ("contextFiles", json!(options.file)),
        ("modelOverride", json!(named)),
        ("models", json!(racers)),
        (
            "isolation",
            json!(options.worktree.then_some("worktree").or(options.in_place.then_some("none"))),
        ),
        ("sessionId", json!(options.session)),
        ("readOnly", json!(app.settings.read_only)),
        ("timeoutMs", json!(options.timeout.map(|seconds| u64::from(seconds) * 1000))),
        ("maxAdaptiveExtensions", json!(options.timeout.map(|_| 0))),
        ("unattended", json!(!(is_for_person && questions::can_be_asked()))),
    ];
    extend(&mut args, flags.into_iter().filter(|(_, value)| holds(value)).collect());
    let switched_off = [("useMemory", options.no_memory), ("apply", options.no_apply)];
    extend(
        &mut args,
        switched_off
            .into_iter()
            .filter(|(_, is_off)| *is_off)
            .map(|(key, _)| (key, false))
            .collect(),
    );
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
    Ok(finish(app, with_progress(&call, run_allowed(&call, "opencode_models", args)).await, false))
}

fn arguments(key: &str, text: String) -> Result<Value> {
    if text.trim_start_matches('\u{feff}').trim_start().starts_with('{') {
        parse(&text)
    } else {
        Ok(json!({ key: text }))
    }
}

fn finish(app: &App, reply: Result<Reply>, is_for_person: bool) -> ExitCode {
    let (shown, code) = match reply {
        Ok(Reply::Task(task)) if is_for_person => {
            (Reply::Text(account::of(&task)), exit_code(app, &task))
        }
        Ok(Reply::Task(task)) => (app.shape.for_delegator(&task).into(), exit_code(app, &task)),
        // No job was started.
        Ok(Reply::Json(answer)) => {
            let code = if answer["status"] == json!(Verdict::ModelUnavailable) {
                EXIT_MODEL_UNAVAILABLE
            } else {
                0
            };
            let words = ["status", "message", "actionRequired"]
                .map(|key| crate::opencode::shaping::text(&answer[key]));
            (
                if is_for_person {
                    Reply::Text(account::joined(
                        words, "
",
                    ))
                } else {
                    Reply::Json(answer)
                },
                code,
            )
        }
        Ok(other) => (other, 1),
        Err(error) => {
            let code =
                if error.code == Code::InvalidArgument { super::exit::EXIT_USAGE } else { 1 };
            let failure =
                json!({ "status": "BRIDGE_ERROR", "message": error.to_string(), "error": error });
            (
                if is_for_person {
                    Reply::Text(account::printable(&account::in_words(&error)))
                } else {
                    Reply::Failure(failure)
                },
                code,
            )
        }
    };
    print(shown);
    code.into()
}

fn exit_code(app: &App, task: &Task) -> u8 {
    let verdict = if app.shape == Shape::Nested {
        opencode_delegate::status(task)
    } else {
        task.report.verdict
    };
    match verdict {
        _ if !task.report.unexpected.is_empty() => 7,
        Some(Verdict::VerifiedPass | Verdict::CompletedUnverified) => 0,
        Some(Verdict::ExecutionError | Verdict::Cancelled) | None => 1,
        Some(Verdict::VerifiedFailAfterRetries) => 3,
        Some(Verdict::TimedOut) => 4,
        Some(Verdict::QuotaExceeded) => 5,
        Some(Verdict::ModelUnavailable) => EXIT_MODEL_UNAVAILABLE,
        Some(Verdict::NoChanges) => 8,
        Some(Verdict::CheckChanged) => 9,
    }
}
