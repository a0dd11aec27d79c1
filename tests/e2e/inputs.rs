//! Permission requests and questions.

use std::path::PathBuf;

use crate::support::*;

/// A script that asks before it writes outside the project, and the file that it would write.
fn escaping(project: &Project) -> (Script, PathBuf) {
    let outside = project.outside("outside.txt");
    (
        Script::new([Step::write(&outside, "x").after_saying("Writing."), Step::say("Done.")]),
        outside,
    )
}

#[track_caller]
fn asking(mcp: &Mcp, script: &Script, project: &Project) -> Value {
    let job = run(mcp, script, project).ok();
    assert_eq!(job["status"], "input_required", "{job}");
    job
}

on_both_hosts! {
    fn a_write_outside_the_project_waits_for_approval(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let (script, outside) = escaping(&project);
        let job = asking(&mcp, &script, &project);
        assert_eq!((&job["inputs"][0]["permission"], outside.exists()), (&json!("external_directory"), false));
        assert_eq!(answer(&mcp, &job, json!({ "answers": [["Yes"]] })).error_code(), "INVALID_ARGUMENT");

        answer(&mcp, &job, json!({ "reply": "once" })).ok();

        assert_completed(&wait(&mcp, &job), "Done.");
        assert!(outside.exists());
        assert_completed(&answer(&mcp, &job, json!({ "reply": "once" })), "Done.");
        assert_eq!(answer(&mcp, &job, json!({ "reply": "reject" })).error_code(), "CONFLICT");
    }

    fn output_that_the_host_saved_for_the_model_can_be_read_unasked(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let long = Script::new([Step::shell("seq 1 100000"), Step::say("Long.")]);
        let job = run(&mcp, &long, &project).ok();
        let output = &long.tool_results()[0];
        let saved = output.split([' ', '\n', ']']).find(|word| word.starts_with(host.home().path().to_str().unwrap())).unwrap();

        assert_completed(&reply(&mcp, &job, &Script::new([Step::read(saved), Step::say("Read.")])), "Read.");
    }

    fn a_rejection_is_never_a_success(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let (script, outside) = escaping(&project);
        let by_subagent = Script::new([Step::subagent("general", &script), Step::say("All done.")]);
        let question = Script::new([Step::question("Go on?", &["Yes"]).after_saying("Asking."), Step::say("Done.")]);
        let cases = [(&script, Value::Null, "Writing."), (&script, json!("Do not."), "Done."), (&by_subagent, Value::Null, "All done."), (&question, Value::Null, "Asking.")];
        for (script, message, text) in cases {
            let job = asking(&mcp, script, &project);

            answer(&mcp, &job, json!({ "reject": true, "message": message })).ok();

            let result = wait(&mcp, &job);
            assert_eq!((result.error_code(), &result.json()["text"], outside.exists()), ("TOOL_REFUSED", &json!(text), false), "{}", result.text);
        }
    }

    fn a_model_that_follows_a_rejections_advice_completes(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let script = Script::new([Step::write(project.outside("no.txt"), "x"), Step::write("yes.txt", "x"), Step::say("Moved.")]);
        let job = asking(&mcp, &script, &project);

        answer(&mcp, &job, json!({ "reply": "reject", "message": "Keep it inside." })).ok();

        assert_eq!(assert_completed(&wait(&mcp, &job), "Moved.")["result"]["failedCalls"][0]["refused"], true);
        assert_contains(&script.tool_results()[0], "Keep it inside.");
    }

    fn a_subagents_request_reaches_its_job(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let (child, outside) = escaping(&project);
        let job = asking(&mcp, &Script::new([Step::subagent("general", &child), Step::say("All done.")]), &project);
        assert_ne!(job["inputs"][0]["sessionId"], job["sessionId"]);

        answer(&mcp, &job, json!({ "reply": "once" })).ok();

        assert_eq!(assert_completed(&wait(&mcp, &job), "All done.")["result"]["tokens"]["input"], 4 * INPUT_TOKENS);
        assert!(outside.exists());
    }

    fn questions_are_answered_in_order(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let questions = [Question::new("Colour?", &["Red", "Blue"]), Question::new("Sizes?", &["S", "M", "L"]).multiple()];
        let script = Script::new([Step::questions(questions), Step::say("Noted.")]);
        let job = asking(&mcp, &script, &project);
        assert_eq!(job["inputs"][0]["questions"][1]["question"], "Sizes?");
        assert_eq!(answer(&mcp, &job, json!({ "answers": [["Blue"]] })).error_code(), "INVALID_ARGUMENT");

        answer(&mcp, &job, json!({ "answers": [["Green"], ["S", "L"]] })).ok();

        assert_completed(&wait(&mcp, &job), "Noted.");
        assert_contains(&script.tool_results()[0], r#""Colour?"="Green", "Sizes?"="S, L""#);
    }

    fn a_cancelled_job_leaves_nothing_to_approve_or_deliver(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let ((script, outside), api) = (escaping(&project), host.api(project.path()));
        let job = asking(&mcp, &script, &project);
        if host.dialect() == Dialect::V2 {
            api.post(&format!("{}/prompt", api.session_path(job["sessionId"].as_str().unwrap())), json!({ "text": "Queued.", "delivery": "queue" }));
        }

        assert_eq!(mcp.call("opencode_job_cancel", handle(&job)).ok()["status"], "cancelled");

        assert_eq!(answer(&mcp, &job, json!({ "reply": "once" })).error_code(), "REQUEST_NOT_PENDING");
        let pending = api.get(host.dialect().pick("/permission", "/api/permission/request"));
        assert_eq!(pending, json!([]));
        let next = Script::saying("Next.");
        assert_completed(&reply(&mcp, &job, &next), "Next.");
        assert!(!outside.exists() && !next.last_request().prompts().contains(&"Queued."));
    }

    fn the_person_answers_through_a_form_in_both_eras(host: &Host) {
        for era in ERAS {
            let launch = Launch::attached(host).protocol(era).eliciting(|form| match form["requestedSchema"]["properties"]["q0"]["enum"].as_array() {
                Some(options) => json!({ "action": "accept", "content": { "q0": options[1] } }),
                None => json!({ "action": "accept", "content": { "decision": "once" } }),
            });
            let (mcp, project) = (launch.spawn(), Project::new());
            let outside = project.outside("outside.txt");
            let script = Script::new([Step::question("Colour?", &["Red", "Blue"]), Step::write(&outside, "x"), Step::say("Done.")]);
            let job = asking(&mcp, &script, &project);

            for _ in 0..2 {
                assert_eq!(wait(&mcp, &job).ok()["status"], "input_required");
                mcp.call("opencode_job_input", handle(&job)).ok();
            }

            assert_completed(&wait(&mcp, &job), "Done.");
            assert_contains(&script.tool_results()[0], "Blue");
            assert!(outside.exists());
        }
    }

    fn a_closed_form_or_a_client_without_forms_approves_nothing(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let (plain, closing) = (launch.spawn(), launch.eliciting(|_| json!({ "action": "cancel" })).spawn());
        let job = asking(&plain, &escaping(&project).0, &project);

        assert_eq!(plain.call("opencode_job_input", handle(&job)).error_code(), "INVALID_ARGUMENT");
        assert_eq!(closing.call("opencode_job_input", handle(&job)).ok()["status"], "input_required");

        plain.call("opencode_job_cancel", handle(&job)).ok();
    }

    fn a_client_with_the_tasks_extension_sees_the_same_jobs(host: &Host) {
        let capabilities = json!({ "elicitation": { "form": {} }, "extensions": { "io.modelcontextprotocol/tasks": {} } });
        let (mcp, project) = (Launch::attached(host).protocol(STATELESS_VERSION).capabilities(capabilities).spawn(), Project::new());
        let start = |script: &Script| {
            let created = mcp.request("tools/call", json!({ "name": "opencode_run", "arguments": task(script, &project) }));
            json!({ "taskId": created["taskId"] })
        };
        let reach = |task: &Value, status: &str| {
            eventually(status, || mcp.request("tasks/get", task.clone())["status"] == status);
            mcp.request("tasks/get", task.clone())
        };

        let task = start(&escaping(&project).0);
        let key = reach(&task, "input_required")["inputRequests"].as_object().unwrap().keys().next().unwrap().clone();
        let approval = json!({ "inputResponses": { key: { "action": "accept", "content": { "decision": "once" } } } });
        mcp.request("tasks/update", with(task.clone(), approval));
        assert_eq!(reach(&task, "completed")["result"]["structuredContent"]["text"], "Done.");

        let stuck = start(&Script::new([Step::gate(&Gate::new())]));
        mcp.request("tasks/cancel", stuck.clone());
        reach(&stuck, "cancelled");
        assert_eq!(look(&mcp, &json!({ "jobId": stuck["taskId"] }))["status"], "cancelled");
    }
}
