//! From spawning to a usable server.

use std::process::Command;

use ocmcp_tests::{Launch, Output, json, prerequisites};

use super::{Report, as_peer, medians, timed};

const ROUNDS: usize = 30;

pub fn run(peer: Option<&str>, report: &mut Report) {
    report.section("Start-up");
    let (ours, full) = (Launch::new(), Launch::new().args(["--profile", "full"]));
    let listing = |launch: &Launch| {
        timed(|| {
            let mcp = launch.spawn();
            (mcp.tools(), mcp)
        })
    };
    let over_http = || {
        timed(|| {
            let server = ours.serve_http();
            (server.client().request("tools/list", json!({})), server)
        })
    };
    let empty_node =
        || timed(|| Output::of(Command::new(prerequisites::node()).args(["-e", "0"]), "").ok());
    let from_shell = || timed(|| ours.run(&["call", "list_workspaces"]).ok());
    let [node, times @ ..] = medians(
        ROUNDS,
        [&empty_node, &|| listing(&ours), &|| listing(&full), &over_http, &from_shell],
    );
    let names = [
        "Spawn to tool list, stdio",
        "The same with every tool",
        "Spawn to tool list, HTTP",
        "`ocmcp call`, no host",
    ];
    for (name, time) in names.into_iter().zip(times) {
        report.compare(name, time, "`node -e 0`", node);
    }
    report.figure("Resident after the tool list", footprint(&ours));
    if let Some(command) = peer {
        let peer = as_peer(Launch::new(), command);
        let [ours, theirs] = medians(ROUNDS / 3, [&|| listing(&ours), &|| listing(&peer)]);
        report.compare("Spawn to tool list, stdio", ours, "peer", theirs);
        report.figure("The peer, resident", footprint(&peer));
    }
}

fn footprint(launch: &Launch) -> String {
    let mcp = launch.spawn();
    let tools = mcp.tools();
    let kibibytes =
        Output::of(Command::new("ps").args(["-o", "rss=", "-p", &mcp.pid().to_string()]), "").ok();
    let mebibytes = kibibytes.trim().parse::<f64>().expect("a size from ps") / 1024.0;
    format!("{mebibytes:.1} MiB; {} tools in {} bytes", tools.len(), json!(tools).to_string().len())
}
