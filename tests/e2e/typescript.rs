//! The official TypeScript client drives `ocmcp`.

use std::ffi::OsStr;

use ocmcp_tests::{
    ERAS, Host, LAST_HANDSHAKE_VERSION, Launch, Project, STATELESS_VERSION, Script, Step, Value,
    json, on_both_hosts, prerequisites,
};

on_both_hosts! {
    fn runs_a_task_after_a_handshake(host: &Host) {
        runs_a_task(host, LAST_HANDSHAKE_VERSION);
    }

    fn runs_a_task_without_a_handshake(host: &Host) {
        runs_a_task(host, STATELESS_VERSION);
    }

    fn runs_a_task_over_streamable_http_in_both_eras(host: &Host) {
        for version in ERAS {
            runs_a_task_over_http(host, "/mcp", version);
        }
    }

    fn runs_a_task_over_sse(host: &Host) {
        runs_a_task_over_http(host, "/sse", LAST_HANDSHAKE_VERSION);
    }
}

fn runs_a_task(host: &Host, version: &str) {
    runs_a_task_on(Launch::attached(host), prerequisites::ocmcp(), version);
}

fn runs_a_task_over_http(host: &Host, path: &str, version: &str) {
    let server = Launch::attached(host).serve_http();
    let client = Launch::new().env("OCMCP_HTTP_TOKEN", &server.token);
    runs_a_task_on(client, format!("{}{path}", server.url), version);
}

fn runs_a_task_on(client: Launch, server: impl AsRef<OsStr>, version: &str) {
    let project = Project::new();
    let script = Script::new([Step::write("hello.txt", "Hello"), Step::say("Written.")]);
    let task = json!({ "prompt": script.prompt(), "directory": project.dir() });

    // Evaluated source imports from the working directory; a file would look beside itself.
    let output = client
        .program(prerequisites::node())
        .cwd(prerequisites::typescript_client_dir())
        .args(["--input-type=module", "--eval", include_str!("../clients/run-task.mjs")])
        .args([server])
        .run(&[version, &task.to_string()]);

    let seen: Value = serde_json::from_str(&output.ok()).unwrap();
    assert_eq!(seen["version"], version);
    assert!(seen["tools"].as_array().unwrap().contains(&json!("opencode_delegate")), "{seen}");
    assert_eq!(seen["result"]["structuredContent"]["status"], "completed", "{seen}");
    assert_eq!(seen["result"]["structuredContent"]["text"], "Written.");
    assert_eq!(project.read("hello.txt"), "Hello");
}
