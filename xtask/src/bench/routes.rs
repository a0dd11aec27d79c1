//! A route-backed call, beside the same request sent straight to the host.

use ocmcp_tests::{Host, Launch, Project, json};

use super::{Report, medians, timed};

pub fn run(host: &Host, report: &mut Report) {
    report.section(&format!("A route on OpenCode {}", host.dialect()));
    let (project, launch) = (Project::new(), Launch::attached(host));
    let (mcp, server, api) = (launch.spawn(), launch.serve_http(), host.api(project.path()));
    let (client, session) = (server.client(), api.create_session());
    project.write("large.txt", "a line of text\n".repeat(200_000));
    let cases = [
        (
            "One session",
            500,
            "opencode_session_get",
            json!({ "id": session }),
            api.session_path(&session),
        ),
        (
            "A 3 MB file",
            20,
            "opencode_file_read",
            json!({ "path": "large.txt", "directory": project.dir() }),
            host.dialect().pick("/file/content?path=large.txt", "/api/fs/read/large.txt").into(),
        ),
    ];
    for (name, rounds, tool, args, path) in cases {
        let by_stdio = || timed(|| mcp.call(tool, args.clone()).ok());
        let by_http = || timed(|| client.call(tool, args.clone()).ok());
        let [floor, times @ ..] =
            medians(rounds, [&|| timed(|| api.get(&path)), &by_stdio, &by_http]);
        for (way, time) in ["stdio", "HTTP"].into_iter().zip(times) {
            report.compare(&format!("{name}, {way}"), time, "direct", floor);
        }
        let [by_shell] =
            medians(20, [&|| timed(|| launch.run(&["call", tool, &args.to_string()]).ok())]);
        report.compare(&format!("{name}, command line"), by_shell, "direct", floor);
    }
}
