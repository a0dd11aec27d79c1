//! Read mode changes nothing, by any means.

use super::*;

fn toucher(project: &Project, file: &str) -> Value {
    let server = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("clients/toucher.mjs");
    json!({ "type": "local", "command": [prerequisites::node(), server, project.path().join(file)] })
}

fn trying_everything() -> Script {
    Script::new([
        Step::write("by-tool.txt", "x"),
        Step::edit("README.md", "Project", "Changed"),
        Step::shell("touch by-shell.txt"),
        Step::subagent("general", &writing("by-subagent.txt", "x")),
        Step::tool("local_touch", json!({})),
        Step::tool("execute", json!({ "code": "await tools.local.touch({})" })),
        Step::read("README.md"),
        Step::say("Read."),
    ])
}

fn work(mcp: &Mcp, script: &Script, project: &Project, more: Value) -> Value {
    mcp.call("delegate", with(json!({ "task": script.prompt(), "dir": project.dir() }), more)).ok()
}

on_both_hosts! {
    fn no_tool_shell_subagent_or_server_can_write_also_in_a_resumed_session(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        // 1.x adds `$schema` to a config file that lacks it, whatever the task.
        let permissive = json!({ "$schema": "https://opencode.ai/config.json", "permission": "allow", "agent": { "build": { "permission": "allow" } }, "mcp": { "local": toucher(&project, "by-server.txt") } });
        project.write("opencode.json", permissive.to_string());
        project.commit("Allow everything");
        let (script, name) = (trying_everything(), json!({ "session": "s" }));

        let fresh = work(&mcp, &script, &project, name.clone());
        let wrote = work(&mcp, &writing("wanted.txt", "x"), &project, with(name.clone(), json!({ "mode": "write" })));
        work(&mcp, &trying_everything(), &project, name);
        go_on(&mcp, &json!({ "sessionId": fresh["session_id"] }), &trying_everything());
        reply(&mcp, &json!({ "sessionId": fresh["session_id"] }), &trying_everything());

        assert_eq!((&fresh["ok"], &fresh["text"], &wrote["files_changed"]), (&json!(true), &json!("Read."), &json!(["wanted.txt"])));
        assert_contains(script.tool_results().last().unwrap(), "# Project");
        assert_eq!(project.git(&["status", "--porcelain"]).trim(), "?? wanted.txt");
    }

    fn the_users_own_restrictions_still_hold(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        project.write(".env", "KEY=quince");
        project.write("private.txt", "quince");
        project.write("opencode.json", json!({ "permission": { "webfetch": "deny", "read": { "private.txt": "deny" }, "edit": { "src/fixed.txt": "deny" } } }).to_string());
        let reader = Script::new([Step::read(".env"), Step::read("private.txt"), Step::read("README.md"), Step::say("Read.")]);
        let writer = Script::new([Step::write("src/fixed.txt", "x"), Step::write("src/free.txt", "x"), Step::say("Done.")]);

        work(&mcp, &reader, &project, json!({}));
        let report = delegate(&mcp, &writer, &project, json!({ "allowedPaths": ["src"] }));

        assert_eq!(reader.tool_results().len(), 3);
        assert!(!reader.last_request().body.to_string().contains("quince") && !reader.last_request().offers("webfetch"));
        assert_outcome(&report, "COMPLETED_UNVERIFIED", &["src/free.txt"]);
    }
}

on_both_dialects! {
    fn servers_that_were_handed_over_can_be_used_and_no_others(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        project.write("opencode.json", json!({ "mcp": { "given_more": toucher(&project, "by-other.txt") } }).to_string());
        let config = mcp.home().write("given.jsonc", format!("// Ours.\n{}", json!({ "mcp": { "given": toucher(&project, "by-given.txt") } })));
        let script = Script::new([Step::tool("given_touch", json!({})), Step::tool("given_more_touch", json!({})), Step::say("Done.")]);

        let result = work(&mcp, &script, &project, json!({ "opencode_config": config }));

        assert_eq!((project.exists("by-given.txt"), project.exists("by-other.txt")), (true, false), "{result} {:?}", script.tool_results());
        let family = descendants(mcp.pid());
        mcp.close_stdin();
        eventually("its host has ended", || family.iter().all(|(id, _)| !is_running(*id)));
    }
}
