//! Secrets in configs and errors. The table in `surface` watches every tool's ordinary answer.

use crate::support::*;

const TOKEN: &str = "project-canary-90d3";

on_both_hosts! {
    fn a_masked_config_can_be_written_back(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let server = json!({ "type": "remote", "url": format!("{}/mcp?key={TOKEN}", host.url()), "headers": { "X-Odd": TOKEN }, "enabled": false });
        project.write("opencode.jsonc", format!("{{\n  // Ours.\n  \"mcp\": {}\n}}\n", json!({ "tracker": server })));
        let place = json!({ "directory": project.dir() });
        let update = |config: Value| mcp.call("opencode_config_update", with(place.clone(), json!({ "config": config })));
        let shown = mcp.call("opencode_config_get", place.clone()).ok()["data"].take();
        assert!(!shown.to_string().contains(TOKEN) && !shown.to_string().contains(API_KEY), "{shown}");

        assert_eq!(update(with(shown.clone(), json!({ "username": "Ada" }))).ok()["data"]["changed"], json!(["username"]));

        let file = project.read("opencode.jsonc");
        assert_eq!((file.matches(TOKEN).count(), file.contains("// Ours."), file.contains("Ada")), (2, true, true), "{file}");
        assert!(!file.contains(API_KEY) && !file.contains("masked"), "{file}");
        let providers = host.dialect().pick("provider", "providers");
        assert_eq!(update(json!({ providers: { "copy": shown[providers]["scripted"] } })).error_code(), "INVALID_ARGUMENT");
        assert_completed(&run(&mcp, &Script::saying("Still works."), &project), "Still works.");
    }

    fn a_key_that_the_provider_quotes_reaches_no_result_event_or_log(host: &Host) {
        let (mcp, project) = (Launch::attached(host).env("MCP_LOG_LEVEL", "trace").args(["--profile", "full"]).spawn(), Project::new());
        let script = Script::new([Step::status(401).body(json!({ "error": { "message": format!("Wrong key {API_KEY}.") } })).forever()]);
        let mut heard = String::new();
        eventually("an event about the failure", || {
            let poll = mcp.start("opencode_events_poll", json!({ "directory": project.dir(), "durationMs": 1500, "maxEvents": 1000 }));
            let job = run(&mcp, &script, &project);
            let conversation = mcp.call("opencode_conversation", json!({ "sessionId": job.json()["sessionId"] }));
            assert_contains(&job.text, "Wrong key [masked].");
            assert_contains(&conversation.text, "Wrong key [masked].");
            heard = poll.wait().text;
            heard.contains("Wrong key")
        });

        assert!(!(heard + &mcp.stderr()).contains(API_KEY));
    }
}

#[test]
fn a_config_that_the_host_refuses_is_neither_written_nor_quoted() {
    let (mcp, project) = (Mcp::attached(Host::shared(Dialect::V1)), Project::new());
    let config = json!({ "mcp": { "tracker": { "type": "local", "command": TOKEN } } });

    let refusal =
        mcp.call("opencode_config_update", json!({ "directory": project.dir(), "config": config }));

    assert!(
        refusal.is_error && !refusal.text.contains(TOKEN) && !project.exists("opencode.json"),
        "{}",
        refusal.text
    );
    assert_completed(&run(&mcp, &Script::saying("Still works."), &project), "Still works.");
}
