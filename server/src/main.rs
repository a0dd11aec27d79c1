//! An MCP server that hands work to OpenCode. `docs/architecture.md` is the map.

mod app;
mod briefing;
mod cli;
mod cut_results;
mod dashboard;
mod doctor;
mod handlers;
mod http;
mod install;
mod jobs;
mod logging;
mod mcp;
#[cfg(feature = "memory")]
mod memory;
mod projections;
mod routing;
mod runner;
mod settings;
mod spec;
mod store;
mod surface;
mod task;
mod tools;

use std::process::ExitCode;

use ocmcp_base::{advice, blocking, cache, error, files, keeper, private, stamps};
use ocmcp_opencode as opencode;

fn main() -> ExitCode {
    // These are other roles of this executable, which need it while it has a single thread.
    ocmcp_sandbox::run_if_asked();
    if let Some(call) = opencode::shell_call() {
        let enter =
            |call: opencode::ShellCall| ocmcp_sandbox::enter(call.ticket.as_ref(), &call.argv);
        eprintln!("{}", call.map_or_else(|why| why, |call| enter(call).to_string()));
        return ExitCode::from(ocmcp_sandbox::NOT_RUN as u8);
    }
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == keeper::ARGUMENT) {
        keeper::run(args)
    } else {
        cli::run()
    }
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
