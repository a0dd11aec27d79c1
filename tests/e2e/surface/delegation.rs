//! Delegation and named workers.

use super::Case;
use crate::support::*;

pub const CASES: &[Case] = &[
    ("opencode_delegate opencode_continue opencode_undo", |s| {
        let first = s
            .call("opencode_delegate", json!({ "brief": writing("briefed.txt", "x").prompt() }))
            .ok();
        assert_eq!(first["touchedFiles"], json!(["briefed.txt"]));
        let more = json!({ "sessionId": first["sessionId"], "deltaBrief": writing("more.txt", "x").prompt() });
        let second = s.call("opencode_continue", more).ok();
        assert!(s.project.exists("more.txt"));
        s.call("opencode_undo", handle(&second)).ok();
        assert!(s.project.exists("briefed.txt") && !s.project.exists("more.txt"));
    }),
    ("delegate list_sessions forget_session", |s| {
        let task = json!({ "task": Script::saying("Read.").prompt(), "dir": s.project.dir(), "session": "docs" });
        assert_eq!(s.call("delegate", task).ok()["text"], "Read.");
        assert_eq!(s.call("list_sessions", json!({})).ok()["sessions"][0]["name"], "docs");
        assert_eq!(s.call("forget_session", json!({ "name": "docs" })).ok()["removed"], true);
    }),
    ("opencode_models models ping", |s| {
        assert_eq!(
            s.call("opencode_models", json!({ "action": "refresh" })).ok()["totalModelsCount"],
            5
        );
        assert_contains(&s.call("models", json!({})).ok()["models"], "scripted/tiny-free");
        assert_eq!(s.call("ping", json!({})).ok()["ok"], true);
    }),
];
