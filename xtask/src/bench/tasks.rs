//! A whole task, beside the same task sent straight to the host.

use std::time::{Duration, Instant};

use ocmcp_tests::{Dialect, Host, Launch, Project, Script, Step, json};

use super::{Case, Way, Ways, as_peer, medians, report, timed, trees};

/// A prompt on which the model writes some files and then answers.
pub fn prompt(writes: usize, answer: &str) -> String {
    let content = format!("{:?}", Instant::now());
    let steps = (0..writes).map(|file| Step::write(format!("{file}.txt"), &content));
    Script::new(steps.chain([Step::say(answer)])).prompt()
}

pub fn direct(host: &Host, project: &Project, writes: usize, answer: &str) -> Duration {
    let (api, prompt) = (host.api(project.path()), prompt(writes, answer));
    timed(|| assert_eq!(api.run(&prompt), answer))
}

pub fn plain(host: &Host) {
    let project = Project::new();
    let ways = Ways::open(Launch::attached(host).cwd(project.path()));
    let task = || json!({ "prompt": prompt(1, "Done.") });
    let writing = |work: &dyn Fn() -> Duration| {
        project.write("0.txt", "");
        let time = work();
        assert_ne!(project.read("0.txt"), "", "the task wrote nothing");
        time
    };
    let case = Case { tool: "opencode_run", arguments: &task, proof: "Done." };
    let by = |way| writing(&|| case.time(|given| ways.call(way, case.tool, given)));
    let [floor, ours @ ..] = medians(
        25,
        [
            &|| writing(&|| direct(host, &project, 1, "Done.")),
            &|| by(Way::Stdio),
            &|| by(Way::Http),
            &|| by(Way::CommandLine),
        ],
    );
    let name = format!("`opencode_run`, 1 write, {} (target 1.15)", host.dialect());
    report::compare(&name, ("direct", floor), &ours);
}

pub fn run(host: &Host, peer: Option<&str>) {
    report::section(&format!("Tasks on OpenCode {}", host.dialect()));
    let project = Project::new();
    let launch = Launch::attached(host).cwd(project.path());
    let ways = Ways::open(launch.clone().env("OPENCODE_MCP_MAX_TEXT", "1000000"));
    let long = trees::source_text(200_000).trim().to_owned() + " Done.";
    plain(host);
    let arguments = || json!({ "prompt": prompt(10, &long) });
    let case = Case { tool: "opencode_run", arguments: &arguments, proof: "Done." };
    let floor = || direct(host, &project, 10, &long);
    ways.compare("`opencode_run`, 10 writes, 200 KB answer", 12, ("direct", &floor), case);

    let floor = || direct(host, &project, 0, "Done.");
    let arguments = || json!({ "task": prompt(0, "Done."), "dir": project.dir() });
    let case = Case { tool: "delegate", arguments: &arguments, proof: "Done." };
    ways.compare("`delegate`, a question", 20, ("direct", &floor), case);

    let api = host.api(project.path());
    let floor = || {
        let (session, prompt) = (api.create_session(), prompt(1, "Done."));
        timed(|| api.prompt(&session, &prompt))
    };
    let arguments = || json!({ "session_id": api.create_session(), "text": prompt(1, "Done.") });
    let case = Case { tool: "send_message", arguments: &arguments, proof: "Done." };
    ways.compare("`send_message`, 1 write", 20, ("direct", &floor), case);

    first_task(host.dialect());
    if let Some(peer) = peer.map(|command| as_peer(launch, command).spawn()) {
        let task = || json!({ "prompt": prompt(1, "Done."), "directory": project.dir() });
        if peer.tool_names().contains(&"opencode_run".into())
            && peer.call("opencode_run", task()).text.contains("Done.")
        {
            let through =
                |server: &ocmcp_tests::Mcp| timed(|| server.call("opencode_run", task()).ok());
            let [ours, theirs] = medians(5, [&|| through(&ways.stdio), &|| through(&peer)]);
            report::compare("`opencode_run`, 1 write", ("peer", theirs), &[ours]);
        } else {
            report::figure("The peer", "did not complete the task");
        }
    }
}

/// From no process at all to the answer. OpenCode's data folder is already set up.
fn first_task(dialect: Dialect) {
    let (project, host) = (Project::new(), Host::start(dialect));
    let launch = super::ours(Launch::with_own_host(dialect)).cwd(project.path());
    let floor = || {
        let time = timed(|| host.restart()) + direct(&host, &project, 1, "Done.");
        host.kill();
        time
    };
    host.kill();
    let task = || json!({ "prompt": prompt(1, "Done.") });
    let by_stdio = || {
        timed(|| {
            let mcp = launch.spawn();
            (mcp.call("opencode_run", task()).ok(), mcp)
        })
    };
    let by_http = || {
        timed(|| {
            let server = launch.serve_http();
            (server.client().call("opencode_run", task()).ok(), server)
        })
    };
    let by_shell = || timed(|| launch.run(&["call", "opencode_run", &task().to_string()]).ok());
    let [floor, ours @ ..] = medians(5, [&floor, &by_stdio, &by_http, &by_shell]);
    report::compare(
        "The first task after a cold start",
        ("`opencode serve`, then direct", floor),
        &ours,
    );
}
