//! Jobs: many at once, across processes, and through faults.

use std::time::Duration;

use crate::support::*;

fn gated(gate: &Gate, text: &str) -> Script {
    Script::new([Step::gate(gate), Step::say(text)])
}

fn prompt_path(host: &Host) -> &'static str {
    host.dialect().pick("/prompt_async", "/prompt")
}

on_both_hosts! {
    fn thirty_jobs_over_three_workspaces_share_one_stream(host: &Host) {
        let (proxy, gate, projects) = (Proxy::start(host), Gate::new(), [(); 3].map(|()| Project::new()));
        let mcp = Launch::through(&proxy).spawn();
        for (number, project) in projects.iter().enumerate() {
            mcp.call("set_workspace", json!({ "name": format!("w{number}"), "cwd": project.dir() })).ok();
        }
        let start = |number: usize| {
            let script = Script::new([Step::gate(&gate), Step::write(format!("{number}.txt"), &number.to_string()), Step::say(format!("Answer {number}"))]);
            mcp.start("opencode_fire", json!({ "prompt": script.prompt(), "directory": format!("w{}", number % 3) }))
        };
        let calls: Vec<Pending> = (0..30).map(start).collect();
        let ids: Vec<Value> = calls.iter().map(|call| call.wait().ok()["jobId"].clone()).collect();
        gate.wait_for_arrivals(30);

        let requests = proxy.requests().len();
        assert_eq!(mcp.call("opencode_wait", json!({ "jobIds": ids, "timeoutSeconds": 1.5 })).ok()["unfinished"], json!(ids));
        assert_eq!((proxy.requests().len(), proxy.open_streams()), (requests, 1));
        gate.open();

        let all = mcp.call("opencode_wait", json!({ "jobIds": ids, "until": "all", "timeoutSeconds": 85 })).ok();
        for number in 0..30 {
            assert_eq!(all["jobs"][number]["text"], format!("Answer {number}"));
            assert_eq!(projects[number % 3].read(&format!("{number}.txt")), number.to_string());
        }
    }

    fn a_wait_returns_on_the_first_and_cancelling_it_ends_only_the_wait(host: &Host) {
        let (mcp, project, gate) = (Mcp::attached(host), Project::new(), Gate::new());
        let slow = fire(&mcp, &gated(&gate, "Slow."), &project);
        let quick = fire(&mcp, &Script::saying("Quick."), &project);
        let waiting = mcp.start("opencode_wait", slow.clone());

        let first = mcp.call("opencode_wait", json!({ "jobIds": [slow["jobId"], quick["jobId"]] })).ok();
        waiting.cancel();
        mcp.request("ping", json!({}));
        gate.open();

        assert_eq!((&first["unfinished"], &first["jobs"][1]["text"]), (&json!([slow["jobId"]]), &json!("Quick.")));
        assert_completed(&wait(&mcp, &slow), "Slow.");
    }

    fn a_job_is_picked_up_after_a_restart(host: &Host) {
        let (launch, project, gate) = (Launch::attached(host), Project::new(), Gate::new());
        let asking = Script::new([Step::gate(&gate), Step::subagent("general", &Script::new([Step::write(project.outside("a"), "x")])), Step::say("Asked.")]);
        let first = launch.spawn();
        let (plain, asks) = (fire(&first, &gated(&gate, "Plain."), &project), fire(&first, &asking, &project));
        first.kill();
        gate.open();

        for unfit in [launch.clone().env("OPENCODE_SERVER_PASSWORD", "wrong"), launch.clone().env("OPENCODE_BASE_URL", "")] {
            assert_eq!(unfit.run(&["call", "opencode_check", &plain.to_string()]).json()["status"], "unknown");
        }
        let second = launch.spawn();

        assert_completed(&wait(&second, &plain), "Plain.");
        let asked = wait(&second, &asks).ok();
        second.terminate();
        let third = launch.spawn();
        answer(&third, &asked, json!({ "reply": "once" })).ok();
        assert_completed(&wait(&third, &asks), "Asked.");
    }

    fn no_job_is_lost_or_doubled_wherever_we_are_killed(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::without_git());
        run(&launch.spawn(), &Script::saying("Warm."), &project).ok();
        let start = std::time::Instant::now();
        run(&launch.spawn(), &Script::saying("Timed."), &project).ok();
        let usual_life = start.elapsed().as_millis() as u64;
        let mut seed = 7_u64;
        let mut scripts = Vec::new();
        for number in 0..12 {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            let script = Script::new([Step::shell(&format!("echo ran >> {number}.log")), Step::say(number.to_string())]);
            let mcp = launch.spawn();
            let _call = mcp.start("opencode_run", with(task(&script, &project), json!({ "title": number.to_string() })));
            if number == 0 {
                script.wait_for_requests(1);
            }
            std::thread::sleep(Duration::from_millis((seed >> 33) % (1 + (usual_life >> (number % 5)))));
            mcp.kill();
            scripts.push(script);
        }

        let mcp = launch.spawn();
        let jobs = mcp.call("opencode_job_list", json!({})).ok()["jobs"].as_array().unwrap().clone();

        assert_completed(&wait(&mcp, &record(&json!(jobs), "title", "0")), "0");
        for (number, script) in scripts.iter().enumerate() {
            let recorded: Vec<Value> = jobs.iter().filter(|job| job["title"] == json!(number.to_string())).map(|job| wait(&mcp, job).json()).collect();
            match &recorded[..] {
                [job] if job["status"] == "completed" => assert_eq!((&job["text"], project.read(&format!("{number}.log"))), (&json!(number.to_string()), "ran\n".into())),
                [job] => assert_eq!((&job["error"]["code"], script.requests().len()), (&json!("TURN_INCOMPLETE"), 0), "{job}"),
                none => assert_eq!((none.len(), script.requests().len()), (0, 0)),
            }
        }
    }

    fn a_prompt_whose_receipt_is_lost_is_not_sent_again(host: &Host) {
        let (proxy, project) = (Proxy::start(host), Project::new());
        let launch = Launch::through(&proxy);
        let mcp = launch.spawn();
        proxy.drop_response("POST", prompt_path(host));
        assert_completed(&run(&mcp, &Script::saying("Once."), &project), "Once.");

        let held = proxy.hold_response("POST", prompt_path(host));
        let _call = mcp.start("opencode_run", task(&Script::saying("Twice."), &project));
        held.wait_until_reached();
        mcp.kill();

        let mcp = launch.spawn();
        assert_completed(&wait(&mcp, &mcp.call("opencode_job_list", json!({})).ok()["jobs"][0]), "Twice.");
        assert_eq!(proxy.count("POST", prompt_path(host)), 2);
    }

    fn what_happens_while_the_stream_is_down_is_not_missed(host: &Host) {
        let (proxy, project, gate) = (Proxy::start(host), Project::new(), Gate::new());
        let mcp = Launch::through(&proxy).spawn();
        let ends = fire(&mcp, &gated(&gate, "Unheard."), &project);
        let asks = fire(&mcp, &Script::new([Step::gate(&gate), Step::question("Go on?", &["Yes"]), Step::say("Heard.")]), &project);
        gate.wait_for_arrivals(2);

        proxy.cut_streams();
        gate.open();

        assert_completed(&wait(&mcp, &ends), "Unheard.");
        let asked = wait(&mcp, &asks).ok();
        proxy.allow_streams();
        answer(&mcp, &asked, json!({ "answers": "Yes" })).ok();
        assert_completed(&wait(&mcp, &asks), "Heard.");
    }

    fn jobs_expire_and_stay_in_their_scope(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let kept = run(&launch.spawn(), &Script::saying("Kept."), &project).ok();
        let (brief, elsewhere) = (launch.clone().env("OPENCODE_MCP_TTL_MS", "300").spawn(), launch.clone().env("OPENCODE_MCP_SCOPE", "other").spawn());
        let expiring = run(&brief, &Script::saying("Brief."), &project).ok();
        let in_memory = run(&launch.clone().env("OPENCODE_MCP_STORE_ROOT", "").spawn(), &Script::saying("Gone."), &project).ok();

        eventually("it has expired", || look(&brief, &expiring)["error"]["code"] == "JOB_NOT_FOUND");

        assert_eq!(look(&brief, &kept)["text"], "Kept.");
        assert_eq!(look(&elsewhere, &kept)["error"]["code"], "JOB_NOT_FOUND");
        assert_eq!(look(&brief, &in_memory)["error"]["code"], "JOB_NOT_FOUND");
    }
}

