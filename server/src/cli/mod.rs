//! The command line.

mod call;
mod flags;
#[cfg(feature = "memory")]
mod memory;

use std::{process::ExitCode, sync::Arc};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::{
    app::App,
    error::{Code, Result},
    logging, mcp,
    settings::{Settings, Sources},
};

/// Wrong use or a wrong setting, as clap has it too.
const EXIT_USAGE: u8 = 2;
const EXIT_INTERRUPTED: u8 = 130;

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
    Serve,
    /// Search, add to and move project memory
    #[cfg(feature = "memory")]
    Memory(memory::Options),
    /// Run one tool and print its result
    Call(call::Options),
}

pub fn run() -> ExitCode {
    let matches = Arguments::command().args(flags::all()).get_matches();
    let command = Arguments::from_arg_matches(&matches)
        .unwrap_or_else(|error| error.exit())
        .command
        .unwrap_or(Command::Serve);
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
        let on_signal = if matches!(command, Command::Serve) {
            ExitCode::SUCCESS
        } else {
            EXIT_INTERRUPTED.into()
        };
        let outcome = tokio::select! {
            biased;
            () = signalled() => Ok(on_signal),
            outcome = execute(command, &app) => outcome,
        };
        app.shut_down().await;
        outcome
    });
    // A read of standard input may never return.
    runtime.shutdown_background();
    outcome
}

async fn execute(command: Command, app: &Arc<App>) -> Result<ExitCode> {
    match command {
        Command::Serve => mcp::stdio::serve(app).await,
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
