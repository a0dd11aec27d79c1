//! What a worker changed in place and without a sandbox: found exactly, checked, kept in scope, and undone.

use super::*;

on_both_hosts! {
    fn the_report_has_exactly_the_workers_changes_and_undo_restores_them(host: &Host) {
        let mcp = unconfined(host);
        for project in [Project::new(), Project::without_git()] {
            for (path, content) in [("mine.txt", "mine"), ("notes/edited.txt", "old"), ("gone.txt", "gone"), ("moved.txt", "moved\n")] {
                project.write(path, content);
            }
            let git_state = || project.exists(".git").then(|| (std::fs::read(project.path().join(".git/index")).unwrap(), project.git(&["for-each-ref"])));
            let before = git_state();
            let script = Script::new([
                Step::edit("notes/edited.txt", "old", "new"),
                Step::shell("rm gone.txt; mv moved.txt there.txt; echo x > '$(touch pwned)'"),
                Step::say("Done."),
            ]);

            let report = delegate(&mcp, &script, &project, json!({ "verifyCmd": "grep new notes/edited.txt > by-check.txt" }));

            assert_outcome(&report, "VERIFIED_PASS", &["$(touch pwned)", "gone.txt", "moved.txt", "notes/edited.txt", "there.txt"]);
            assert_eq!((git_state(), project.exists("pwned")), (before, false));
            assert_contains(&mcp.call("opencode_check", with(handle(&report), json!({ "detailed": true }))).ok()["diff"], "+new");

            project.write("notes/edited.txt", "newer");
            assert_eq!(mcp.call("opencode_undo", handle(&report)).error_code(), "CONFLICT");
            assert!(!project.exists("gone.txt"));
            project.write("notes/edited.txt", "new");
            mcp.call("opencode_undo", handle(&report)).ok();
            assert_eq!(["mine.txt", "notes/edited.txt", "gone.txt", "moved.txt"].map(|path| project.read(path)), ["mine", "old", "gone", "moved\n"]);
            assert!(!project.exists("there.txt"));
        }
    }

    fn what_the_check_does_to_other_files_is_reported_and_undone(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let (readme, script) = (project.read("README.md"), writing("src/check.sh", "echo x > README.md; touch report.xml"));

        let report = delegate(&mcp, &script, &project, json!({ "allowedPaths": ["src"], "verifyCmd": "sh src/check.sh" }));
        mcp.call("opencode_undo", handle(&report)).ok();

        assert_eq!((&report["changedByCheck"], project.read("README.md")), (&json!(["README.md", "report.xml"]), readme));
    }

    fn an_ignored_file_that_the_check_overwrote_can_be_restored(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        project.write(".gitignore", "dev.db");
        project.write("dev.db", "my data");

        let report = delegate(&mcp, &writing("a.txt", "x"), &project, json!({ "isolation": "none", "verifyCmd": "echo > dev.db" }));

        assert_eq!(project.read("dev.db"), "\n");
        mcp.call("opencode_undo", json!({ "jobId": format!("{}-meanwhile", report["jobId"].as_str().unwrap()) })).ok();
        assert_eq!((project.read("dev.db"), project.exists("a.txt")), ("my data".into(), true));
    }

    fn what_the_user_writes_meanwhile_is_never_lost_to_an_undo(host: &Host) {
        let mcp = unconfined(host);
        for uses_shell in [false, true] {
            let (project, gate) = (Project::new(), Gate::new());
            let work = if uses_shell { Step::shell("echo x > a.txt") } else { Step::write("a.txt", "x") };
            let script = Script::new([Step::read("README.md"), Step::gate(&gate), work, Step::say("Done.")]);
            let call = mcp.start("opencode_delegate", brief(&script, &project, json!({ "allowedPaths": ["a.txt"], "verifyCmd": "true" })));
            gate.wait_until_reached();
            project.write("README.md", "my edit");
            project.write("drafts/mine.txt", "my draft");
            gate.open();

            let report = call.wait().ok();
            let undone = mcp.call("opencode_undo", handle(&report)).ok();

            let mine = json!(["README.md", "drafts/mine.txt"]);
            let folder = if uses_shell {
                assert_eq!(report["unexpectedFiles"], mine);
                std::path::Path::new(undone["copiesIn"].as_str().unwrap())
            } else {
                assert_outcome(&report, "VERIFIED_PASS", &["a.txt"]);
                assert_eq!(report["changedMeanwhile"], mine);
                project.path()
            };
            assert_eq!(["README.md", "drafts/mine.txt"].map(|path| std::fs::read_to_string(folder.join(path)).unwrap()), ["my edit", "my draft"]);
            if !uses_shell {
                let theirs = format!("{}-meanwhile", report["jobId"].as_str().unwrap());
                assert_eq!(mcp.call("opencode_undo", json!({ "jobId": theirs })).ok()["restored"], json!(["README.md"]));
            }
            assert_eq!((project.exists("a.txt"), &look(&mcp, &report)["undone"]), (false, &json!(true)));
        }
    }

    fn a_write_by_a_path_that_the_host_reads_its_own_way_is_still_the_workers(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let by_home = format!("~/../{}", host.dialect().pick("a.txt".into(), "../".repeat(9) + project.dir() + "/a.txt"));

        for path in [&by_home, "b\\c.txt"] {
            let report = delegate(&mcp, &writing(path, "x"), &project, json!({}));

            assert_eq!((&report["changedMeanwhile"], &report["canUndo"]), (&Value::Null, &json!(true)), "{report:#}");
        }
    }

    fn what_a_subagent_wrote_before_it_was_refused_can_be_undone(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let child = Script::new([Step::write("a.txt", "x"), Step::write(project.outside("no.txt"), "x"), Step::say("Done.")]);
        let job = delegate(&mcp, &Script::new([Step::subagent("general", &child), Step::say("Done.")]), &project, json!({}));

        answer(&mcp, &job, json!({ "reply": "reject" })).ok();

        assert_eq!(wait(&mcp, &job).json()["touchedFiles"], json!(["a.txt"]));
    }

    fn a_mistake_of_the_caller_is_named(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        project.write(".gitignore", "cache/");

        let typo = delegate(&mcp, &writing("src/a.txt", "x"), &project, json!({ "allowedPaths": ["scr"], "verifyCmd": "test -f src/a.txt", "maxHealRetries": 0 }));
        let idle = delegate(&mcp, &Script::saying("Done."), &project, json!({ "verifyCmd": "mkdir cache; touch cache/a" }));
        let plain = mcp.call("opencode_undo", handle(&run(&mcp, &Script::saying("Hi."), &project).ok()));

        assert_contains(&typo["message"], "could not edit src/a.txt");
        assert_outcome(&idle, "NO_CHANGES", &[]);
        assert_contains(plain.text, "no delegation");
    }

    fn in_a_folder_of_a_repository_the_rest_of_it_is_outside(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        project.write("app/keep.txt", "");
        let app = json!({ "directory": project.path().join("app") });
        let script = Script::new([Step::write(project.path().join("up.txt"), "x"), Step::write("in.txt", "x"), Step::say("Done.")]);

        assert_outcome(&delegate(&mcp, &script, &project, app.clone()), "COMPLETED_UNVERIFIED", &["in.txt"]);
        let job = mcp.call("opencode_run", with(task(&script, &project), app)).ok();
        answer(&mcp, &job, json!({ "reply": "reject", "message": "Stay inside." })).ok();
        assert_completed(&wait(&mcp, &job), "Done.");
        for (agent, file) in [("plan", "planned.txt"), ("build", "built.txt")] {
            let result = mcp.call("opencode_reply", json!({ "sessionId": job["sessionId"], "agent": agent, "prompt": writing(file, "x").prompt() }));
            assert_eq!((project.exists(&format!("app/{file}")), result.is_error), (agent == "build", agent == "plan"), "{}", result.text);
        }
        assert!(!project.exists("up.txt"));
    }

    fn a_scope_never_lets_another_agent_do_more_than_its_own_rules_allow(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let script = Script::saying("Done.");

        let report = delegate(&mcp, &script, &project, json!({ "allowedPaths": ["src"] }));
        let planning = json!({ "sessionId": report["sessionId"], "agent": "plan", "prompt": writing("src/a.txt", "x").prompt() });

        assert_eq!(mcp.call("opencode_reply", planning).error_code(), "CONFLICT");
        assert!(!script.last_request().offers(host.dialect().pick("task", "subagent")) && !project.exists("src/a.txt"));
    }

    fn the_worker_of_a_dead_process_is_stopped_before_the_next_but_a_newer_turn_is_not(host: &Host) {
        let (launch, projects, gate) = (without_sandbox(host), [Project::new(), Project::new()], Gate::new());
        let (crashing, early, theirs) = (launch.spawn(), Gate::new(), Gate::new());
        let orphan = Script::new([Step::gate(&gate), Step::write("orphan.txt", "x")]);
        delegate(&crashing, &orphan, &projects[0], json!({ "timeoutSeconds": 0 }));
        let ended = delegate(&crashing, &Script::new([Step::gate(&early), Step::say("Done.")]), &projects[1], json!({ "timeoutSeconds": 0 }));
        [&gate, &early].iter().for_each(|gate| gate.wait_until_reached());
        crashing.kill();
        early.open();
        let (api, newer) = (host.api(projects[1].path()), Script::new([Step::gate(&theirs), Step::say("Theirs.")]));

        std::thread::scope(|scope| {
            let answer = scope.spawn(|| api.prompt(ended["sessionId"].as_str().unwrap(), &newer.prompt()));
            theirs.wait_until_reached();
            let mcp = launch.spawn();
            let later = Gate::new();
            let call = mcp.start("opencode_delegate", brief(&Script::new([Step::gate(&later), Step::write("a.txt", "x"), Step::say("Done.")]), &projects[0], json!({})));
            later.wait_until_reached();
            [&gate, &theirs, &later].iter().for_each(|gate| gate.open());

            assert_outcome(&call.wait().ok(), "COMPLETED_UNVERIFIED", &["a.txt"]);
            assert_eq!((answer.join().unwrap().as_str(), orphan.requests().len()), ("Theirs.", 1));
        });
    }

    fn a_commit_by_the_worker_is_reported(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let script = Script::new([Step::shell("echo x > a.txt; git add .; git -c user.name=w -c user.email=w@example.com commit -m w"), Step::say("Done.")]);

        let report = delegate(&mcp, &script, &project, json!({}));

        assert_outcome(&report, "COMPLETED_UNVERIFIED", &["a.txt"]);
        assert_eq!(report["unauthorizedCommitDetected"], true);
    }

    fn a_failing_check_goes_back_to_the_same_session_a_limited_number_of_times(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let check = json!({ "verifyCmd": "date > log; grep -q right a.txt || { echo \"found $(cat a.txt)\"; exit 3; }" });
        let learner = Script::new([Step::write("a.txt", "wrong"), Step::say("Done."), Step::write("a.txt", "right"), Step::say("Mended.")]);

        let healed = delegate(&mcp, &learner, &project, check.clone());
        let stubborn = delegate(&mcp, &writing("a.txt", "worse"), &project, with(check, json!({ "maxHealRetries": 1 })));

        assert_outcome(&healed, "VERIFIED_PASS", &["a.txt"]);
        assert_eq!((&healed["healAttemptsUsed"], &healed["workerSummary"]), (&json!(1), &json!("Mended.")));
        assert_contains(learner.last_request().prompt(), "found wrong");
        assert_outcome(&stubborn, "VERIFIED_FAIL_AFTER_RETRIES", &["a.txt"]);
        assert_eq!(stubborn["verifyResult"], json!({ "passed": false, "exitCode": 3, "output": "found worse\n" }));
    }

    fn a_check_does_not_outlive_us(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        delegate(&mcp, &Script::saying("Done."), &project, json!({ "verifyCmd": "setsid sleep 300 & sleep 301", "timeoutSeconds": 0 }));
        eventually("the check runs", || descendants(mcp.pid()).iter().any(|(_, command)| command == "sleep 301"));
        let family = descendants(mcp.pid());

        mcp.kill();

        eventually("every process has ended", || family.iter().all(|(id, _)| !is_running(*id)));
    }

    fn a_check_is_limited_in_time_and_output(host: &Host) {
        let (mcp, project) = (without_sandbox(host).env("OCMCP_VERIFY_TIMEOUT", "3").spawn(), Project::new());

        let report = delegate(&mcp, &Script::saying("Done."), &project, json!({ "verifyCmd": "cat; echo \"first[$OPENCODE_SERVER_PASSWORD]\" >&2; yes", "maxHealRetries": 0 }));

        assert_eq!((&report["status"], &report["verifyResult"]["exitCode"]), (&json!("TIMED_OUT"), &Value::Null));
        let output = report["verifyResult"]["output"].as_str().unwrap();
        assert!(output.starts_with("first[]\n") && output.contains("left out") && output.len() < 4500, "{output}");
        assert_eq!(descendants(mcp.pid()), []);
    }

    fn edits_outside_the_scope_are_stopped_and_shell_writes_are_caught(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        project.write("app/src/keep.txt", "");
        let scope = json!({ "allowedPaths": ["./src/", "one.txt"], "verifyCmd": "true", "directory": project.path().join("app") });
        let by_tool = Script::new([Step::write("src2/no.txt", "x"), Step::write("src/deep/yes.txt", "x"), Step::write("one.txt", "x"), Step::say("Done.")]);

        let first = delegate(&mcp, &by_tool, &project, scope);
        let second = go_on(&mcp, &first, &Script::new([Step::write("no.txt", "x"), Step::shell("echo x > sneaked.txt"), Step::say("Done.")]));

        assert_outcome(&first, "VERIFIED_PASS", &["one.txt", "src/deep/yes.txt"]);
        assert_eq!(first["refusedCalls"][0]["name"], "write");
        assert_outcome(&second, "EXECUTION_ERROR", &["sneaked.txt"]);
        assert_eq!((&second["unexpectedFiles"], &second["verifyResult"]), (&json!(["sneaked.txt"]), &Value::Null));
    }

    fn writing_is_refused_in_system_folders_and_outside_the_allowed_ones(host: &Host) {
        let (allowed, other, script) = (Project::new(), Project::new(), Script::saying("No."));
        let (open, limited) = (unconfined(host), without_sandbox(host).env("OPENCODE_MCP_ALLOWED_DIRS", allowed.dir()).spawn());
        std::os::unix::fs::symlink("/etc", allowed.path().join("link")).unwrap();
        allowed.write(".env", "KEY=1");
        let refusal = |mcp: &Mcp, more| mcp.call("opencode_delegate", brief(&script, &allowed, more)).error_code().to_owned();

        for folder in [std::path::Path::new("/"), open.home().path(), &allowed.path().join("link")] {
            assert_eq!(refusal(&open, json!({ "directory": folder })), "GUARD_REFUSED");
        }
        assert_eq!(refusal(&limited, json!({ "directory": other.dir() })), "GUARD_REFUSED");
        for file in [other.path().join("README.md"), "link/passwd".into(), ".env".into()] {
            assert_eq!(refusal(&limited, json!({ "contextFiles": [file] })), "GUARD_REFUSED");
        }
        assert_eq!(refusal(&open, json!({ "allowedPaths": ["../up"] })), "INVALID_ARGUMENT");
        assert!(script.requests().is_empty());

        allowed.write("my notes.txt", "The word is quince.");
        delegate(&limited, &script, &allowed, json!({ "contextFiles": ["my notes.txt"] }));
        assert_contains(&script.last_request().body["messages"], "The word is quince.");
    }

    fn write_tasks_on_one_tree_take_turns_across_processes(host: &Host) {
        let (launch, project, gate) = (without_sandbox(host), Project::new(), Gate::new());
        let (one, two, later) = (launch.spawn(), launch.spawn(), writing("b.txt", "b"));
        let first = one.start("opencode_delegate", brief(&Script::new([Step::gate(&gate), Step::write("a.txt", "a"), Step::say("Done.")]), &project, json!({})));
        gate.wait_until_reached();

        let second = delegate(&two, &later, &project, json!({ "timeoutSeconds": 1 }));
        assert_eq!((&second["timedOut"], later.requests().len()), (&json!(true), 0));
        gate.open();

        assert_outcome(&first.wait().ok(), "COMPLETED_UNVERIFIED", &["a.txt"]);
        assert_outcome(&wait(&two, &second).ok(), "COMPLETED_UNVERIFIED", &["b.txt"]);
    }

    fn a_request_waits_for_the_caller_or_is_refused_when_unattended(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let outside = project.outside("outside.txt");
        let script = Script::new([Step::write(&outside, "x"), Step::say("Done.")]);

        let alone = delegate(&mcp, &script, &project, json!({ "unattended": true }));
        assert_eq!((&alone["status"], &alone["code"], outside.exists()), (&json!("EXECUTION_ERROR"), &json!("TOOL_REFUSED"), false));

        let job = delegate(&mcp, &script, &project, json!({}));
        answer(&mcp, &job, json!({ "reply": "once" })).ok();
        assert_eq!((&wait(&mcp, &job).ok()["status"], outside.exists()), (&json!("NO_CHANGES"), true));
    }

    fn a_stalled_worker_is_stopped_and_its_session_goes_on(host: &Host) {
        let (mcp, project) = (unconfined(host), Project::new());
        let first = delegate(&mcp, &writing("a.txt", "a"), &project, json!({}));
        let stall = |limits: Value| {
            let follow_up = json!({ "sessionId": first["sessionId"], "deltaBrief": Script::new([Step::say_then_stall("So far")]).prompt(), "timeoutSeconds": 80 });
            mcp.call("opencode_continue", with(follow_up, limits)).ok()
        };

        let idle = stall(json!({ "idleTimeoutMs": 8000 }));
        let slow = stall(json!({ "timeoutMs": 500, "adaptiveExtensionMs": 300, "maxAdaptiveExtensions": 2 }));

        assert_eq!((&idle["status"], &idle["timeoutReason"], &idle["workerSummary"]), (&json!("TIMED_OUT"), &json!("IDLE_STALL"), &json!("So far")));
        assert_eq!((&slow["timeoutReason"], &slow["extensionsGranted"]), (&json!("MAX_TIME_REACHED"), &json!(2)));
        assert_outcome(&go_on(&mcp, &first, &writing("b.txt", "b")), "COMPLETED_UNVERIFIED", &["b.txt"]);
    }
}

#[test]
fn what_a_worker_leaves_in_the_background_is_stopped() {
    let (host, project, gate) = (Host::shared(Dialect::V2), Project::new(), Gate::new());
    let child = Script::new([Step::gate(&Gate::new())]);
    let script = Script::new([
        Step::tool("shell", json!({ "command": "echo $$ > shell; sleep 300", "background": true })),
        Step::tool(
            "subagent",
            json!({ "agent": "general", "description": "d", "prompt": child.prompt(), "background": true }),
        ),
        Step::gate(&gate),
        Step::say("Done."),
        Step::gate(&Gate::new()),
    ]);
    let mcp = unconfined(host);
    let call = mcp.start("opencode_delegate", brief(&script, &project, json!({})));
    child.wait_for_requests(1);
    eventually("the command runs", || {
        project.exists("shell") && project.read("shell").ends_with('\n')
    });

    gate.open();

    let report = call.wait().ok();
    assert_contains(&report["warnings"], "background");
    assert!(!is_running(project.read("shell").trim().parse().unwrap()));
    let active = host.api(project.path()).get("/api/session/active");
    assert!(
        [&child.last_request().session, &script.last_request().session]
            .iter()
            .all(|session| active.get(session).is_none()),
        "{active}"
    );
}
