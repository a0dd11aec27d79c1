//! Choosing models, and moving on when one gives out.

use super::*;

const FILE: &str = ".agents/opencode-models.json";

fn spent() -> Vec<Step> {
    vec![Step::status(429).retry_after(3600).forever()]
}

on_both_hosts! {
    fn a_spent_quota_moves_to_the_listed_fallbacks_and_to_no_other_model(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let file = json!({ "defaultModel": "tiny", "fallbacks": ["scripted/gone", "spar", "scripted/other-free"], "aliases": { "tiny": "scripted/tiny-free" } });
        project.write(FILE, file.to_string());
        let saved = Script::new([Step::by_model([("tiny-free", spent()), ("other-free", vec![Step::write("a.txt", "x"), Step::say("Done.")])])]);
        let lost = Script::new([Step::status(429).body(json!({ "error": { "message": "You exceeded your quota", "code": "insufficient_quota" } })).forever()]);

        let moved = delegate(&mcp, &saved, &project, json!({}));
        let exhausted = delegate(&mcp, &lost, &project, json!({}));
        let pinned = delegate(&mcp, &saved, &project, json!({ "modelOverride": "TINY" }));

        assert_outcome(&moved, "COMPLETED_UNVERIFIED", &["a.txt"]);
        assert_eq!(moved["fallbackAttempts"], json!([{ "model": "scripted/tiny-free", "attempts": 1, "reason": "QUOTA_EXCEEDED" }]));
        assert_eq!((&exhausted["status"], &exhausted["availableRecommendedModels"]), (&json!("QUOTA_EXCEEDED"), &json!(["scripted/model", "scripted/spare", "scripted/gpt-5-mini"])));
        assert_eq!(lost.requests().iter().map(|request| request.model.as_str()).collect::<Vec<_>>(), ["tiny-free", "other-free"]);
        assert_eq!((&pinned["status"], &pinned["exhaustedModel"]), (&json!("QUOTA_EXCEEDED"), &json!("scripted/tiny-free")));
    }

    fn a_failing_provider_gets_its_tries_and_no_more(host: &Host) {
        let (mcp, project, script) = (Mcp::attached(host), Project::new(), Script::new([Step::status(500).forever()]));

        let report = delegate(&mcp, &script, &project, json!({ "retriesPerModel": 2 }));

        assert_eq!((&report["status"], &report["fallbackAttempts"][0]["reason"], script.requests().len()), (&json!("EXECUTION_ERROR"), &json!("MODEL_ERROR"), 2));
        let outage = delegate(&mcp, &Script::new([Step::status(503).retry_after(3600).forever()]), &project, json!({}));
        assert_eq!(outage["code"], "PROVIDER_ERROR");
    }

    fn a_vanished_model_is_reported_with_live_alternatives(host: &Host) {
        let (mcp, project, script) = (Mcp::attached(host), Project::new(), Script::saying("No."));
        project.write(FILE, json!({ "lanes": { "default": "scripted/spar" } }).to_string());

        let report = delegate(&mcp, &script, &project, json!({}));

        assert_eq!((&report["status"], &report["requestedModel"], script.requests().len()), (&json!("MODEL_UNAVAILABLE"), &json!("scripted/spar"), 0));
        assert_contains(&report["availableRecommendedModels"][0], "-free");
    }

    fn the_models_file_is_edited_with_all_else_kept(host: &Host) {
        let project = Project::new();
        let launch = Launch::attached(host).cwd(project.path());
        launch.run(&["models", "set_mode", "smart_suggest"]).ok();
        assert_eq!(launch.run(&["models"]).json()["triggerMode"], "smart_suggest");
        let file = |model: &str| format!("\u{feff}{{\r\n\t// Ours.\r\n\t\"mine\": 1,\r\n\t\"defaultModel\": \"{model}\"\r\n}}\r\n");
        project.write(FILE, file("scripted/model"));

        let set = launch.run(&["models", r#"{"action": "set_default", "model": "spa"}"#]);
        let unknown = launch.run(&["models", "set_default", "nothing"]);

        assert_eq!((&set.json()["newModel"], unknown.code, project.read(FILE)), (&json!("scripted/spare"), Some(6), file("scripted/spare")));
        assert_eq!(launch.run(&["models", "refresh"]).json()["totalModelsCount"], 5);
        project.write(FILE, "{ \"broken\": ");
        assert_eq!((launch.run(&["models", "set_default", "spare"]).code, project.read(FILE)), (Some(1), "{ \"broken\": ".into()));
    }
}
