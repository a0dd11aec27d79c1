//! Work that did not land can be landed later, or gone on from.

use super::cases::shell;
use crate::support::*;

fn apply(mcp: &Mcp, job: &Value) -> ToolResult {
    mcp.call("opencode_apply", with(handle(job), json!({ "timeoutSeconds": 80 })))
}

fn follow_up(mcp: &Mcp, report: &Value, script: &Script, more: Value) -> Value {
    let arguments = json!({ "sessionId": report["sessionId"], "deltaBrief": script.prompt(), "timeoutSeconds": 80, "maxHealRetries": 0 });
    mcp.call("opencode_continue", with(arguments, more)).ok()
}

on_both_dialects! {
    fn held_work_lands_once_with_undo_on_the_project_as_it_then_is(dialect: Dialect) {
        let (user, project) = (Launch::with_own_host(dialect), Project::new());
        project.write("run.sh", "sum=$((2 - 3))\ntest $sum = 5 && test ! -e veto\n");
        project.commit("Add");
        let (mcp, script) = (user.spawn(), shell("sed -i 's/2 - 3/2 + 3/' run.sh; echo new > new.txt"));
        let terms = json!({ "brief": format!("Fix run.sh. {}", script.prompt()), "verifyCmd": "sh run.sh", "apply": false });
        let held = delegate(&mcp, &script, &project, terms);
        assert_outcome(&held, "VERIFIED_PASS", &["new.txt", "run.sh"]);
        assert_eq!((&held["applied"], project.git(&["status", "--porcelain"])), (&json!(false), String::new()));
        assert_eq!(mcp.call("opencode_undo", handle(&held)).error_code(), "NOT_FOUND");

        project.write("veto", "");
        let vetoed = apply(&mcp, &held).ok();
        assert_eq!((&vetoed["code"], project.exists("new.txt")), (&json!("VERIFY_FAILED"), false), "{vetoed}");
        project.git(&["clean", "-f"]);
        project.write("new.txt", "mine\n");
        for verify in [true, false] {
            let clash = mcp.call("opencode_apply", with(handle(&held), json!({ "verify": verify })));
            assert!(clash.text.contains("CONFLICT") && clash.text.contains("new.txt") && project.read("new.txt") == "mine\n", "{}", clash.text);
        }
        project.git(&["clean", "-f"]);
        project.write("README.md", "Moved on.\n");

        let landed = apply(&mcp, &held).ok();
        assert_outcome(&landed, "VERIFIED_PASS", &["new.txt", "run.sh"]);
        assert_eq!([project.read("new.txt"), project.read("README.md")], ["new\n", "Moved on.\n"]);
        assert_eq!(apply(&mcp, &held).error_code(), "CONFLICT");
        mcp.call("opencode_undo", handle(&landed)).ok();
        assert_eq!(project.git(&["status", "--porcelain"]), " M README.md\n");

        let (terminal, id) = (user.cwd(project.path()), held["jobId"].as_str().unwrap());
        assert_eq!(terminal.run(&["apply", id, "--no-verify"]).code, Some(0));
        assert_eq!((terminal.run(&["apply", id]).code, terminal.run(&["apply"]).code, project.exists("new.txt")), (Some(1), Some(1), true));
        terminal.run(&["undo", id]).ok();
        assert_eq!(project.git(&["status", "--porcelain"]), " M README.md\n");
    }

    fn work_that_is_applied_twice_at_once_lands_once_and_keeps_its_lock_file(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        project.write("uv.lock", "old\n");
        project.commit("Lock");
        let terms = json!({ "allowedPaths": ["src"], "verifyCmd": "sleep 1; echo new > uv.lock", "apply": false });
        let first = delegate(&mcp, &writing("src/a.txt", "a"), &project, terms);
        let held = follow_up(&mcp, &first, &writing("src/b.txt", "b"), json!({}));
        assert_outcome(&held, "VERIFIED_PASS", &["src/a.txt", "src/b.txt", "uv.lock"]);

        let calls = [(); 2].map(|()| mcp.start("opencode_apply", with(handle(&held), json!({ "timeoutSeconds": 80 }))));

        let texts = calls.map(|call| call.wait().text);
        assert_eq!(texts.iter().filter(|text| text.contains("in the project already")).count(), 1, "{texts:?}");
        mcp.call("opencode_undo", handle(&held)).ok();
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }

    fn a_follow_up_goes_on_from_held_work_after_the_copy_served_another_task(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        let terms = json!({ "allowedPaths": ["a.txt"], "verifyCmd": "cat a.txt b.txt c.txt", "maxHealRetries": 0 });
        let first = delegate(&mcp, &writing("a.txt", "a"), &project, terms);
        assert_outcome(&first, "VERIFIED_FAIL_AFTER_RETRIES", &["a.txt"]);
        assert_outcome(&delegate(&mcp, &shell("ls > other.txt"), &project, json!({})), "COMPLETED_UNVERIFIED", &["other.txt"]);
        assert!(!project.read("other.txt").contains("a.txt"));

        let second = follow_up(&mcp, &first, &shell("cat a.txt other.txt > b.txt"), json!({ "allowedPaths": ["b.txt"] }));
        assert_outcome(&second, "VERIFIED_FAIL_AFTER_RETRIES", &["a.txt", "b.txt"]);
        let third = follow_up(&mcp, &first, &shell("cp b.txt c.txt"), json!({ "allowedPaths": ["c.*"] }));

        assert_outcome(&third, "VERIFIED_PASS", &["a.txt", "b.txt", "c.txt"]);
        assert_eq!(project.read("c.txt"), format!("a{}", project.read("other.txt")));
        for earlier in [&first, &second] {
            assert_eq!(apply(&mcp, earlier).error_code(), "NOT_FOUND");
        }
        mcp.call("opencode_undo", handle(&third)).ok();
        assert_eq!(project.git(&["status", "--porcelain"]), "?? other.txt\n");
    }

    fn a_changed_check_stays_one_in_a_follow_up_until_the_scope_names_it(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        project.write("check.sh", "false\n");
        let first = delegate(&mcp, &writing("check.sh", "true\n"), &project, json!({ "verifyCmd": "sh check.sh" }));
        let second = follow_up(&mcp, &first, &writing("a.txt", "a"), json!({}));
        assert_outcome(&second, "CHECK_CHANGED", &["a.txt", "check.sh"]);

        let third = follow_up(&mcp, &second, &Script::saying("Kept."), json!({ "allowedPaths": ["check.sh"] }));

        assert_outcome(&third, "VERIFIED_PASS", &["a.txt", "check.sh"]);
        assert_eq!(project.read("check.sh"), "true\n");
    }

    fn a_race_keeps_every_candidate_for_the_caller_to_choose(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        let models = ["tiny-free", "spare"];
        let script = Script::new([Step::by_model(models.map(|model| (model, vec![Step::write(format!("{model}.txt"), model), Step::say("Done.")])))]);

        let race = delegate(&mcp, &script, &project, json!({ "models": models, "apply": false, "verifyCmd": "true" }));

        assert_eq!((column(&race["race"], "status"), project.git(&["status", "--porcelain"])), (vec!["VERIFIED_PASS".into(); 2], String::new()));
        let chosen = record(&race["race"], "won", false);
        let name = format!("{}.txt", chosen["model"].as_str().unwrap().rsplit('/').next().unwrap());
        assert_contains(mcp.call("opencode_diff", handle(&chosen)).ok_text(), &name);
        assert_outcome(&apply(&mcp, &chosen).ok(), "VERIFIED_PASS", &[&name]);
        assert_eq!(project.git(&["status", "--porcelain"]), format!("?? {name}\n"));
        mcp.call("opencode_undo", handle(&chosen)).ok();
        assert_eq!(project.git(&["status", "--porcelain"]), "");
    }
}

