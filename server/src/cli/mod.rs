//! The command line.

mod account;
mod call;
mod completions;
mod delegate;
mod doctor;
mod exit;
mod flags;
mod install;
mod jobs;
#[cfg(feature = "memory")]
mod memory;
mod progress;
mod questions;
mod serve;

use std::{process::ExitCode, sync::Arc};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use exit::{EXIT_INTERRUPTED, EXIT_USAGE};
use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    error::{Code, Result},
    logging,
    settings::{Settings, Sources},
};

/// An MCP server that hands work to OpenCode. Without a command it serves on standard input and output.
#[derive(Parser)]
#[command(name = "ocmcp", version)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP
    Serve(serve::Options),
    /// Register ocmcp in an MCP client. Settings given as flags are passed on
    Install(install::Options),
    /// Remove what `install` wrote
    Uninstall(install::Target),
    /// Check OpenCode, the stores and the services, and say how to fix what fails
    Doctor(doctor::Options),
    /// Serve a page that shows jobs and memory
    Dashboard,
    /// Print a completion script for a shell
    Completions(completions::Options),
    /// Search, add to and move project memory
    #[cfg(feature = "memory")]
    Memory(memory::Options),
    /// Run one tool and print its result
    Call(call::Options),
    /// Hand one task to a guarded worker
    Delegate(delegate::Delegate),
    /// Land the held work of a delegation
    Apply(delegate::Apply),
    /// Restore the files that a delegation changed
    Undo(jobs::Undo),
    /// List recent jobs, or show one with its diff
    Jobs(jobs::Show),
    /// List the models for delegation, or choose the project's default
    Models(delegate::Models),
}

impl Command {
    /// It ends by itself once `stop` is cancelled. Any other command is dropped at a signal.
    fn winds_down(&self) -> bool {
        matches!(self, Self::Serve(_) | Self::Dashboard | Self::Delegate(_) | Self::Apply(_))
    }
}

fn definition() -> clap::Command {
    Arguments::command().args(flags::all())
}

pub fn run() -> ExitCode {
    let matches = definition().get_matches();
    let command = Arguments::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.exit())
        .command
        .unwrap_or(Command::Serve(serve::Options::default()));
    start(command, Sources::gather(flags::given(&matches))).unwrap_or_else(|error| {
        eprintln!("ocmcp: {error}");
        ExitCode::from(EXIT_USAGE)
    })
}

fn start(command: Command, sources: Result<Sources>) -> Result<ExitCode> {
    let sources = sources?;
    let settings = Settings::read(&sources)?;
    logging::start(&settings)?;
    let app = App::new(&sources, settings)?;
    // Our work is waiting, so more threads would only slow the start on a large machine.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
    let runtime = runtime.map_err(|error| Code::Internal.error(error))?;
    let outcome = runtime.block_on(async {
        let (stop, winds_down) = (CancellationToken::new(), command.winds_down());
        let interrupted = async {
            signalled().await;
            if winds_down {
                stop.cancel();
                signalled().await;
            }
        };
        let outcome = tokio::select! {
            biased;
            () = interrupted => Ok(EXIT_INTERRUPTED.into()),
            outcome = execute(command, &app, &sources, &stop) => outcome,
        };
        app.shut_down().await;
        outcome
    });
    // A read of standard input may never return.
    runtime.shutdown_background();
    outcome
}

async fn execute(
    command: Command,
    app: &Arc<App>,
    sources: &Sources,
    stop: &CancellationToken,
) -> Result<ExitCode> {
    match command {
        Command::Delegate(options) => return delegate::delegate(app, options, stop).await,
        Command::Apply(options) => return Ok(delegate::apply(app, options, stop).await),
        Command::Undo(options) => return Ok(jobs::undo(app, options).await),
        Command::Jobs(options) => return Ok(jobs::show(app, options).await),
        Command::Models(options) => return delegate::models(app, options).await,
        Command::Serve(options) => serve::run(app, options, stop).await?,
        Command::Install(options) => install::add(app, sources, options)?,
        Command::Uninstall(target) => install::remove(target)?,
        Command::Doctor(options) => return Ok(doctor::run(app, sources, options).await),
        Command::Dashboard => crate::dashboard::serve(app, stop).await?,
        Command::Completions(options) => completions::run(options, definition()),
        Command::Call(options) => return call::run(app, options).await,
        #[cfg(feature = "memory")]
        Command::Memory(options) => return memory::run(app, options).await,
    }
    Ok(ExitCode::SUCCESS)
}

#[cfg(unix)]
async fn signalled() {
    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
    let mut signals = kinds.map(|kind| signal(kind).expect("these signals can be handled"));
    futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}

#[cfg(not(unix))]
async fn signalled() {
    _ = tokio::signal::ctrl_c().await;
}
