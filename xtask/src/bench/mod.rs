//! Times a release build beside its floors and a peer, in one run. Prints Markdown tables.

mod binary;
mod builds;
mod delegation;
mod edits;
mod jobs;
mod memory;
mod report;
mod routes;
mod sandbox;
mod start;
mod tasks;
mod timing;
mod trees;
mod ways;

use std::{cell::LazyCell, path::PathBuf};

use anyhow::Result;
use binary::ours;
use clap::ValueEnum;
use ocmcp_tests::{Dialect, Host, Launch};
use timing::{median, medians, timed};
use ways::{Case, Way, Ways};

use crate::{
    commands::{cargo, succeed},
    fetch::fetch,
};

const USUAL_FILES: usize = 3000;

#[derive(clap::Args)]
pub struct Options {
    /// What to time [default: all but `builds`]
    parts: Vec<Part>,
    /// Time this ocmcp, and build nothing
    #[arg(long, value_name = "FILE")]
    binary: Option<PathBuf>,
    /// Use only this major version of OpenCode [default: both]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=2))]
    host: Option<u8>,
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
    /// Only the figures that have a target: the plain task, `sandbox` and `edits`
    Targets,
    Start,
    Tasks,
    Routes,
    Jobs,
    Search,
    Sandbox,
    Edits,
    Delegation,
    Memory,
    Builds,
}

pub fn run(options: &Options) -> Result<()> {
    if options.parts == [Part::Builds] {
        return builds::run();
    }
    if let Some(file) = &options.binary {
        binary::choose(file)?;
    } else if cfg!(debug_assertions) {
        // A slow client adds the same to both sides of each ratio, which draws it towards 1.
        fetch()?;
        succeed(&mut cargo(&["build", "--release", "--package", "ocmcp"]))?;
        return succeed(
            cargo(&["run", "--release", "--package", "xtask", "--"])
                .args(std::env::args_os().skip(1)),
        );
    }
    let wants = |part| options.parts.is_empty() || options.parts.contains(&part);
    let (peer, scales) = (options.peer.as_deref(), if options.large { &[1, 10][..] } else { &[1] });
    let dialects = Dialect::ALL
        .into_iter()
        .filter(|dialect| options.host.is_none_or(|major| major == dialect.pick(1, 2)));
    let hosts: LazyCell<Vec<Host>, _> =
        LazyCell::new(|| dialects.map(Host::start).inspect(Host::warm_up).collect());
    let newest = || hosts.last().expect("a host");
    let wants_targets = options.parts.contains(&Part::Targets);
    if wants(Part::Start) {
        start::run(peer);
    }
    if wants(Part::Tasks) {
        hosts.iter().for_each(|host| tasks::run(host, peer));
    } else if wants_targets {
        report::section("A plain task");
        hosts.iter().for_each(tasks::plain);
    }
    if wants(Part::Sandbox) || wants_targets {
        sandbox::run(&hosts)?;
    }
    if wants(Part::Edits) || wants_targets {
        edits::run(&hosts);
    }
    if wants(Part::Routes) {
        hosts.iter().for_each(|host| routes::run(host, scales));
    }
    if wants(Part::Jobs) {
        hosts.iter().for_each(jobs::run);
        jobs::listing(newest(), scales);
    }
    for files in scales.iter().map(|scale| scale * USUAL_FILES) {
        let project = LazyCell::new(|| {
            report::section(&format!("A tree of {files} files"));
            trees::real(files, "")
        });
        if wants(Part::Search) {
            routes::search(newest(), &project, files);
        }
        if wants(Part::Delegation) {
            delegation::snapshots(&project, files)?;
            hosts.iter().for_each(|host| delegation::edit(host, &project, files));
        }
    }
    if wants(Part::Memory) {
        memory::run(newest(), scales, options.data.as_deref())?;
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
