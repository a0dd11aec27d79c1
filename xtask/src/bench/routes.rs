//! A reading tool of each family, beside the same request sent straight to the host.

use ocmcp_tests::{Host, Launch, Project, Script, Value, json};

use super::{Case, Ways, report, timed, trees};

const ROUNDS: usize = 60;

pub fn run(host: &Host, scales: &[usize]) {
    let dialect = host.dialect();
    report::section(&format!("Routes on OpenCode {dialect}"));
    let ways = Ways::open(Launch::attached(host));
    let compare =
        |project: &Project, name: &str, path: &str, tool: &str, mut given: Value, proof: &str| {
            let api = host.api(project.path());
            if given["id"].is_null() && given["sessionId"].is_null() {
                given["directory"] = project.dir().into();
            }
            let case = Case { tool, arguments: &|| given.clone(), proof };
            ways.compare(
                &format!("`{tool}`{name}"),
                ROUNDS,
                ("direct", &|| timed(|| api.get(path))),
                case,
            );
        };

    let project = Project::new();
    for (tool, paths, proof) in [
        ("opencode_health", ("/global/health", "/api/info"), "version"),
        ("opencode_project_current", ("/project/current", "/api/location"), project.dir()),
        ("opencode_provider_list", ("/config/providers", "/api/model"), "scripted"),
        ("opencode_config_get", ("/config", "/api/config"), "scripted"),
        ("opencode_permission_list", ("/permission", "/api/permission/request"), "[]"),
    ] {
        compare(&project, "", dialect.pick(paths.0, paths.1), tool, json!({}), proof);
    }

    for scale in scales {
        let (project, count) = (Project::new(), 20 * scale);
        let api = host.api(project.path());
        (1..count).for_each(|_| drop(api.create_session()));
        let session = api.create_session();
        let list = dialect.pick("/experimental/session", "/api/session");
        let path = format!("{list}?limit={count}&directory={}", project.dir());
        let (name, given) = (format!(", {count} sessions"), json!({ "limit": count }));
        compare(&project, &name, &path, "opencode_session_list", given, &session);

        let turns = 5 * scale;
        for _ in 0..turns {
            api.prompt(&session, &Script::saying(trees::source_text(2000)).prompt());
        }
        let path = format!("{}/message?limit={}", api.session_path(&session), 2 * turns);
        let given = json!({ "sessionId": session, "limit": 2 * turns });
        compare(
            &project,
            &format!(", {turns} turns"),
            &path,
            "opencode_conversation",
            given,
            "assistant",
        );

        let kilobytes = 300 * scale;
        project.write("large.rs", "// First\n".to_owned() + &trees::source_text(1000 * kilobytes));
        let (name, given) = (format!(", {kilobytes} KB"), json!({ "path": "large.rs" }));
        compare(&project, &name, "/api/fs/read/large.rs", "opencode_file_read", given, "// First");
    }
}

/// Our own search, which stands in for a route on both hosts.
pub fn search(host: &Host, project: &Project, files: usize) {
    let ways = Ways::open(Launch::attached(host).cwd(project.path()));
    project.write("zz.rs", "fn seldom_seen_here() {}\n");
    let floor = || trees::ripgrep(project, r"fn \w+_seen_here");
    for (tool, given) in [
        ("opencode_find_text", json!({ "pattern": r"fn \w+_seen_here" })),
        ("opencode_find_symbol", json!({ "query": "seen_here" })),
    ] {
        let case = Case { tool, arguments: &|| given.clone(), proof: "zz.rs" };
        ways.compare(&format!("`{tool}`, {files} files"), 7, ("`rg`", &floor), case);
    }
}
