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
    ("opencode_diff opencode_apply", |s| {
        let both = Script::new([
            Step::write("held.txt", "kept\n"),
            Step::write("other.txt", "also\n"),
            Step::say("Done."),
        ]);
        let held = s.call("opencode_delegate", brief(&both, &s.project, json!({ "apply": false })));
        let job = handle(&held.ok());
        let whole = s.text("opencode_diff", job.clone());
        let part = s.text("opencode_diff", with(job.clone(), json!({ "file": "held.txt" })));
        assert!(whole.contains("+kept") && whole.contains("+also"), "{whole}");
        assert!(part.contains("+kept") && !part.contains("+also"), "{part}");
        assert!(!s.project.exists("held.txt"));

        assert_eq!(s.call("opencode_apply", job.clone()).ok()["applied"], true);
        assert_eq!(s.project.read("held.txt"), "kept\n");
        assert!(s.call("opencode_apply", job.clone()).is_error, "it landed twice");
        s.call("opencode_undo", job).ok();
        assert!(!s.project.exists("held.txt") && !s.project.exists("other.txt"));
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