on_both_hosts! {
    fn the_command_line_tells_the_verdict_and_lands_work_that_outlasts_other_jobs(host: &Host) {
        let project = Project::new();
        project.write("check.sh", "false\n");
        let user = Launch::attached(host).env("OCMCP_SANDBOX", "off").env("OPENCODE_MCP_TTL_MS", "1000").cwd(project.path());
        let cheat = user.run(&["delegate", &writing("check.sh", "true\n").prompt(), "--verify", "sh check.sh", "--worktree"]);
        let idle = user.run(&["delegate", "Do nothing.", "--verify", "true"]);
        assert_eq!([cheat.code, idle.code], [Some(9), Some(8)], "{} {}", cheat.stdout, idle.stdout);
        let idle = idle.json();
        eventually("a job without held work expires", || user.run(&["jobs", idle["jobId"].as_str().unwrap()]).code == Some(1));

        let applied = user.run(&["apply"]);

        assert_eq!((applied.code, project.read("check.sh")), (Some(0), "true\n".into()), "{}", applied.stdout);
        assert_outcome(&applied.json(), "COMPLETED_UNVERIFIED", &["check.sh"]);
        user.run(&["undo"]).ok();
        assert_eq!(project.read("check.sh"), "false\n");
    }

    fn landing_a_follow_up_leaves_no_earlier_attempt_to_land(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let first = delegate(&mcp, &writing("a.txt", "a"), &project, json!({ "apply": false }));
        let second = go_on(&mcp, &first, &writing("b.txt", "b"));
        assert_outcome(&second, "COMPLETED_UNVERIFIED", &["a.txt", "b.txt"]);

        apply(&mcp, &second).ok();

        assert_eq!((apply(&mcp, &first).error_code(), project.read("b.txt")), ("NOT_FOUND", "b".into()));
    }
}
