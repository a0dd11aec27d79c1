//! What jobs cost while they run, and how soon their end is told.

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

use ocmcp_tests::{Gate, Host, Launch, Mcp, PATIENCE, Project, Proxy, Script, Step, Value, json};

use super::{Case, Ways, median, medians, ours, report, timed};

const OPEN_WAITS: usize = 100;

pub fn run(host: &Host) {
    report::section(&format!("Jobs on OpenCode {}", host.dialect()));
    let (mcp, project, ends) =
        (ours(Launch::attached(host)).spawn(), Project::new(), ends_of_turns(host));
    let lag = || {
        let script = Script::new([Step::write("a.txt", "x"), Step::say("Done.")]);
        mcp.call("opencode_run", json!({ "prompt": script.prompt(), "directory": project.dir() }))
            .ok();
        Instant::now()
            .saturating_duration_since(ends.recv_timeout(PATIENCE).expect("the turn's last event"))
    };
    report::figure(
        "From the host's last event to our reply",
        format!("{:.1?}", medians(30, [&lag])[0]),
    );

    let (proxy, gate) = (Proxy::start(host), Gate::new());
    let mcp = ours(Launch::through(&proxy)).spawn();
    let job = held_job(&mcp, &project, &gate);
    let pings = || median((0..200).map(|_| timed(|| mcp.request("ping", json!({})))).collect());
    let (quiet, requests) = (pings(), proxy.requests().len());
    let waits: Vec<_> = (0..OPEN_WAITS)
        .map(|_| mcp.start("opencode_wait", json!({ "jobId": job["jobId"] })))
        .collect();
    report::compare(
        &format!("`ping` with {OPEN_WAITS} waits open"),
        ("none open", quiet),
        &[pings()],
    );
    std::thread::sleep(Duration::from_secs(3));
    report::figure("Requests to the host in 3 s of that", proxy.requests().len() - requests);
    gate.open();
    waits.iter().for_each(|wait| drop(wait.wait().ok()));
}

/// Jobs that are cancelled while queued fill the store without costing the host a turn each.
pub fn listing(host: &Host, scales: &[usize]) {
    report::section("The job store");
    let (project, gate) = (Project::new(), Gate::new());
    let fill = |count: usize| {
        let ways = Ways::open(Launch::attached(host));
        let session = &held_job(&ways.stdio, &project, &gate)["sessionId"];
        for _ in 1..count {
            let queued = json!({ "sessionId": session, "prompt": "Later." });
            let job = ways.stdio.call("opencode_fire", queued).ok();
            ways.stdio.call("opencode_job_cancel", json!({ "jobId": job["jobId"] })).ok();
        }
        ways
    };
    let few = fill(50);
    let case = Case { tool: "opencode_job_list", arguments: &|| json!({}), proof: "cancelled" };
    let floor = || case.time(|given| few.stdio.call(case.tool, given).text);
    few.compare("Listing 50 of 50 jobs", 30, ("50 stored, stdio", &floor), case);
    for stored in scales.iter().map(|scale| 1000 * scale) {
        fill(stored).compare(
            &format!("Listing 50 of {stored} jobs"),
            30,
            ("50 stored, stdio", &floor),
            case,
        );
    }
    gate.open();
}

fn held_job(mcp: &Mcp, project: &Project, gate: &Gate) -> Value {
    let script = Script::new([Step::gate(gate), Step::say("Done.")]);
    let job = mcp
        .call("opencode_fire", json!({ "prompt": script.prompt(), "directory": project.dir() }))
        .ok();
    gate.wait_until_reached();
    job
}

/// When each turn's last event arrives on a stream of our own.
fn ends_of_turns(host: &Host) -> mpsc::Receiver<Instant> {
    let (path, last) = host.dialect().pick(
        ("/global/event", "\"session.idle\""),
        ("/api/event", "\"session.execution.succeeded\""),
    );
    let request =
        reqwest::Client::new().get(host.url() + path).basic_auth("opencode", Some(host.password()));
    let (sender, ends) = mpsc::channel();
    std::thread::spawn(move || {
        tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?.block_on(async {
            let mut stream = request.send().await.ok()?;
            while let Some(chunk) = stream.chunk().await.ok()? {
                if String::from_utf8_lossy(&chunk).contains(last) {
                    sender.send(Instant::now()).ok()?;
                }
            }
            Some(())
        })
    });
    ends
}
