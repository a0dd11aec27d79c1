//! The host itself: its config, events, log and terminal interface.

use super::{Case, Scene, scene::CANARY};
use crate::support::*;

/// The first event of this type that `act` causes. It is repeated, since a poll starts at an unknown time.
fn event_after(s: &Scene, kind: &str, act: impl Fn()) -> Value {
    let mut found = None;
    s.used.borrow_mut().push("opencode_events_poll".into());
    let mut duration = 100;
    eventually(kind, || {
        duration = (duration * 3 / 2).min(5000);
        let poll = s.mcp.start("opencode_events_poll", json!({ "durationMs": duration }));
        s.get("opencode_config_get");
        act();
        let events = poll.wait().ok()["events"].take();
        s.assert_no_secret(&events.to_string());
        found = events.as_array().unwrap().iter().find(|event| event["type"] == kind).cloned();
        found.is_some()
    });
    found.unwrap()
}

#[track_caller]
fn tui(s: &Scene, tool: &str, arguments: Value, kind: &str, expected: &str) {
    if s.if_available(tool, arguments.clone()).is_some() {
        assert_contains(
            event_after(s, kind, || drop(s.call(tool, arguments.clone()).ok())),
            expected,
        );
    }
}

#[track_caller]
fn tui_command(s: &Scene, tool: &str, command: &str) {
    tui(s, tool, json!({}), "tui.command.execute", command);
}

/// A host starts a language server when a model reads a file of its kind.
fn language_servers_after_a_read(s: &Scene) -> Value {
    let answer = json!({ "jsonrpc": "2.0", "id": 0, "result": { "capabilities": {} } }).to_string();
    let shake_hands = format!(
        "read header; printf 'Content-Length: {}\\r\\n\\r\\n{answer}'; cat > /dev/null",
        answer.len()
    );
    let server = json!({ "command": ["sh", "-c", shake_hands], "extensions": [".neat"] });
    let project = Project::new();
    project.write("opencode.json", json!({ "lsp": { "neat": server } }).to_string());
    let script = Script::new([Step::read(project.write("a.neat", "Neat.")), Step::say("Read.")]);
    let there = json!({ "directory": project.dir() });
    s.call("opencode_run", with(there.clone(), json!({ "prompt": script.prompt() }))).ok();
    eventually("a language server", || s.data("opencode_lsp_status", there.clone()) != json!([]));
    s.data("opencode_lsp_status", there)
}