on_both_dialects! {
    fn a_second_process_follows_answers_and_cancels_the_firsts_jobs(dialect: Dialect) {
        let (launch, project) = (Launch::with_own_host(dialect), Project::new());
        let (first, second) = (launch.spawn(), launch.spawn());
        let asks = fire(&first, &Script::new([Step::question("Go on?", &["Yes"]), Step::say("Done.")]), &project);
        let stuck = fire(&first, &gated(&Gate::new(), "Never."), &project);

        answer(&second, &wait(&second, &asks).ok(), json!({ "answers": [["Yes"]] })).ok();
        assert_eq!(second.call("opencode_job_cancel", stuck.clone()).ok()["status"], "cancelled");

        assert_completed(&wait(&second, &asks), "Done.");
        assert_eq!(look(&first, &stuck)["status"], "cancelled");
        assert_eq!(descendants(second.pid()), []);
    }

    fn the_session_tools_reach_a_delegations_session_by_its_project(dialect: Dialect) {
        let (mcp, project) = (Mcp::with_own_host(dialect), Project::new());
        for (isolation, file) in [("worktree", "a.txt"), ("none", "b.txt")] {
            let report = delegate(&mcp, &writing(file, "fresh\n"), &project, json!({ "isolation": isolation }));
            let by = |key: &str| json!({ key: report["sessionId"], "directory": project.dir() });
            let cases = [
                ("opencode_conversation", "sessionId", "Done."),
                ("opencode_message_list", "sessionId", "Done."),
                ("opencode_review_changes", "sessionId", "+fresh"),
                ("opencode_wait", "sessionId", "COMPLETED_UNVERIFIED"),
                ("opencode_question_list", "sessionId", "[]"),
                ("opencode_session_get", "id", "Follow"),
                ("opencode_session_children", "id", "[]"),
                ("opencode_session_summarize", "id", "Objective"),
            ];
            for (tool, key, part) in cases {
                assert_contains(mcp.call(tool, by(key)).ok_text(), part);
            }

            let replied = mcp.call("opencode_reply", with(by("sessionId"), json!({ "prompt": Script::saying("More.").prompt() })));
            let shell = mcp.call("opencode_shell_execute", with(by("sessionId"), json!({ "command": format!("cat {file}") })));
            if isolation == "none" {
                assert_completed(&replied, "More.");
                assert_contains(shell.ok_text(), "fresh");
            } else {
                assert_eq!((replied.error_code(), shell.error_code()), ("GUARD_REFUSED", "GUARD_REFUSED"));
                assert_contains(&replied.text, "opencode_continue");
            }
        }
    }

    fn a_host_that_is_out_of_reach_for_a_moment_does_not_end_a_job_that_is_taken_over(dialect: Dialect) {
        let (host, project) = (Host::start(dialect), Project::new());
        let (launch, gate) = (Launch::attached(&host), Gate::new());
        let first = launch.spawn();
        let job = fire(&first, &gated(&gate, "Done."), &project);
        let session = look(&first, &job)["sessionId"].as_str().unwrap().to_owned();
        first.kill();
        gate.open();
        eventually("the turn has ended", || host.api(project.path()).messages(&session).iter().any(|message| message.to_string().contains(r#""completed":"#)));
        host.kill();

        assert_eq!(launch.run(&["call", "opencode_check", &job.to_string()]).json()["status"], "unknown");
        host.restart();

        assert_completed(&wait(&launch.spawn(), &job), "Done.");
    }

    fn a_job_whose_host_is_killed_fails_and_can_be_continued(dialect: Dialect) {
        let (host, project) = (Host::start(dialect), Project::new());
        let mcp = Mcp::attached(&host);
        let job = fire(&mcp, &Script::new([Step::say_then_stall("So far")]), &project);
        eventually("the text shows", || look(&mcp, &job)["text"] == "So far");

        host.kill();
        host.restart();

        let lost = wait(&mcp, &job);
        assert_eq!((lost.error_code(), &lost.json()["text"]), ("HOST_LOST", &json!("So far")));
        assert_completed(&reply(&mcp, &lost.json(), &Script::saying("Back.")), "Back.");
    }
}

#[test]
fn the_store_is_private_and_a_damaged_or_newer_one_is_left_alone() {
    let home = Home::new();
    let (launch, file) = (
        Launch::new().env("OPENCODE_TASK_STORE", home.path().join("store")),
        home.path().join("store/ocmcp.db"),
    );
    launch.run(&["call", "opencode_job_list"]).ok();
    assert_eq!(
        std::os::unix::fs::PermissionsExt::mode(&file.metadata().unwrap().permissions()) & 0o777,
        0o600
    );
    let whole = std::fs::read(&file).unwrap();
    // Bytes 60 to 63 of an SQLite file are its user version; its second page starts at 4096.
    let changed = |range: std::ops::Range<usize>| {
        whole
            .iter()
            .enumerate()
            .map(|(at, byte)| if range.contains(&at) { 99 } else { *byte })
            .collect::<Vec<u8>>()
    };

    for (content, why) in [
        (changed(63..64), "newer"),
        (changed(4096..8192), "damaged"),
        (b"Not a store, but long enough.".to_vec(), "not a database"),
    ] {
        std::fs::write(&file, &content).unwrap();

        let error = &launch.run(&["call", "opencode_job_list"]).json()["error"];

        assert_eq!(error["code"], "STORE_UNAVAILABLE");
        assert_contains(&error["message"], why);
        assert_eq!(std::fs::read(&file).unwrap(), content);
    }
}
