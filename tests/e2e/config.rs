//! Changing a project's OpenCode config.

use crate::support::*;

fn update(mcp: &Mcp, project: &Project, config: Value) -> ToolResult {
    mcp.call("opencode_config_update", json!({ "directory": project.dir(), "config": config }))
}

fn written(project: &Project) -> Value {
    project.read("opencode.json").parse().unwrap()
}

on_both_hosts! {
    fn a_rule_about_everything_survives_a_narrower_one(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        project.write("opencode.json", json!({ "permission": "ask" }).to_string());

        let result = update(&mcp, &project, json!({ "permission": { "webfetch": "allow" } })).ok();

        assert_eq!(written(&project)["permission"], json!({ "*": "ask", "webfetch": "allow" }));
        assert_contains(&result["data"]["inEffect"], "webfetch");
    }

    fn a_key_that_is_there_twice_is_not_guessed_at(host: &Host) {
        let (mcp, project, text) = (Mcp::attached(host), Project::new(), r#"{"$schema": "https://opencode.ai/config.json", "shell": "a", "shell": "b"}"#);
        project.write("opencode.json", text);

        assert_contains(update(&mcp, &project, json!({ "shell": "c" })).text, "`shell` twice");
        assert_eq!(project.read("opencode.json"), text);
    }

    fn a_changed_entry_keeps_the_fields_that_it_needs(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let models = json!({ "spare": { "limit": { "context": 1000, "output": 8000 } } });

        update(&mcp, &project, json!({ "provider": { "scripted": { "models": models } } })).ok();

        assert_eq!(written(&project)["provider"]["scripted"]["models"], models);
    }

    fn a_key_is_not_hidden_by_its_twin_nor_turned_up_by_a_search(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        update(&mcp, &project, json!({ "provider": { "mine": { "options": { "apiKey": "quince-1234567890" } } } })).ok();
        project.write(".env-prod", "KEY=quince");

        let twin = update(&mcp, &project, json!({ "providers": { "mine": { "name": "Renamed" } } }));
        let found = mcp.call("opencode_find_text", json!({ "directory": project.dir(), "pattern": "quince" }));

        assert_eq!((twin.error_code(), &written(&project)["providers"]), ("CONFLICT", &Value::Null));
        assert!(!found.ok_text().contains("opencode.json") && !found.text.contains(".env"), "{}", found.text);
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&project.path().join("opencode.json").metadata().unwrap()) & 0o077, 0);
    }
}
