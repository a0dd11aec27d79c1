//! Times a release build beside its floors and a peer, in one run. Prints Markdown tables.

mod builds;
mod delegation;
mod jobs;
mod memory;
mod report;
mod routes;
mod start;
mod tasks;
mod timing;
mod trees;
mod ways;

use std::{cell::LazyCell, path::PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use ocmcp_tests::{Dialect, Host, Launch};
use timing::{median, medians, timed};
use ways::{Case, Ways};

use crate::{
    commands::{cargo, succeed},
    fetch::fetch,
};

const USUAL_FILES: usize = 3000;

#[derive(clap::Args)]
pub struct Options {
    /// What to time [default: all but `builds`]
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
    Search,
    Delegation,
    Memory,
    Builds,
}

pub fn run(options: &Options) -> Result<()> {
    if options.parts == [Part::Builds] {
        return builds::run();
    }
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
    let (peer, scales) = (options.peer.as_deref(), if options.large { &[1, 10][..] } else { &[1] });
    let hosts =
        LazyCell::new(|| Dialect::ALL.map(Host::start).map(|host| (host.warm_up(), host).1));
    if wants(Part::Start) {
        start::run(peer);
    }
    if wants(Part::Tasks) {
        hosts.iter().for_each(|host| tasks::run(host, peer));
    }
    if wants(Part::Routes) {
        hosts.iter().for_each(|host| routes::run(host, scales));
    }
    if wants(Part::Jobs) {
        hosts.iter().for_each(jobs::run);
        jobs::listing(&hosts[1], scales);
    }
    for files in scales.iter().map(|scale| scale * USUAL_FILES) {
        let project = LazyCell::new(|| {
            report::section(&format!("A tree of {files} files"));
            trees::real(files, "")
        });
        if wants(Part::Search) {
            routes::search(&hosts[1], &project, files);
        }
        if wants(Part::Delegation) {
            delegation::snapshots(&project, files)?;
            hosts.iter().for_each(|host| delegation::edit(host, &project, files));
        }
    }
    if wants(Part::Memory) {
        memory::run(&hosts[1], scales, options.data.as_deref())?;
    }
    if options.parts.contains(&Part::Builds) {
        builds::run()?;
    }
    Ok(())
}

/// `exec` leaves no shell between us and the peer.
fn as_peer(launch: Launch, command: &str) -> Launch {
    launch.program("/bin/sh").args(["-c", &format!("exec {command}")])
}
