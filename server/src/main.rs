//! An MCP server that hands work to OpenCode. `docs/architecture.md` is the map.

mod app;
mod briefing;
mod cache;
mod cli;
mod dashboard;
mod delegation;
mod doctor;
mod error;
mod files;
mod handlers;
mod http;
mod install;
mod jobs;
mod keeper;
mod logging;
mod mcp;
#[cfg(feature = "memory")]
mod memory;
mod opencode;
mod private;
mod routing;
mod settings;
mod spec;
mod stamps;
mod store;
mod tools;

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == keeper::ARGUMENT) {
        keeper::run(args)
    } else {
        cli::run()
    }
}

/// Runs work that would hold up other requests on a thread of its own.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    tokio::task::spawn_blocking(work)
        .await
        .unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        rng_seed,
        cases: 1000,
        failure_persistence: None,
        ..Default::default()
    }
}
