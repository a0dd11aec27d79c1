//! An MCP server that hands work to OpenCode. `docs/architecture.md` is the map.

mod app;
mod briefing;
mod cli;
mod cut_results;
mod dashboard;
mod delegation;
mod doctor;
mod handlers;
mod http;
mod install;
mod jobs;
mod logging;
mod mcp;
#[cfg(feature = "memory")]
mod memory;
mod routing;
mod settings;
mod spec;
mod store;
mod surface;
mod tools;

use std::process::ExitCode;

use ocmcp_base::{advice, blocking, cache, error, files, keeper, private, stamps};
use ocmcp_opencode as opencode;

fn main() -> ExitCode {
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
