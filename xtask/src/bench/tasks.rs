//! A whole task, beside the same task sent straight to the warm host.

use ocmcp_tests::{Host, Launch, Project, Script, Step, Value, json};

use super::{Report, as_peer, medians, timed};

pub fn run(host: &Host, peer: Option<&str>, report: &mut Report) {
    report.section(&format!("A task on OpenCode {}", host.dialect()));
    let (project, launch) =
        (Project::new(), Launch::attached(host).env("OPENCODE_MCP_MAX_TEXT", "1000000"));
    let (mcp, server, api) = (launch.spawn(), launch.serve_http(), host.api(project.path()));
    let client = server.client();
    for (size, rounds, writes, answer) in [
        ("1 write", 40, 1, "Done.".to_owned()),
        ("10 writes, 200 KB answer", 12, 10, "word ".repeat(40_000) + "end"),
    ] {
        let prompt = || {
            let content = format!("{:?}", std::time::Instant::now());
            Script::new(
                (0..writes)
                    .map(|file| Step::write(format!("{file}.txt"), &content))
                    .chain([Step::say(&answer)]),
            )
            .prompt()
        };
        let through = |call: &dyn Fn(Value) -> Value| {
            let task = json!({ "prompt": prompt(), "directory": project.dir() });
            timed(|| assert_eq!(call(task)["text"], answer))
        };
        let direct = || {
            let prompt = prompt();
            timed(|| assert_eq!(api.run(&prompt), answer))
        };
        let by_stdio = || through(&|task| mcp.call("opencode_run", task).ok());
        let by_http = || through(&|task| client.call("opencode_run", task).ok());
        let by_shell =
            || through(&|task| launch.run(&["call", "opencode_run", &task.to_string()]).json());
        let [floor, times @ ..] = medians(rounds, [&direct, &by_stdio, &by_http, &by_shell]);
        for (way, time) in ["stdio", "HTTP", "command line"].into_iter().zip(times) {
            report.compare(&format!("{size}, {way}"), time, "direct", floor);
        }
        if let Some(peer) = peer
            .filter(|_| writes == 1)
            .map(|command| as_peer(Launch::attached(host), command).spawn())
        {
            let task = || json!({ "prompt": prompt(), "directory": project.dir() });
            if peer.tool_names().contains(&"opencode_run".into())
                && peer.call("opencode_run", task()).text.contains(&answer)
            {
                let [ours, theirs] =
                    medians(5, [&by_stdio, &|| timed(|| peer.call("opencode_run", task()).ok())]);
                report.compare(&format!("{size}, stdio"), ours, "peer", theirs);
            } else {
                report.figure("The peer", "did not complete the task".into());
            }
        }
    }
}
