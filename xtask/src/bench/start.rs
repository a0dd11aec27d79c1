//! From spawning to a usable server.

use std::process::Command;

use ocmcp_tests::{Launch, Output, json, prerequisites};

use super::{as_peer, medians, report, timed};

const ROUNDS: usize = 30;

pub fn run(peer: Option<&str>) {
    report::section("Start-up");
    let full = super::ours(Launch::new()).args(["--profile", "full"]);
    let ours = super::ours(Launch::new());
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
    let from_shell = || timed(|| ours.run(&["call", "find_tools"]).ok());
    let [node, with_all, times @ ..] = medians(
        ROUNDS,
        [&empty_node, &|| listing(&full), &|| listing(&ours), &over_http, &from_shell],
    );
    report::compare("Spawn to tool list", ("`node -e 0`", node), &times);
    report::compare("The same with every tool", ("`node -e 0`", node), &[with_all]);
    report::figure("Resident after the tool list", footprint(&ours));
    if let Some(command) = peer {
        let peer = as_peer(Launch::new(), command);
        let [ours, theirs] = medians(ROUNDS / 3, [&|| listing(&ours), &|| listing(&peer)]);
        report::compare("Spawn to tool list", ("peer", theirs), &[ours]);
        report::figure("The peer, resident", footprint(&peer));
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
