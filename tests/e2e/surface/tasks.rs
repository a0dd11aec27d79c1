//! Turns, jobs, their inputs, and workspaces.

use super::Case;
use crate::support::*;

fn asking() -> [Step; 2] {
    [Step::question("Colour?", &["Red", "Blue"]), Step::say("Noted.")]
}

pub const CASES: &[Case] = &[
    ("opencode_ask opencode_reply opencode_check opencode_job_get opencode_job_list", |s| {
        let script = Script::new([Step::say("One."), Step::say("Two.")]);
        let first =
            assert_completed(&s.call("opencode_ask", json!({ "prompt": script.prompt() })), "One.");
        let session = json!({ "sessionId": first["sessionId"] });
        let second = assert_completed(
            &s.call("opencode_reply", with(session.clone(), json!({ "prompt": "More." }))),
            "Two.",
        );
        assert_completed(&s.call("opencode_check", session), "Two.");
        assert_completed(&s.call("opencode_job_get", handle(&first)), "One.");
        assert_eq!(
            s.call("opencode_job_list", json!({})).ok()["jobs"][0]["jobId"],
            second["jobId"]
        );
    }),
    ("opencode_fire opencode_job_cancel", |s| {
        let job = s
            .call(
                "opencode_fire",
                json!({ "prompt": Script::new([Step::gate(&Gate::new())]).prompt() }),
            )
            .ok();
        assert_eq!(s.call("opencode_job_cancel", handle(&job)).ok()["status"], "cancelled");
    }),
    ("opencode_run opencode_job_input opencode_job_update opencode_wait", |s| {
        for tool in ["opencode_job_input", "opencode_job_update"] {
            let job = s.run(asking());
            s.call(tool, with(handle(&job), json!({ "responses": [{ "id": job["inputs"][0]["id"], "answers": [["Red"]] }] }))).ok();
            assert_completed(&s.call("opencode_wait", handle(&job)), "Noted.");
        }
    }),
    ("opencode_message_send opencode_message_send_async", |s| {
        let (id, script) = (s.session(), Script::new([Step::say("One."), Step::say("Two.")]));
        let note = s
            .call(
                "opencode_message_send",
                json!({ "sessionId": id, "text": "A note.", "noReply": true }),
            )
            .ok();
        assert_eq!(note["status"], "added");
        assert_completed(
            &s.call("opencode_message_send", json!({ "sessionId": id, "text": script.prompt() })),
            "One.",
        );
        assert_eq!(script.last_request().prompts(), ["A note.", &script.prompt()]);
        let job = s
            .call(
                "opencode_message_send_async",
                json!({ "sessionId": id, "text": "More.", "format": "text" }),
            )
            .ok();
        assert_completed(&wait(&s.mcp, &job), "Two.");
    }),
    ("opencode_command_list opencode_command_execute", |s| {
        assert_eq!(
            record(&s.get("opencode_command_list"), "name", "greet")["description"],
            "Says hello."
        );
        let (job, script) = (s.run([Step::say("Before.")]), Script::saying("Hello."));
        let command = json!({ "sessionId": job["sessionId"], "command": "/greet", "arguments": script.prompt(), "modelID": "spare" });
        assert_completed(&s.call("opencode_command_execute", command.clone()), "Hello.");
        assert_eq!(
            (
                script.last_request().model.as_str(),
                script.last_request().prompt().starts_with("Greet.")
            ),
            ("spare", true)
        );
        assert_eq!(
            s.call("opencode_command_execute", with(command, json!({ "command": "gret" })))
                .error_code(),
            "NOT_FOUND"
        );
    }),
    ("opencode_session_init", |s| {
        let job = assert_completed(
            &s.call("opencode_session_init", json!({ "id": s.session() })),
            DEFAULT_REPLY,
        );
        assert_contains(
            s.text("opencode_conversation", json!({ "sessionId": job["sessionId"] })),
            "AGENTS.md",
        );
    }),
    ("opencode_shell_execute", |s| {
        let output = s.text(
            "opencode_shell_execute",
            json!({ "sessionId": s.session(), "command": "cat README.md", "agent": "build" }),
        );
        assert!(output.starts_with("# Project\n"), "{output}");
        // 1.x does not record the exit code.
        let failing = json!({ "sessionId": s.session(), "command": "exit 3" });
        let expected = s.dialect().pick("[No output.]", "\n[Exit code 3.]");
        assert_contains(s.text("opencode_shell_execute", failing), expected);
    }),
    ("opencode_permission_list opencode_session_permission", |s| {
        let outside = s.project.outside("outside.txt");
        let job = s.run([Step::write(&outside, "x"), Step::say("Written.")]);
        assert_eq!(s.get("opencode_permission_list"), job["inputs"]);
        let once = json!({ "id": job["sessionId"], "permissionID": job["inputs"][0]["id"], "reply": "once" });
        let too_wide = with(once.clone(), json!({ "reply": "always", "scope": "session" }));
        assert_eq!(
            s.call("opencode_session_permission", too_wide).error_code(),
            "INVALID_ARGUMENT"
        );
        s.call("opencode_session_permission", once).ok();
        assert_completed(&wait(&s.mcp, &job), "Written.");
        assert!(outside.exists());
    }),
    ("opencode_question_list opencode_question_reply opencode_question_reject", |s| {
        let (answered, rejected) = (s.run(asking()), s.run(asking()));
        let of_session =
            s.data("opencode_question_list", json!({ "sessionId": answered["sessionId"] }));
        assert_eq!(column(&of_session, "id"), column(&answered["inputs"], "id"));
        s.call(
            "opencode_question_reply",
            json!({ "requestId": of_session[0]["id"], "values": { "q0": "Blue" } }),
        )
        .ok();
        assert_completed(&wait(&s.mcp, &answered), "Noted.");
        s.call("opencode_question_reject", json!({ "requestId": rejected["inputs"][0]["id"] }))
            .ok();
        assert_eq!(
            (wait(&s.mcp, &rejected).error_code(), s.get("opencode_question_list")),
            ("TOOL_REFUSED", json!([]))
        );
    }),
    (
        "set_workspace list_workspaces create_session send_message wait_for_question answer_question wait_for_message cancel_session",
        |s| {
            s.call("set_workspace", json!({ "name": "scene", "cwd": s.project.dir() })).ok();
            assert_eq!(
                record(&s.call("list_workspaces", json!({})).ok()["workspaces"], "name", "scene")["cwd"],
                s.project.dir()
            );
            let session = json!({ "session_id": s.call("create_session", json!({ "workspace": "scene", "title": "Scene" })).ok()["session_id"] });
            let ask = || {
                s.call(
                    "send_message",
                    with(session.clone(), json!({ "text": Script::new(asking()).prompt() })),
                )
                .ok()
            };
            assert_eq!(ask()["status"], "input_required");
            assert_eq!(
                s.call("wait_for_question", session.clone()).ok()["inputs"][0]["questions"][0]["question"],
                "Colour?"
            );
            s.call("answer_question", with(session.clone(), json!({ "answers": [["Red"]] }))).ok();
            assert_completed(&s.call("wait_for_message", session.clone()), "Noted.");
            let stuck = ask();
            s.call("cancel_session", session).ok();
            assert_eq!(look(&s.mcp, &stuck)["status"], "cancelled");
        },
    ),
];
