//! One turn, from the prompt to its true ending.

use crate::support::*;

on_both_hosts! {
    fn a_task_edits_the_project_and_returns_its_answer(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::named("my prøject 一"));
        let script = Script::new([Step::write("a.txt", "hello").after_saying("Writing."), Step::say("Done.")]);

        let job = assert_completed(&run(&mcp, &script, &project), "Done.");

        assert_eq!(project.read("a.txt"), "hello");
        assert_eq!(job["directory"], project.dir());
        assert_eq!(job["result"]["model"], "scripted/model");
        assert_eq!(job["result"]["tokens"]["input"], 2 * INPUT_TOKENS);
        assert_eq!(script.requests().len(), 2);
    }

    fn each_prompt_of_a_session_gets_its_own_answer(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::without_git());
        let first = assert_completed(&mcp.call("opencode_ask", task(&Script::saying("0"), &project)), "0");

        for number in 1..10 {
            assert_completed(&reply(&mcp, &first, &Script::saying(number.to_string())), &number.to_string());
        }

        let session = json!({ "sessionId": first["sessionId"] });
        assert_completed(&mcp.call("opencode_wait", session.clone()), "9");
        assert_completed(&mcp.call("opencode_check", with(session, json!({ "messageId": first["messageId"] }))), "0");
    }

    fn a_turn_longer_than_a_page_of_messages_is_read_whole(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::without_git());
        let writes = (0..14).map(|number| Step::write(format!("{number}.txt"), "x"));

        let job = assert_completed(&run(&mcp, &Script::new(writes.chain([Step::say("Done.")])), &project), "Done.");

        assert_eq!(job["result"]["toolCalls"], 14);
    }

    fn a_compaction_in_mid_turn_counts_in_tokens_and_cost(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let script = Script::new([Step::write("a.txt", "x").with_input_tokens(199_000), Step::say("Done.")]);

        let job = assert_completed(&run(&mcp, &script, &project), "Done.");

        assert_contains(&script.last_request().body["messages"], "## Objective");
        let (input, output) = (199_000 + 2 * INPUT_TOKENS, 3 * OUTPUT_TOKENS);
        assert_eq!((&job["result"]["tokens"]["input"], &job["result"]["tokens"]["output"]), (&json!(input), &json!(output)));
        assert_eq!(job["result"]["cost"], (input + 2 * output) as f64 / 1e6);
    }

    fn a_turn_goes_on_after_its_context_has_overflowed(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let script = Script::new([Step::write("a.txt", "x"), Step::refusal(Refused::ContextOverflow), Step::say("Done.")]);

        let job = assert_completed(&run(&mcp, &script, &project), "Done.");

        assert_eq!(job["result"]["tokens"]["input"], 3 * INPUT_TOKENS);
    }

    fn a_provider_error_is_a_failure_that_keeps_the_text_and_never_an_earlier_answer(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let first = run(&mcp, &Script::saying("Earlier."), &project).ok();

        let silent = reply(&mcp, &first, &Script::new([Step::status(401)]));
        let begun = reply(&mcp, &first, &Script::new([Step::read("README.md").after_saying("Reading."), Step::status(401)]));

        assert_eq!((silent.error_code(), &silent.json()["text"]), ("PROVIDER_AUTH", &json!("")));
        assert_eq!((begun.error_code(), &begun.json()["text"]), ("PROVIDER_AUTH", &json!("Reading.")));
        assert_completed(&reply(&mcp, &first, &Script::saying("Again.")), "Again.");
    }

    fn an_answer_cut_off_at_the_limit_is_whole_or_a_failure(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());

        let result = run(&mcp, &Script::new([Step::say_until_limit("First half, "), Step::say("second half.")]), &project);

        match host.dialect() {
            Dialect::V1 => assert_eq!((result.error_code(), &result.json()["text"]), ("TURN_INCOMPLETE", &json!("First half, "))),
            Dialect::V2 => drop(assert_completed(&result, "First half, second half.")),
        }
    }

    fn a_provider_that_hangs_up_mid_answer_is_asked_again(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());

        let first = run(&mcp, &Script::new([Step::say_then_disconnect("First half, "), Step::say("the end.")]), &project).json();

        // 1.x starts the answer again, and 2.x has the model go on.
        assert_completed(&wait(&mcp, &first), host.dialect().pick("\nthe end.", "First half, the end."));
    }

    fn an_unknown_model_or_agent_is_refused_with_the_known_ones(host: &Host) {
        let (mcp, project, script) = (Mcp::attached(host), Project::new(), Script::saying("No."));
        let try_with = |more| mcp.call("opencode_run", with(task(&script, &project), more));

        let (model, agent) = (try_with(json!({ "modelID": "spar" })), try_with(json!({ "agent": "plann" })));

        assert_eq!((model.error_code(), agent.error_code()), ("MODEL_UNAVAILABLE", "AGENT_NOT_FOUND"));
        assert_contains(model.text, "scripted/spare");
        assert_contains(agent.text, "Available: plan");
        assert!(script.requests().is_empty());
    }

    fn a_session_whose_model_or_agent_has_gone_fails_and_leaves_no_prompt_behind(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let gone = [(json!({ "agent": "gone" }), "AGENT_NOT_FOUND"), (json!({ "model": { "providerID": "scripted", "id": "gone" } }), "MODEL_UNAVAILABLE")];
        for (fields, code) in gone {
            let place = host.dialect().pick(json!({}), json!({ "location": { "directory": project.dir() } }));
            let created = host.api(project.path()).post(host.dialect().pick("/session", "/api/session"), with(with(fields, place), json!({ "title": "t" })));
            let session = json!({ "sessionId": created["id"] });
            let (lost, next) = (Script::saying("Lost."), Script::saying("Next."));

            assert_eq!(reply(&mcp, &session, &lost).error_code(), code);

            let mended = json!({ "prompt": next.prompt(), "agent": "build", "modelID": "model" });
            assert_completed(&mcp.call("opencode_reply", with(session, mended)), "Next.");
            assert!(code != "AGENT_NOT_FOUND" || !next.last_request().prompts().contains(&lost.prompt().as_str()));
        }
    }

    fn a_session_keeps_its_agent_and_model_until_others_are_named(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let session = mcp.call("opencode_session_create", json!({ "directory": project.dir(), "title": "t", "agent": "plan", "modelID": "spare" })).ok();
        let (planning, building) = (Script::new([Step::write("a.txt", "x"), Step::say("No.")]), Script::new([Step::write("b.txt", "x"), Step::say("Yes.")]));

        reply(&mcp, &session, &planning);
        let fork = mcp.call("opencode_session_fork", json!({ "id": session["sessionId"] })).ok();
        reply(&mcp, &json!({ "sessionId": fork["data"]["id"] }), &planning);
        let switch = json!({ "sessionId": session["sessionId"], "prompt": building.prompt(), "agent": "build", "modelID": "scripted/model", "variant": "high" });
        assert_completed(&mcp.call("opencode_reply", switch), "Yes.");

        assert_eq!((project.exists("a.txt"), project.exists("b.txt")), (false, true));
        assert_eq!((planning.last_request().model, building.last_request().model), ("spare".into(), "model".into()));
        assert_eq!(building.last_request().body["reasoning_effort"], "high");
    }

    fn the_default_model_applies_unless_one_is_named(host: &Host) {
        let launch = Launch::attached(host).env("OPENCODE_DEFAULT_PROVIDER", "scripted").env("OPENCODE_DEFAULT_MODEL", "spare");
        let (mcp, project, script) = (launch.spawn(), Project::new(), Script::saying("Hi."));

        let by_default = run(&mcp, &script, &project).ok();
        let named = mcp.call("opencode_run", with(task(&script, &project), json!({ "providerID": "scripted", "modelID": "tiny-free" }))).ok();

        assert_eq!((&by_default["result"]["model"], &named["result"]["model"]), (&json!("scripted/spare"), &json!("scripted/tiny-free")));
    }

    fn system_instructions_reach_the_model_and_a_json_format_is_honoured_or_refused(host: &Host) {
        let (mcp, project, script) = (Mcp::attached(host), Project::new(), Script::saying("Oui."));
        let structured = Script::new([Step::tool("StructuredOutput", json!({ "count": 3 }))]);
        let format = json!({ "type": "json_schema", "schema": { "type": "object", "properties": { "count": { "type": "number" } } } });

        mcp.call("opencode_ask", with(task(&script, &project), json!({ "system": "Answer in French.", "format": "text" }))).ok();
        let result = mcp.call("opencode_ask", with(task(&structured, &project), json!({ "format": format.to_string() })));

        assert_contains(&script.last_request().body["messages"], "Answer in French.");
        match host.dialect() {
            Dialect::V1 => {
                assert_eq!(result.ok()["result"]["structured"], json!({ "count": 3 }));
                assert_completed(&reply(&mcp, &result.ok(), &Script::saying("Plain.")), "Plain.");
            }
            Dialect::V2 => assert_eq!(result.error_code(), "UNSUPPORTED_CAPABILITY"),
        }
    }

    fn a_rate_limit_shows_at_once_also_in_a_subagent(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let limited = Script::new([Step::status(429).retry_after(3600).forever()]);
        for script in [&limited, &Script::new([Step::subagent("general", &limited)])] {
            let job = run(&mcp, script, &project).ok();

            assert_eq!((&job["status"], &job["retry"]["attempt"], &job["timedOut"]), (&json!("running"), &json!(1), &Value::Null), "{job}");
            assert_eq!(mcp.call("opencode_job_cancel", handle(&job)).ok()["status"], "cancelled");
        }
    }

    fn a_wait_that_runs_out_sends_progress_and_the_work_goes_on(host: &Host) {
        let (mcp, project, gate) = (Mcp::attached(host), Project::new(), Gate::new());
        let script = Script::new([Step::gate(&gate), Step::say("Late.")]);

        let call = mcp.start_with_progress("opencode_run", with(task(&script, &project), json!({ "maxDurationSeconds": "1.5" })));
        let job = call.wait().ok();
        gate.open();

        assert_eq!(job["timedOut"], true);
        assert!(!call.progress().is_empty());
        assert_completed(&wait(&mcp, &job), "Late.");
    }

    fn an_abort_keeps_the_partial_text_and_the_session_usable(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let job = fire(&mcp, &Script::new([Step::say_then_stall("So far")]), &project);
        eventually("the text shows", || look(&mcp, &job)["text"] == "So far");

        mcp.call("opencode_session_abort", json!({ "id": look(&mcp, &job)["sessionId"] })).ok();

        let job = look(&mcp, &job);
        assert_eq!((&job["status"], &job["text"]), (&json!("cancelled"), &json!("So far")));
        assert_completed(&reply(&mcp, &job, &Script::saying("Again.")), "Again.");
    }

    fn an_abort_by_someone_else_cancels_the_job(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let job = fire(&mcp, &Script::new([Step::say_then_stall("So far")]), &project);
        eventually("the text shows", || look(&mcp, &job)["text"] == "So far");

        let api = host.api(project.path());
        let session = api.session_path(look(&mcp, &job)["sessionId"].as_str().unwrap());
        api.post(&format!("{session}/{}", host.dialect().pick("abort", "interrupt")), json!({}));

        assert_eq!(wait(&mcp, &job).ok()["status"], "cancelled");
    }

    fn cancelling_a_directorys_first_prompt_at_once_does_not_break_it(host: &Host) {
        let mcp = Mcp::attached(host);
        for _ in 0..3 {
            let project = Project::new();
            let job = fire(&mcp, &Script::new([Step::gate(&Gate::new())]), &project);

            assert_eq!(mcp.call("opencode_job_cancel", job).ok()["status"], "cancelled");

            assert_completed(&run(&mcp, &Script::saying("Fine."), &project), "Fine.");
        }
    }

    fn prompts_to_a_busy_session_take_turns(host: &Host) {
        let (mcp, project, gate) = (Mcp::attached(host), Project::new(), Gate::new());
        let first = look(&mcp, &fire(&mcp, &Script::new([Step::gate(&gate), Step::write("a.txt", "x"), Step::say("First.")]), &project));
        gate.wait_until_reached();

        let second = mcp.call("opencode_fire", json!({ "sessionId": first["sessionId"], "prompt": Script::saying("Second.").prompt() })).ok();
        gate.open();

        assert_eq!(second["queuedBehind"], first["jobId"]);
        assert_completed(&wait(&mcp, &first), "First.");
        assert_completed(&wait(&mcp, &second), "Second.");
    }

    fn a_turn_that_someone_else_started_can_be_waited_for(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let ours = run(&mcp, &Script::saying("Ours."), &project).ok();

        host.api(project.path()).prompt(ours["sessionId"].as_str().unwrap(), &Script::saying("Theirs.").prompt());

        assert_completed(&mcp.call("opencode_wait", json!({ "sessionId": ours["sessionId"] })), "Theirs.");
    }

    fn a_missing_folder_or_session_is_named(host: &Host) {
        let (mcp, project, script) = (Mcp::attached(host), Project::new(), Script::saying("Here."));
        let later = json!({ "prompt": script.prompt(), "directory": project.path().join("later") });

        assert_eq!(mcp.call("opencode_run", later.clone()).error_code(), "CWD_NOT_EXISTS");
        for session in ["ses_missing", "../config"] {
            assert_eq!(reply(&mcp, &json!({ "sessionId": session }), &script).error_code(), "SESSION_NOT_FOUND");
        }
        assert_eq!(mcp.call("opencode_session_abort", json!({ "id": "ses_missing" })).error_code(), "SESSION_NOT_FOUND");

        project.write("later/a.txt", "");
        assert_completed(&mcp.call("opencode_run", later), "Here.");
    }

    fn a_folder_with_a_percent_escape_works_or_is_refused(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::named("a%20b"));

        let result = run(&mcp, &Script::new([Step::write("a.txt", "x"), Step::say("Done.")]), &project);

        match host.dialect() {
            Dialect::V1 => assert_eq!(result.error_code(), "UNSUPPORTED_CAPABILITY"),
            Dialect::V2 => assert_eq!((&result.ok()["text"], project.read("a.txt")), (&json!("Done."), "x".into())),
        }
    }

    fn sessions_are_listed_by_project_and_in_pages(host: &Host) {
        let (mcp, project, other) = (Mcp::attached(host), Project::without_git(), Project::without_git());
        for (title, project) in [("a", &project), ("x", &other), ("b", &project), ("c", &project)] {
            mcp.call("opencode_session_create", json!({ "title": title, "directory": project.dir() })).ok();
        }

        let first = mcp.call("opencode_session_list", json!({ "directory": project.dir(), "limit": "2", "cursor": null })).ok();
        let second = mcp.call("opencode_session_list", json!({ "directory": project.dir(), "limit": 2, "cursor": first["nextCursor"] })).ok();

        let titles = |page: &Value| page["data"].as_array().unwrap().iter().map(|session| session["title"].clone()).collect::<Value>();
        assert_eq!((titles(&first), titles(&second), &second["nextCursor"]), (json!(["c", "b"]), json!(["a"]), &Value::Null));
    }

    fn the_command_line_runs_a_task(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let script = Script::new([Step::write("a.txt", "x"), Step::say("Done.")]);

        let done = launch.clone().cwd(project.path()).run(&["call", "opencode_run", &json!({ "prompt": script.prompt() }).to_string()]);
        let refused = launch.run_with_input(&["call", "opencode_run", "-"], "{}");

        assert_eq!((&done.json()["text"], done.code, project.read("a.txt")), (&json!("Done."), Some(0), "x".into()));
        assert_eq!((&refused.json()["error"]["code"], refused.code), (&json!("INVALID_ARGUMENT"), Some(1)));
    }
}
