//! Memory, and its part in a delegation.

use super::*;

pub const CASES: &[Case] = &[
    ("learn_context search_memory refine_prompt forget_context", |s| {
        let id = s
            .call("learn_context", json!({ "information": "Round invoice totals to cents." }))
            .ok()["id"]
            .take();
        assert_contains(s.text("search_memory", json!({ "query": "invoice" })), "to cents");
        assert_contains(
            s.text("refine_prompt", json!({ "prompt": "Round the invoice totals" })),
            "<semantic_memory>",
        );
        for uses_memory in [true, false] {
            let script = Script::saying("Done.");
            let brief = json!({ "brief": format!("Round the invoice totals.\n\n{}", script.prompt()), "useMemory": uses_memory });
            let report = s.call("opencode_delegate", brief).ok();
            assert_eq!(
                (report["notesUsed"][0] == id, script.last_request().prompt().contains("to cents")),
                (uses_memory, uses_memory)
            );
        }
        s.call("forget_context", json!({ "id": id })).ok();
        assert!(!s.text("search_memory", json!({ "query": "invoice" })).contains("to cents"));
    }),
    ("index_codebase", |s| {
        s.call("index_codebase", json!({})).ok();
        assert_contains(s.text("search_memory", json!({ "query": "Project" })), "README.md");
    }),
    ("configure_context7", |s| {
        assert_eq!(
            s.call("configure_context7", json!({ "enable": false, "threshold": 0.5 })).ok()["threshold"],
            0.5
        )
    }),
];
