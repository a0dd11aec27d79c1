//! `delegate` and its named sessions.

use super::*;

fn named(script: &Script, project: &Project) -> Value {
    json!({ "task": script.prompt(), "dir": project.dir(), "session": "docs" })
}

on_both_hosts! {
    fn a_name_keeps_its_session_and_totals_until_it_is_forgotten(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let first = launch.spawn().call("delegate", with(named(&Script::saying("One."), &project), json!({ "model": "spare" }))).ok();
        let mcp = launch.spawn();

        let second = mcp.call("delegate", named(&Script::saying("Two."), &project)).ok();
        let afresh = mcp.call("delegate", with(named(&Script::saying("Three."), &project), json!({ "new": "true", "variant": "high" }))).ok();

        assert_eq!((&second["resumed"], &second["session_id"], &second["model"]), (&json!(true), &first["session_id"], &json!("scripted/spare")));
        assert_eq!((&afresh["resumed"], &afresh["text"]), (&json!(false), &json!("Three.")));
        let listed = &mcp.call("list_sessions", json!({})).ok()["sessions"][0];
        assert_eq!((&listed["id"], &listed["turns"], &listed["tokens_total"]["input"]), (&afresh["session_id"], &json!(3), &json!(3 * INPUT_TOKENS)));
        assert!(listed["cost_total"].as_f64().unwrap() > 0.0);
        assert_eq!(mcp.call("delegate", named(&Script::saying("No."), &Project::new())).error_code(), "CONFLICT");
        assert_eq!([(); 2].map(|()| mcp.call("forget_session", json!({ "name": "docs" })).ok()["removed"].clone()), [true, false]);

        mcp.call("set_workspace", json!({ "name": "app", "cwd": project.dir() })).ok();
        assert_eq!(mcp.call("list_sessions", json!({ "workspace": "app" })).ok()["sessions"][1]["title"], "mcp:docs");
    }

    fn a_cancelled_or_timed_out_call_stops_the_worker_and_frees_the_name(host: &Host) {
        let (launch, project) = (without_sandbox(host), Project::new());
        let (mcp, other) = (launch.spawn(), launch.spawn());
        let sleeping = |file: &str| Script::new([Step::shell(&format!("echo $$ > {file}; sleep 300")).after_saying("Sleeping.")]);
        let shell = |file: &str| project.exists(file).then(|| project.read(file).trim().parse::<u32>().ok()).flatten();
        let call = mcp.start("delegate", with(named(&sleeping("first"), &project), json!({ "mode": "write" })));
        eventually("the command runs", || shell("first").is_some());
        assert_eq!(other.call("delegate", named(&Script::saying("No."), &project)).error_code(), "SESSION_BUSY");

        call.cancel();

        eventually("the job is cancelled", || mcp.call("opencode_job_list", json!({})).ok()["jobs"][0]["status"] == "cancelled");
        let late = other.call("delegate", with(named(&sleeping("second"), &project), json!({ "mode": "write", "timeout_sec": 1 }))).ok();
        assert_eq!((&late["ok"], &late["timed_out"], &late["text"], &late["files_changed"]), (&json!(false), &json!(true), &json!("Sleeping."), &json!(["second"])));
        eventually("the commands have ended", || ["first", "second"].iter().all(|file| !is_running(shell(file).unwrap())));
        assert_eq!(mcp.call("delegate", named(&Script::saying("Back."), &project)).ok()["resumed"], true);
    }

    fn the_names_of_agent_mcp_are_imported_once_and_become_read_only(host: &Host) {
        let (home, project) = (Home::new(), Project::new());
        let session = host.api(project.path()).create_session();
        let entry = json!({ "id": session, "dir": project.dir(), "mode": "read", "turns": 4, "tokens_total": { "input": 9 }, "cost_total": 0, "updated": "2026-01-31T12:00:00+0100" });
        let text = format!("\u{feff}{:#}", json!({ "docs": entry })).replace('\n', "\r\n");
        let file = home.write(".local/state/opencode-mcp/sessions.json", &text);
        let mcp = Launch::attached(host).home(&home).spawn();

        let result = mcp.call("delegate", named(&writing("a.txt", "x"), &project)).ok();

        assert_eq!((&result["session_id"], project.exists("a.txt")), (&json!(session), false));
        assert_eq!(mcp.call("list_sessions", json!({})).ok()["sessions"][0]["turns"], 5);
        mcp.call("forget_session", json!({ "name": "docs" })).ok();
        assert_eq!(mcp.call("list_sessions", json!({})).ok()["sessions"], json!([]));
        assert_eq!(std::fs::read_to_string(file).unwrap(), text);
    }

    fn in_place_of_agent_mcp_a_free_model_is_the_default(host: &Host) {
        let launch = Launch::attached(host).env("OPENCODE_TOOL_PROFILE", "agent-mcp");
        let (mcp, chosen) = (launch.spawn(), launch.env("OPENCODE_MCP_MODEL", "scripted/spare").spawn());

        let (free, all) = (mcp.call("models", json!({})).ok(), mcp.call("models", json!({ "free_only": false })).ok());
        let pong = mcp.call("ping", json!({})).ok();

        assert_eq!((free["models"].as_array().unwrap().len(), &all["models"][3]), (2, &json!("scripted/spare")));
        assert_eq!((&pong["ok"], &pong["model"]), (&json!(true), &free["models"][0]));
        assert_eq!(chosen.call("ping", json!({})).ok()["model"], "scripted/spare");
    }
}
