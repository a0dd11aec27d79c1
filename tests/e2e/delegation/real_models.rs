//! Workers that behave as real models and their providers do.

use std::time::Duration;

use super::*;

const IDLE_LIMIT: Duration = Duration::from_secs(4);
const LONGER: Duration = Duration::from_secs(6);

fn done_after(steps: impl IntoIterator<Item = Step>) -> Script {
    Script::new(steps.into_iter().chain([Step::write("a.txt", "x"), Step::say("Done.")]))
}

/// Starts a delegation for each script at once, each in a project of its own, and gives the reports.
fn delegate_each(mcp: &Mcp, scripts: &[Script], more: Value) -> Vec<Value> {
    let projects: Vec<Project> = scripts.iter().map(|_| Project::new()).collect();
    let start =
        |(script, project)| mcp.start("opencode_delegate", brief(script, project, more.clone()));
    let calls: Vec<Pending> = scripts.iter().zip(&projects).map(start).collect();
    calls.iter().map(|call| call.wait().json()).collect()
}

on_both_hosts! {
    fn only_a_worker_that_does_nothing_counts_as_idle(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        delegate(&mcp, &Script::saying("Warm."), &project, json!({}));
        let limit = json!({ "idleTimeoutMs": IDLE_LIMIT.as_millis() as u64 });
        let at_work = done_after([
            Step::shell(&format!("sleep {}", LONGER.as_secs())),
            Step::write("a.txt", &"line\n".repeat(50)).slowly(LONGER),
            Step::read("a.txt").after_thinking(&"Let me see. ".repeat(10), LONGER),
            Step::read("a.txt").with_input_tokens(199_000),
        ]);
        at_work.summarize_after(LONGER);

        let worked = delegate(&mcp, &at_work, &project, limit.clone());
        let stalled = delegate(&mcp, &done_after([Step::shell("true"), Step::pause(PATIENCE)]), &project, limit);

        assert_outcome(&worked, "COMPLETED_UNVERIFIED", &["a.txt"]);
        assert_contains(&at_work.last_request().body["messages"], "## Objective");
        assert_contains(&stalled, "IDLE_STALL");
    }

    fn a_passing_limit_is_waited_out(host: &Host) {
        let refusals = [Refused::OpenAiPerMinute, Refused::GroqPerMinute, Refused::GeminiPerMinute, Refused::AnthropicRateLimit, Refused::AnthropicOverloaded];
        let scripts = refusals.map(|refused| done_after([Step::refusal(refused)]));

        for report in delegate_each(&Mcp::attached(host), &scripts, json!({})) {
            assert_outcome(&report, "COMPLETED_UNVERIFIED", &["a.txt"]);
        }
    }

    fn a_spent_quota_is_not_waited_for(host: &Host) {
        let mut refusals = vec![Refused::OpenRouterFreePerDay, Refused::OpenAiInsufficientQuota];
        // Of a retry 1.x tells only the words, and Gemini's do not name the day.
        refusals.extend(host.dialect().pick(None, Some(Refused::GeminiPerDay)));
        let scripts: Vec<Script> = refusals.into_iter().map(|refused| done_after([Step::refusal(refused)])).collect();

        for report in delegate_each(&Mcp::attached(host), &scripts, json!({})) {
            assert_contains(&report, "QUOTA_EXCEEDED");
        }
    }

    fn undoing_a_patch_leaves_the_users_own_edits(host: &Host) {
        let (mcp, project, gate) = (Mcp::attached(host), Project::new(), Gate::new());
        let long = format!("{0}/{0}.txt", "n".repeat(120));
        project.write("old.txt", "old.txt\n");
        project.write("gone.txt", "gone\n");
        let patch = format!("*** Begin Patch\n*** Add File: {long}\n+new\n*** Delete File: gone.txt\n*** Update File: old.txt\n*** Move to: moved.txt\n@@\n-old.txt\n+changed\n*** End Patch");
        let script = Script::new([Step::patch(&patch), Step::gate(&gate), Step::say("Done.")]);

        let call = mcp.start("opencode_delegate", brief(&script, &project, json!({ "modelOverride": "gpt-5-mini", "isolation": "none" })));
        gate.wait_until_reached();
        project.write("mine.txt", "The user's.");
        gate.open();
        let report = call.wait().ok();
        assert_eq!((project.read("moved.txt"), project.read(&long)), ("changed\n".into(), "new\n".into()));
        mcp.call("opencode_undo", handle(&report)).ok();

        assert_eq!(["old.txt", "gone.txt", "mine.txt", "moved.txt", &long].map(|file| project.exists(file)), [true, true, true, false, false]);
    }

    fn a_patch_outside_the_scope_is_refused_and_its_file_named(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let patch = "*** Begin Patch\n*** Add File: src/in.txt\n+x\n*** Add File: out.txt\n+x\n*** End Patch";
        let script = Script::new([Step::patch(patch), Step::say("Refused.")]);

        let report = mcp.call("opencode_delegate", brief(&script, &project, json!({ "modelOverride": "gpt-5-mini", "allowedPaths": ["src"] })));

        assert!(!project.exists("out.txt"));
        assert_contains(report.text, "src/in.txt, out.txt");
    }
}

#[test]
fn with_nobody_there_a_web_search_on_v2_is_passed_over_and_no_consent_is_stored() {
    let (host, project) = (Host::shared(Dialect::V2), Project::new());
    let search = || Step::tool("websearch", json!({ "query": "nothing" }));
    let script = done_after([search(), search()]);

    let output = without_sandbox(host).cwd(project.path()).run(&["delegate", &script.prompt()]);

    assert_eq!((output.code, project.read("a.txt")), (Some(0), "x".into()), "{}", output.stdout);
    // After a stored yes the second call would search, and after a stored no it would not be offered.
    assert_contains(&script.tool_results()[1], "Web search cancelled");
    assert!(script.last_request().offers("websearch"));
}
