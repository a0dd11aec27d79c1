//! Mixed work from four clients on both hosts, through faults, followed by an audit. Seeded,
//! bounded and on loopback. The seed fixes what is done; the machine still decides the timing.

mod client;

use std::{fs, thread};

use anyhow::{Result, ensure};
use client::{Client, Rig};
use ocmcp_tests::{Dialect, Home, eventually, is_running, json};
use ocmcp_tree::Limits;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 1000)]
    operations: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

pub fn run(&Options { operations, seed }: &Options) -> Result<()> {
    let home = Home::new();
    let rigs = Dialect::ALL.map(|dialect| Rig::start(dialect, &home));
    // Each dialect has one client that starts its own host, is never killed and has its size watched,
    // and one that is attached and causes the faults. All four share one state folder.
    let mut clients: Vec<Client> = (0..4)
        .map(|number| Client::new(&rigs[number % 2], seed * 4 + number as u64, number >= 2))
        .collect();
    let mut sizes = Vec::new();
    for _half in 0..2 {
        thread::scope(|scope| {
            for client in &mut clients {
                scope.spawn(move || (0..operations / 8).for_each(|_| client.step()));
            }
        });
        clients.iter().for_each(Client::audit);
        sizes.push([footprint(clients[0].mcp.pid())?, footprint(clients[1].mcp.pid())?]);
    }
    for ((memory_before, files_before), (memory, files)) in sizes[0].into_iter().zip(sizes[1]) {
        println!(
            "Half way: {memory_before} MiB, {files_before} open files. At the end: {memory} MiB, {files}."
        );
        ensure!(
            memory <= memory_before * 5 / 4 + 40 && files <= files_before + 16,
            "a server grew"
        );
    }

    let jobs = clients[0].mcp.call("opencode_job_list", json!({ "limit": 1000 })).ok();
    let faults: usize = clients.iter().map(|client| client.faults).sum();
    let processes: Vec<u32> = clients.iter().map(|client| client.mcp.pid()).collect();
    clients.iter().for_each(|client| assert!(client.mcp.close_stdin().success()));
    ensure!(!processes.into_iter().any(is_running), "a server is left");
    rigs[1].sweep();
    let pool = home.path().join(".local/state/ocmcp/trees/copies-v1");
    let copies = || pool.read_dir().expect("the pool of copies").count();
    eventually("the pool is within its bound", || copies() <= Limits::default().copies);
    println!(
        "{operations} operations, {faults} faults and {} jobs: nothing lost or left.",
        jobs["jobs"].as_array().map_or(0, Vec::len)
    );
    Ok(())
}

/// Mebibytes of the process's own memory, and its open files.
fn footprint(process: u32) -> Result<(usize, usize)> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap_or_default();
    Ok((
        line.trim().trim_end_matches(" kB").parse::<usize>()? / 1024,
        fs::read_dir(format!("/proc/{process}/fd"))?.count(),
    ))
}

#[test]
fn a_short_soak_passes() {
    run(&Options { operations: 80, seed: 1 }).unwrap();
}
