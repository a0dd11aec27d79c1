//! Worktrees and races.

use super::*;

fn isolated(more: Value) -> Value {
    with(json!({ "isolation": "worktree" }), more)
}

on_both_hosts! {
    fn tasks_run_side_by_side_from_the_uncommitted_state(host: &Host) {
        let (mcp, project, gate) = (unconfined(host), Project::new(), Gate::new());
        project.write("draft.txt", "draft");
        let calls = ["a.txt", "b.txt"].map(|file| {
            let script = Script::new([Step::shell(&format!("cp draft.txt {file}")), Step::gate(&gate), Step::say("Done.")]);
            mcp.start("opencode_delegate", brief(&script, &project, isolated(json!({ "verifyCmd": format!("test -f {file}") }))))
        });
        gate.wait_for_arrivals(2);
        assert!(!project.exists("a.txt"));

        gate.open();

        let [first, second] = calls.map(|call| call.wait().ok());
        assert_outcome(&first, "VERIFIED_PASS", &["a.txt"]);
        assert_eq!((project.read("a.txt"), project.read("b.txt")), ("draft".into(), "draft".into()));
        mcp.call("opencode_undo", handle(&second)).ok();
        assert!(!project.exists("b.txt"));

        let follow_up = writing("c.txt", "c");
        assert_eq!(go_on(&mcp, &first, &follow_up)["applied"], true);
        assert_contains(follow_up.last_request().prompt(), "The changes of the earlier task are in the files");
    }

    fn what_fails_leaves_its_scope_or_conflicts_is_kept_as_a_patch(host: &Host) {
        let (mcp, project, gate) = (unconfined(host), Project::new(), Gate::new());
        let sneaking = Script::new([Step::shell("echo x > a.txt"), Step::write(project.path().join("a.txt"), "x"), Step::shell("true"), Step::say("Done.")]);

        let failed = delegate(&mcp, &writing("a.txt", "x"), &project, isolated(json!({ "verifyCmd": "false", "maxHealRetries": 0 })));
        let breached = delegate(&mcp, &sneaking, &project, isolated(json!({ "allowedPaths": ["src"] })));
        let colliding = Script::new([Step::write("README.md", "Theirs"), Step::write("a.txt", "x"), Step::gate(&gate), Step::say("Done.")]);
        let call = mcp.start("opencode_delegate", brief(&colliding, &project, isolated(json!({}))));
        gate.wait_until_reached();
        project.write("README.md", "Mine");
        gate.open();

        for (report, code) in [(failed, "VERIFY_FAILED"), (breached, "SCOPE_BREACHED"), (call.wait().ok(), "CONFLICT")] {
            assert_eq!((&report["code"], &report["applied"]), (&json!(code), &json!(false)), "{report:#}");
            assert_contains(std::fs::read_to_string(report["patch"].as_str().unwrap()).unwrap(), "+++ b/a.txt");
        }
        assert_eq!((project.read("README.md"), project.exists("a.txt")), ("Mine".into(), false));
    }

    fn the_first_verified_model_wins_and_the_rest_are_stopped(host: &Host) {
        let (mcp, project, gate, never) = (unconfined(host), Project::new(), Gate::new(), Gate::new());
        let script = Script::new([Step::by_model([
            ("tiny-free", vec![Step::write("a.txt", "wrong"), Step::say("Quick.")]),
            ("spare", vec![Step::gate(&gate), Step::write("a.txt", "right"), Step::say("Right.")]),
            ("model", vec![Step::write("a.txt", "slow"), Step::gate(&never)]),
        ])]);
        let race = json!({ "models": ["tiny-free", "spare", "scripted/model"], "verifyCmd": "grep right a.txt", "maxHealRetries": 0 });
        let call = mcp.start("opencode_delegate", brief(&script, &project, race));
        never.wait_until_reached();
        eventually("one has lost", || mcp.call("opencode_job_list", json!({})).text.contains("VERIFY_FAILED"));

        gate.open();

        let report = call.wait().ok();
        assert_outcome(&report, "VERIFIED_PASS", &["a.txt"]);
        let race: Vec<_> = report["race"].as_array().unwrap().iter().map(|racer| (racer["status"].as_str().unwrap(), racer["cost"].as_f64().unwrap() > 0.0)).collect();
        assert_eq!(race, [("VERIFIED_FAIL_AFTER_RETRIES", false), ("VERIFIED_PASS", true), ("CANCELLED", true)]);
        assert_eq!((&report["modelUsed"], project.read("a.txt")), (&json!("scripted/spare"), "right".into()));
        let jobs = mcp.call("opencode_job_list", json!({})).ok();
        for racer in column(&report["race"], "jobId") {
            assert_eq!(record(&jobs["jobs"], "jobId", racer)["parentId"], report["jobId"]);
        }
    }

    fn after_a_crash_the_worker_is_stopped_and_its_work_is_held(host: &Host) {
        let (launch, project, gate) = (without_sandbox(host), Project::new(), Gate::new());
        let crashing = launch.spawn();
        let job = delegate(&crashing, &Script::new([Step::write("half.txt", "x"), Step::gate(&gate)]), &project, isolated(json!({ "timeoutSeconds": 0 })));
        gate.wait_until_reached();
        crashing.kill();
        let mcp = launch.spawn();

        let lost = wait(&mcp, &job).ok();

        assert_outcome(&lost, "EXECUTION_ERROR", &["half.txt"]);
        assert_eq!((&lost["code"], project.exists("half.txt")), (&json!("HOST_LOST"), false));
        assert_outcome(&go_on(&mcp, &lost, &writing("a.txt", "x")), "COMPLETED_UNVERIFIED", &["a.txt", "half.txt"]);
    }
}
