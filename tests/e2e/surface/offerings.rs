//! Prompts, resources, and the tools that reach other tools.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Case, Scene};
use crate::support::*;

/// Asserts that the prompt holds its arguments and names only tools that exist, and gives its text.
#[track_caller]
fn prompt(s: &Scene, name: &str, arguments: Value) -> String {
    let result = s.request(name, "prompts/get", json!({ "name": name, "arguments": arguments }));
    let text = result["messages"][0]["content"]["text"].as_str().unwrap();
    arguments
        .as_object()
        .unwrap()
        .values()
        .for_each(|given| assert_contains(text, given.as_str().unwrap()));
    let tools = s.mcp.tool_names();
    for word in text
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| word.starts_with("opencode_"))
    {
        assert!(tools.iter().any(|tool| tool == word), "{name} names {word}");
    }
    text.into()
}

#[track_caller]
fn read(s: &Scene, template: &str, session: &str) -> Value {
    let directory = utf8_percent_encode(s.project.dir(), NON_ALPHANUMERIC).to_string();
    let uri = template.replace("{directory}", &directory).replace("{sessionId}", session);
    let result = s.request(template, "resources/read", json!({ "uri": uri }));
    serde_json::from_str::<Value>(result["contents"][0]["text"].as_str().unwrap()).unwrap()["data"]
        .take()
}

pub const CASES: &[Case] = &[
    (
        "opencode-best-practices opencode-project-setup opencode-code-review opencode-session-summary",
        |s| {
            assert_contains(prompt(s, "opencode-best-practices", json!({})), "opencode_wait");
            assert_contains(prompt(s, "opencode-project-setup", json!({})), "opencode_setup");
            assert_contains(
                prompt(s, "opencode-code-review", json!({ "sessionId": "ses_1" })),
                "opencode_review_changes",
            );
            assert_contains(
                prompt(s, "opencode-session-summary", json!({ "sessionId": "ses_1" })),
                "opencode_conversation",
            );
        },
    ),
    ("oc", |s| {
        assert_contains(prompt(s, "oc", json!({ "request": "Add a bell." })), "opencode_delegate");
    }),
    ("opencode-debug opencode-implement", |s| {
        assert_contains(
            prompt(
                s,
                "opencode-debug",
                json!({ "issue": "It prints {context}.", "context": "Since May." }),
            ),
            "known so far",
        );
        assert!(
            !prompt(s, "opencode-implement", json!({ "description": "A bell." }))
                .contains("requirements")
        );
        assert!(s.mcp.try_request("prompts/get", json!({ "name": "opencode-debug" })).is_err());
    }),
    (
        "opencode://health opencode://config opencode://providers opencode://agents opencode://commands opencode://mcp-servers opencode://vcs opencode://file-status",
        |s| {
            s.project.write("fresh.txt", "x");
            assert_eq!(read(s, "opencode://health", "")["healthy"], true);
            assert_eq!(read(s, "opencode://config", "")["share"], "disabled");
            assert_eq!(read(s, "opencode://providers", "")[0]["id"], "scripted");
            assert_eq!(read(s, "opencode://agents", "")[0]["name"], "build");
            assert_eq!(
                record(&read(s, "opencode://commands", ""), "name", "greet")["description"],
                "Says hello."
            );
            assert_eq!(
                record(&read(s, "opencode://mcp-servers", ""), "name", "off")["status"],
                "disabled"
            );
            assert_eq!(read(s, "opencode://vcs", "")["branch"], "main");
            assert_eq!(
                record(&read(s, "opencode://file-status", ""), "file", "fresh.txt")["status"],
                "added"
            );
        },
    ),
    ("opencode://project/current opencode://projects/{directory}/current", |s| {
        assert_eq!(read(s, "opencode://project/current", "")["root"], s.project.dir());
        assert_eq!(read(s, "opencode://projects/{directory}/current", "")["root"], s.project.dir());
    }),
    (
        "opencode://sessions opencode://projects/{directory}/sessions opencode://projects/{directory}/sessions/{sessionId} opencode://projects/{directory}/sessions/{sessionId}/messages",
        |s| {
            let job = s.run([Step::say("Read me.")]);
            let id = job["sessionId"].as_str().unwrap();
            for list in ["opencode://sessions", "opencode://projects/{directory}/sessions"] {
                assert_eq!(record(&read(s, list, ""), "id", id)["directory"], s.project.dir());
            }
            assert_eq!(
                read(s, "opencode://projects/{directory}/sessions/{sessionId}", id)["id"],
                id
            );
            assert_eq!(
                read(s, "opencode://projects/{directory}/sessions/{sessionId}/messages", id)[1]["text"],
                "Read me."
            );
        },
    ),
    ("find_tools call_tool read_more", |s| {
        let name =
            s.call("find_tools", json!({ "query": "read a file" })).ok()["tools"][0]["name"].take();
        s.project.write("ignored/long.txt", "a".repeat(30_000) + "The end.");
        let page = s.text(
            "call_tool",
            json!({ "name": name, "arguments": { "path": "ignored/long.txt" } }),
        );
        assert!(s.text("read_more", rest_of(&page).unwrap()).ends_with("aThe end."));
    }),
];