pub const CASES: &[Case] = &[
    ("opencode_health opencode_setup", |s| {
        assert!(
            s.get("opencode_health")["version"]
                .as_str()
                .unwrap()
                .starts_with(s.dialect().pick("1.", "2."))
        );
        assert_eq!(s.get("opencode_setup")["ready"], true);
    }),
    (
        "opencode_agent_list opencode_skill_list opencode_reference_list opencode_formatter_status",
        |s| {
            assert_eq!(
                record(&s.get("opencode_agent_list"), "name", "explore")["mode"],
                "subagent"
            );
            assert_eq!(
                record(&s.get("opencode_skill_list"), "name", "tidy")["description"],
                "Tidies up."
            );
            eventually("the reference", || {
                s.get("opencode_reference_list")[0]["path"] == json!(s.project.path().join("src"))
            });
            assert_eq!(
                record(&s.get("opencode_formatter_status"), "name", "neat"),
                json!({ "name": "neat", "extensions": [".neat"], "enabled": true })
            );
        },
    ),
    ("opencode_tool_ids opencode_tool_list opencode_lsp_status", |s| {
        if let Some(ids) = s.if_available("opencode_tool_ids", json!({})) {
            assert_contains(&ids.ok()["data"], "\"grep\"");
        }
        if let Some(tools) = s
            .if_available("opencode_tool_list", json!({ "provider": "scripted", "model": "model" }))
        {
            assert_eq!(record(&tools.ok()["data"], "id", "bash")["parameters"]["type"], "object");
        }
        if let Some(servers) = s.if_available("opencode_lsp_status", json!({})) {
            assert_eq!(servers.ok()["data"], json!([]));
            let running =
                json!({ "id": "neat", "name": "neat", "root": "", "status": "connected" });
            assert_eq!(language_servers_after_a_read(s), json!([running]));
        }
    }),
    ("opencode_mcp_add opencode_mcp_status", |s| {
        let add = |name: &str, config: Value| {
            s.call("opencode_mcp_add", json!({ "name": name, "config": config }))
        };
        let missing = json!({ "type": "local", "command": [s.project.outside("missing"), "--token", CANARY] });
        assert_eq!(
            add("idle", with(missing.clone(), json!({ "enabled": false }))).ok()["data"]["status"],
            "disabled"
        );
        add("broken", missing).ok();
        eventually("a failure", || {
            record(&s.get("opencode_mcp_status"), "name", "broken")["status"] == "failed"
        });
        assert_eq!(
            add("wrong", json!({ "type": "local", "command": CANARY })).error_code(),
            "INVALID_ARGUMENT"
        );
    }),
    ("opencode_pty_list", |s| {
        let terminal =
            json!({ "command": "sh", "args": ["-c", "read line", CANARY], "title": "Waiting" });
        let path = s.dialect().pick("/pty", "/api/pty");
        let id = s.api().post(path, terminal)["id"].take();
        assert_eq!(record(&s.get("opencode_pty_list"), "id", id.clone())["title"], "Waiting");
        s.api().send("DELETE", &format!("{path}/{}", id.as_str().unwrap()), None);
    }),
    ("opencode_events_poll", |s| {
        let event = event_after(s, "session.created", || {
            drop(s.call("opencode_session_create", json!({ "title": "Heard" })))
        });
        assert_eq!(event["directory"], s.project.dir());
        assert_contains(&event["data"], "Heard");
    }),
    ("opencode_log", |s| {
        let entry =
            json!({ "service": "scene", "level": "error", "message": "A line for the log" });
        if s.if_available("opencode_log", entry).is_some() {
            let folder = s.host.home().path().join(".local/share/opencode/log");
            let logs = || {
                std::fs::read_dir(&folder)
                    .unwrap()
                    .flatten()
                    .filter_map(|file| std::fs::read_to_string(file.path()).ok())
            };
            eventually("the entry", || logs().any(|log| log.contains("A line for the log")));
        }
    }),
    ("opencode_tui_append_prompt opencode_tui_show_toast opencode_tui_execute_command", |s| {
        tui(
            s,
            "opencode_tui_append_prompt",
            json!({ "text": "Typed" }),
            "tui.prompt.append",
            "Typed",
        );
        tui(s, "opencode_tui_show_toast", json!({ "message": "Hello" }), "tui.toast.show", "Hello");
        tui(
            s,
            "opencode_tui_execute_command",
            json!({ "command": "agent_cycle" }),
            "tui.command.execute",
            "agent.cycle",
        );
    }),
    (
        "opencode_tui_clear_prompt opencode_tui_submit_prompt opencode_tui_open_help opencode_tui_open_models opencode_tui_open_sessions opencode_tui_open_themes",
        |s| {
            tui_command(s, "opencode_tui_clear_prompt", "prompt.clear");
            tui_command(s, "opencode_tui_submit_prompt", "prompt.submit");
            tui_command(s, "opencode_tui_open_help", "help.show");
            tui_command(s, "opencode_tui_open_models", "model.list");
            tui_command(s, "opencode_tui_open_sessions", "session.list");
            tui_command(s, "opencode_tui_open_themes", "theme.switch");
        },
    ),
    ("opencode_config_get opencode_config_update", |s| {
        assert_contains(s.get("opencode_config_get"), "\"apiKey\":\"[masked]\"");
        let updated = s.data("opencode_config_update", json!({ "config": { "username": "Ada" } }));
        assert_eq!(
            (&updated["inEffect"], &s.get("opencode_config_get")["username"]),
            (&json!({ "username": "Ada" }), &json!("Ada"))
        );
        let global = s.call(
            "opencode_config_update",
            json!({ "config": { "default_agent": "build" }, "scope": "global" }),
        );
        assert_contains(
            &global.text,
            s.dialect()
                .pick("\"inEffect\":{\"default_agent\":\"build\"}", "UNSUPPORTED_CAPABILITY"),
        );
    }),
    ("opencode_instance_dispose", |s| {
        let has_server =
            || column(&s.get("opencode_mcp_status"), "name").contains(&"passing".into());
        s.call("opencode_mcp_add", json!({ "name": "passing", "config": { "type": "local", "command": ["true"], "disabled": true } })).ok();
        assert!(has_server());
        s.call("opencode_instance_dispose", json!({})).ok();
        eventually("the added server to go", || !has_server());
    }),
];
