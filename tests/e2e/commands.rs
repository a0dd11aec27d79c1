//! Slash commands, which run as jobs like any prompt.

use crate::support::*;

/// A project with some commands, and a session in it.
fn with_commands(mcp: &Mcp) -> (Project, Value) {
    let project = Project::new();
    let late = format!("!`until [ -e '{}/go' ]; do sleep 0.1; done` $ARGUMENTS", project.dir());
    let commands = json!({
        "say": { "template": "$ARGUMENTS" },
        "late": { "template": late },
        "aside": { "template": "$ARGUMENTS", "agent": "general", "subtask": true },
        "orphan": { "template": "$ARGUMENTS", "agent": "gone" },
    });
    project.write("opencode.json", json!({ "command": commands }).to_string());
    let session = json!({ "directory": project.dir(), "title": "t" });
    let session = mcp.call("opencode_session_create", session).ok();
    (project, json!({ "sessionId": session["sessionId"] }))
}

fn command(session: &Value, name: &str, script: &Script, seconds: f64) -> Value {
    let call = json!({ "command": name, "arguments": script.prompt(), "timeoutSeconds": seconds });
    with(session.clone(), call)
}

fn execute(mcp: &Mcp, session: &Value, name: &str, script: &Script) -> ToolResult {
    mcp.call("opencode_command_execute", command(session, name, script, 80.0))
}

on_both_hosts! {
    fn each_command_gets_its_own_answer_and_its_job_knows_its_prompt(host: &Host) {
        let mcp = Mcp::attached(host);
        let (_project, session) = with_commands(&mcp);
        for answer in ["One.", "Two.", "Three."] {
            let script = Script::saying(answer);

            let job = assert_completed(&execute(&mcp, &session, "/say", &script), answer);

            let prompt = mcp.call("opencode_message_get", with(session.clone(), json!({ "messageId": job["messageId"] })));
            assert_contains(prompt.text, &script.prompt());
        }
    }

    fn a_command_is_a_job_before_its_prompt_exists_and_the_host_is_not_polled(host: &Host) {
        let proxy = Proxy::start(host);
        let mcp = Launch::through(&proxy).spawn();
        let (project, session) = with_commands(&mcp);

        let job = mcp.call("opencode_command_execute", command(&session, "late", &Script::saying("Late."), 0.5)).ok();
        eventually("the command is sent", || proxy.count("POST", "/command") == 1);
        let requests = proxy.requests().len();
        let waited = mcp.call("opencode_wait", with(handle(&job), json!({ "timeoutSeconds": 1 }))).ok();

        assert_eq!((&waited["timedOut"], proxy.requests().len()), (&json!(true), requests));
        project.write("go", "");
        assert_completed(&wait(&mcp, &job), "Late.");
    }

    fn a_command_ends_well_without_events_or_without_the_hosts_answer(host: &Host) {
        let proxy = Proxy::start(host);
        let mcp = Launch::through(&proxy).spawn();
        let (_project, session) = with_commands(&mcp);
        assert_completed(&execute(&mcp, &session, "say", &Script::saying("Heard.")), "Heard.");

        proxy.drop_response("POST", "/command");
        assert_completed(&execute(&mcp, &session, "say", &Script::saying("Unanswered.")), "Unanswered.");
        proxy.cut_streams();
        assert_completed(&execute(&mcp, &session, "say", &Script::saying("Unheard.")), "Unheard.");

        assert_eq!(proxy.count("POST", "/command"), 3);
    }

    fn a_command_for_a_subagent_completes(host: &Host) {
        let mcp = Mcp::attached(host);
        let ((_project, session), gate) = (with_commands(&mcp), Gate::new());
        // 2.x runs the subagent in the background, and 1.x within a turn of the session.
        if host.dialect() == Dialect::V1 {
            gate.open();
        }

        let result = execute(&mcp, &session, "aside", &Script::new([Step::gate(&gate), Step::say("Aside.")]));

        gate.open();
        let no_turn = "The command ran, and started no turn in this session.";
        assert_completed(&result, host.dialect().pick(DEFAULT_REPLY, no_turn));
    }

    fn a_command_that_cannot_run_fails_and_one_that_runs_can_be_cancelled(host: &Host) {
        let mcp = Mcp::attached(host);
        let ((_project, session), script) = (with_commands(&mcp), Script::new([Step::say_then_stall("So far")]));

        let (unknown, orphan) = (execute(&mcp, &session, "sey", &script), execute(&mcp, &session, "orphan", &script));
        let job = mcp.call("opencode_command_execute", command(&session, "say", &script, 0.1)).ok();
        script.wait_for_requests(1);

        assert_eq!(unknown.error_code(), "NOT_FOUND");
        assert!(orphan.json()["status"] == "failed" && orphan.text.contains("gone"), "{}", orphan.text);
        assert_eq!(mcp.call("opencode_job_cancel", handle(&job)).ok()["status"], "cancelled");
        assert_completed(&execute(&mcp, &session, "say", &Script::saying("Again.")), "Again.");
    }
}
