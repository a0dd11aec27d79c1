//! Sessions and their history.

use super::Case;
use crate::support::*;

fn id_of(job: &Value) -> Value {
    json!({ "id": job["sessionId"] })
}

pub const CASES: &[Case] = &[
    (
        "opencode_session_create opencode_session_update opencode_session_get opencode_session_search opencode_session_list opencode_session_delete",
        |s| {
            let (older, id) = (s.session(), s.session());
            assert_eq!(
                s.data("opencode_session_update", json!({ "id": id, "title": "Renamed one" }))["title"],
                "Renamed one"
            );
            assert_eq!(
                s.data("opencode_session_get", json!({ "id": id }))["directory"],
                s.project.dir()
            );
            assert_eq!(
                column(&s.data("opencode_session_search", json!({ "query": "named" })), "id"),
                [id.as_str().unwrap()]
            );
            let first = s.call("opencode_session_list", json!({ "limit": 1 })).ok();
            let second = s.data(
                "opencode_session_list",
                json!({ "limit": 1, "cursor": first["nextCursor"] }),
            );
            assert_eq!((&first["data"][0]["id"], &second[0]["id"]), (&id, &older));
            s.call("opencode_session_delete", json!({ "id": id })).ok();
            assert_eq!(
                s.call("opencode_session_get", json!({ "id": id })).error_code(),
                "SESSION_NOT_FOUND"
            );
        },
    ),
    ("opencode_session_children", |s| {
        let parent = s.session();
        let child = s.call("opencode_session_create", json!({ "parentID": parent })).ok();
        assert_eq!(
            s.data("opencode_session_children", json!({ "id": parent }))[0]["id"],
            child["sessionId"]
        );
    }),
    (
        "opencode_session_status opencode_sessions_overview opencode_status opencode_session_abort",
        |s| {
            let gate = Gate::new();
            let id = s
                .call(
                    "opencode_fire",
                    json!({ "prompt": Script::new([Step::gate(&gate)]).prompt() }),
                )
                .ok()["sessionId"]
                .take();
            gate.wait_until_reached();
            assert_eq!(column(&s.get("opencode_session_status"), "id"), [id.as_str().unwrap()]);
            assert_eq!(s.get("opencode_status")["busySessions"], json!([id]));
            assert_eq!(
                s.call("opencode_command_execute", json!({ "sessionId": id, "command": "greet" }))
                    .error_code(),
                "SESSION_BUSY"
            );
            s.call("opencode_session_abort", json!({ "id": id })).ok();
            eventually("an idle session", || {
                record(&s.get("opencode_sessions_overview"), "id", id.clone())["status"] == "idle"
            });
        },
    ),
    ("opencode_session_todo", |s| {
        let todo =
            |status: &str| json!([{ "content": "Sweep", "status": status, "priority": "high" }]);
        let write = |status| Step::tool("todowrite", json!({ "todos": todo(status) }));
        let job = s.run([write("pending"), write("completed"), Step::say("Swept.")]);
        assert_eq!(s.data("opencode_session_todo", id_of(&job)), todo("completed"));
    }),
    (
        "opencode_session_diff opencode_review_changes opencode_session_revert opencode_session_unrevert",
        |s| {
            assert_eq!(
                s.text("opencode_session_diff", json!({ "id": s.session() })),
                "No changes are recorded."
            );
            let first = s.run([Step::write("one.txt", "first\n"), Step::say("One.")]);
            let second = reply(
                &s.mcp,
                &first,
                &Script::new([Step::write("two.txt", "second\n"), Step::say("Two.")]),
            )
            .ok();
            // 1.x works out a turn's changes after its end.
            eventually("both changes", || {
                s.text("opencode_session_diff", id_of(&first))
                    .starts_with("added one.txt +1 -0\nadded two.txt +1 -0\n")
            });
            let turn = s.text(
                "opencode_review_changes",
                json!({ "sessionId": first["sessionId"], "messageID": first["messageId"] }),
            );
            assert!(turn.contains("+first") && !turn.contains("two.txt"), "{turn}");
            let range = s.call(
                "opencode_session_diff",
                with(
                    id_of(&first),
                    json!({ "from": first["messageId"], "to": second["messageId"] }),
                ),
            );
            assert_contains(&range.text, s.dialect().pick("UNSUPPORTED_CAPABILITY", "+second"));

            let reverted = s.data(
                "opencode_session_revert",
                with(id_of(&first), json!({ "messageID": second["messageId"] })),
            );
            assert_eq!(
                (&reverted["revertedTo"], s.project.exists("one.txt"), s.project.exists("two.txt")),
                (&second["messageId"], true, false)
            );
            s.call("opencode_session_unrevert", id_of(&first)).ok();
            assert_eq!(s.project.read("two.txt"), "second\n");
        },
    ),
    ("opencode_conversation opencode_message_list opencode_message_get", |s| {
        let job = s.run([Step::read("README.md"), Step::say("It is short.")]);
        let session = json!({ "sessionId": job["sessionId"] });
        let transcript = s.text("opencode_conversation", session.clone());
        assert!(
            transcript.starts_with("## user msg") && transcript.ends_with("\nIt is short."),
            "{transcript}"
        );
        assert_contains(transcript, "- tool read README.md completed");
        assert_eq!(
            column(&s.data("opencode_message_list", session.clone()), "role"),
            ["user", "assistant", "assistant"]
        );
        let newest =
            s.call("opencode_message_list", with(session.clone(), json!({ "limit": 2 }))).ok();
        let earlier = s.data(
            "opencode_message_list",
            with(session.clone(), json!({ "cursor": newest["nextCursor"] })),
        );
        assert_eq!(earlier[0]["id"], job["messageId"]);
        assert_eq!(
            s.data("opencode_message_get", with(session, json!({ "messageId": job["messageId"] }))),
            earlier[0]
        );
    }),
    ("opencode_session_fork", |s| {
        let job = s.run([Step::say("Original.")]);
        let api = s.api();
        let rules = |id: &Value| {
            api.get(&api.session_path(id.as_str().unwrap()))
                [s.dialect().pick("permission", "permissions")]
            .take()
        };
        let fork = s.data("opencode_session_fork", id_of(&job))["id"].take();
        assert_contains(s.text("opencode_conversation", json!({ "sessionId": fork })), "Original.");
        assert_contains(rules(&fork), "external_directory");
        assert_eq!((rules(&fork), fork == job["sessionId"]), (rules(&job["sessionId"]), false));
    }),
    ("opencode_session_summarize", |s| {
        let job = s.run([Step::say("Much was said.")]);
        let summary = s.text(
            "opencode_session_summarize",
            with(id_of(&job), json!({ "providerID": "scripted", "modelID": "spare" })),
        );
        let messages = s.data("opencode_message_list", json!({ "sessionId": job["sessionId"] }));
        assert_eq!(
            (summary.is_empty(), &record(&messages, "text", summary)["role"]),
            (false, &json!("compaction"))
        );
        assert_eq!(
            s.call("opencode_session_summarize", with(id_of(&job), json!({ "modelID": "none" })))
                .error_code(),
            "MODEL_UNAVAILABLE"
        );
    }),
    ("opencode_session_share opencode_session_unshare", |s| {
        // The harness turns sharing off, so that no session can leave this machine.
        let session = json!({ "id": s.session() });
        if let Some(refusal) = s.if_available("opencode_session_share", session.clone()) {
            assert_contains(&refusal.json()["error"]["next"], "`disabled`");
        }
        if let Some(result) = s.if_available("opencode_session_unshare", session) {
            assert_eq!(result.ok()["data"], true);
        }
    }),
];
