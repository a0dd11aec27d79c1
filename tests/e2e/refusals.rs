//! What a turn makes of a provider's refusal, and of a refused tool call.

use crate::support::*;

/// A plugin for both hosts that refuses every write, in the words of ours.
const REFUSING_PLUGIN: &str = r#"
/** @param {{ tool: string }} call */
const refuse = async ({ tool }) => { if (tool === "write") throw new Error("ocmcp refused: Not here."); };
export default {
  id: "refusing",
  server: async () => ({ "tool.execute.before": refuse }),
  setup: async ({ tool }) => void (await tool.hook("execute.before", refuse)),
};"#;

on_both_hosts! {
    fn a_providers_refusal_has_the_code_of_its_cause(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let cases = [
            (Refused::InsufficientPermissions401, "PROVIDER_AUTH"),
            (Refused::InsufficientPermissions403, "PROVIDER_AUTH"),
            (Refused::AnthropicLowCredit, "QUOTA_EXCEEDED"),
            (Refused::OpenRouterCredits, "QUOTA_EXCEEDED"),
            (Refused::DeepSeekBalance, "QUOTA_EXCEEDED"),
        ];
        for (refused, code) in cases {
            let result = run(&mcp, &Script::new([Step::refusal(refused).forever()]), &project);

            assert_eq!(result.error_code(), code, "{refused:?}: {}", result.text);
        }
    }

    fn a_failed_turn_keeps_the_detail_that_tells_geminis_limits_apart(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let script = Script::new([Step::refusal(Refused::GeminiPerDay).retry_after(0).forever()]);

        let job = fire(&mcp, &script, &project);
        eventually("the host gives up", || look(&mcp, &job)["status"] == "failed");

        let job = look(&mcp, &job);
        assert_eq!(job["error"]["code"], "QUOTA_EXCEEDED");
        assert_contains(mcp.call("opencode_message_list", json!({ "sessionId": job["sessionId"] })).text, "RequestsPerDay");
    }

    fn a_refused_call_fails_the_turn_unless_the_model_gets_past_it(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let rules = json!({ "read": { "*locked*": "deny" }, "edit": { "*locked*": "deny" } });
        project.write("opencode.json", json!({ "permission": rules }).to_string());
        let files = ["a", "b", "locked", "c", "d"];
        for file in files {
            project.write(file, "text");
        }
        let edit = || Step::edit("locked", "text", "other");
        let cases = [
            (vec![Step::together(files.map(Step::read))], "completed"),
            (vec![edit(), Step::write("e", "other")], "completed"),
            (vec![edit(), Step::shell("true"), Step::todo()], "completed"),
            (vec![edit(), Step::todo()], "TOOL_REFUSED"),
            (vec![edit(), Step::read("a")], "TOOL_REFUSED"),
            (vec![Step::read("locked"), Step::todo()], "TOOL_REFUSED"),
        ];
        for (steps, expected) in cases {
            let job = run(&mcp, &Script::new(steps.into_iter().chain([Step::say("Done.")])), &project).json();

            let outcome = job["error"]["code"].as_str().or(job["status"].as_str());
            let failed = job["result"]["failedCalls"].as_array().map(Vec::len);
            assert_eq!((outcome, failed, &job["text"]), (Some(expected), Some(1), &json!("Done.")), "{job}");
        }
    }

    fn a_refusal_by_our_plugin_counts_as_one(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        project.write("plugin/index.js", REFUSING_PLUGIN);
        project.write("opencode.json", json!({ "plugin": [format!("file://{}/plugin", project.dir())] }).to_string());

        let result = run(&mcp, &writing("a.txt", "x"), &project);

        assert_eq!((result.error_code(), &result.json()["text"]), ("TOOL_REFUSED", &json!("Done.")), "{}", result.text);
    }

    fn a_question_rejected_with_a_message_lets_the_turn_go_on(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        for (next, status) in [(Step::write("a.txt", "x"), "completed"), (Step::todo(), "failed")] {
            let script = Script::new([Step::question("Colour?", &["Red"]), next, Step::say("Done.")]);
            let job = run(&mcp, &script, &project).ok();

            answer(&mcp, &job, json!({ "reject": true, "message": "Choose yourself." })).ok();

            let job = wait(&mcp, &job).json();
            assert_eq!((&job["status"], &job["text"]), (&json!(status), &json!("Done.")), "{job}");
            assert_contains(&script.tool_results()[0], "Choose yourself.");
        }
    }
}
