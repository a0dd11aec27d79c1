//! Times a release build beside its floors and a peer, in one run. Prints Markdown tables.

mod delegation;
mod jobs;
mod memory;
mod report;
mod routes;
mod start;
mod tasks;

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use anyhow::Result;
use clap::ValueEnum;
use ocmcp_tests::{Dialect, Host, Launch};
use report::{Report, median};

use crate::{
    commands::{cargo, succeed},
    fetch::fetch,
};

#[derive(clap::Args)]
pub struct Options {
    /// What to time [default: all of it]
    parts: Vec<Part>,
    /// Another MCP server to time beside ours
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// Also use inputs of ten times the usual size, which takes much longer
    #[arg(long)]
    large: bool,
    /// A folder of retrieval sets, each a folder with corpus.jsonl and queries.jsonl
    #[arg(long, value_name = "FOLDER")]
    data: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Start,
    Tasks,
    Routes,
    Jobs,
    Delegation,
    Memory,
}

pub fn run(options: &Options) -> Result<()> {
    // A slow client would flatter us, by adding the same to both sides of each ratio.
    if cfg!(debug_assertions) {
        fetch()?;
        succeed(&mut cargo(&["build", "--release", "--package", "ocmcp"]))?;
        return succeed(
            cargo(&["run", "--release", "--package", "xtask", "--"])
                .args(std::env::args_os().skip(1)),
        );
    }
    let wants = |part| options.parts.is_empty() || options.parts.contains(&part);
    let report = &mut Report::default();
    if wants(Part::Start) {
        start::run(options.peer.as_deref(), report);
    }
    for dialect in Dialect::ALL {
        let host = std::cell::LazyCell::new(|| {
            let host = Host::start(dialect);
            host.warm_up();
            host
        });
        if wants(Part::Tasks) {
            tasks::run(&host, options.peer.as_deref(), report);
        }
        if wants(Part::Routes) {
            routes::run(&host, report);
        }
        if wants(Part::Jobs) {
            jobs::run(&host, report);
        }
        if wants(Part::Delegation) {
            delegation::edit(dialect, report);
        }
    }
    if wants(Part::Jobs) {
        jobs::listing(if options.large { 10_000 } else { 1000 }, report);
    }
    if wants(Part::Delegation) {
        delegation::snapshots(report)?;
    }
    if wants(Part::Memory) {
        memory::run(options.data.as_deref(), report)?;
        if options.large {
            memory::run_large(report)?;
        }
    }
    Ok(())
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let result = work();
    let time = start.elapsed();
    drop(result);
    time
}

/// The median time of each contender. They take turns in changing order, so that a drifting
/// machine treats all alike, and a first round is not counted.
fn medians<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> Duration; N]) -> [Duration; N] {
    let mut times = [(); N].map(|()| Vec::new());
    for round in 0..=rounds {
        for turn in (0..N).map(|offset| (round + offset) % N) {
            let time = contenders[turn]();
            times[turn].extend((round > 0).then_some(time));
        }
    }
    times.map(median)
}

/// `exec` leaves no shell between us and the peer.
fn as_peer(launch: Launch, command: &str) -> Launch {
    launch.program("/bin/sh").args(["-c", &format!("exec {command}")])
}
