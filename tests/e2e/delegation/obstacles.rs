//! What stands in a task's way is named, and never waited for in silence.

use super::*;

fn open_store(mcp: &Mcp) -> rusqlite::Connection {
    rusqlite::Connection::open(mcp.home().path().join(".local/state/ocmcp/ocmcp.db")).unwrap()
}

/// In seconds, as `ps` rounds them.
fn processor_time(process: u32) -> u32 {
    let mut ps = std::process::Command::new("ps");
    let time = Output::of(ps.args(["-o", "time=", "-p", &process.to_string()]), "").ok();
    time.trim().split(':').fold(0, |sum, part| sum * 60 + part.parse::<f32>().unwrap() as u32)
}

fn queue(mcp: &Mcp, job: &Value, script: &Script) -> Value {
    mcp.call(
        "opencode_message_send_async",
        json!({ "sessionId": job["sessionId"], "text": script.prompt() }),
    )
    .ok()
}

on_both_hosts! {
    fn a_check_that_cannot_run_or_finish_costs_no_heal_round(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let (never_asked, once, twice) = (writing("a.txt", "x"), writing("a.txt", "x"), writing("a.txt", "x"));

        let missing = delegate(&mcp, &never_asked, &project, json!({ "verifyCmd": ".venv/bin/pytest" }));
        let later = delegate(&mcp, &once, &project, json!({ "verifyCmd": "test -d . && nosuchtest -q" }));
        let slow = delegate(&mcp, &twice, &project, json!({ "verifyCmd": "echo begun; sleep 125; true", "verifyTimeoutSeconds": 1 }));

        assert_contains(&missing["message"], "no program `.venv/bin/pytest`");
        assert_contains(&later["message"], "no program `nosuchtest`");
        assert_eq!((&slow["status"], &slow["timeoutReason"], &slow["verifyResult"]["output"]), (&json!("TIMED_OUT"), &json!("CHECK_TIMED_OUT"), &json!("begun\n")));
        assert_contains(&slow["actionRequired"], "verifyTimeoutSeconds");
        assert_eq!([never_asked, once, twice].map(|script| script.requests().len()), [0, 2, 2]);
        assert!(slow["patch"].is_string() && !project.exists("a.txt"));
    }

    fn a_question_holds_up_nobody_or_is_named_to_those_that_it_does(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let (mcp, other) = (launch.spawn(), launch.spawn());
        let asking = || Script::new([Step::question("Which colour?", &["Red", "Blue"]), Step::say("Done.")]);
        let in_a_copy = delegate(&mcp, &asking(), &project, json!({}));
        let [undone, kept] = ["a.txt", "b.txt"].map(|file| delegate(&other, &writing(file, "x"), &project, json!({})));
        other.call("opencode_undo", handle(&undone)).ok();
        assert_eq!((&in_a_copy["status"], project.exists("a.txt"), project.exists("b.txt")), (&json!("input_required"), false, true));

        let in_place = delegate(&mcp, &asking(), &project, json!({ "isolation": "none" }));
        let waiting = delegate(&other, &writing("c.txt", "x"), &project, json!({}));
        let unattended = delegate(&other, &writing("d.txt", "x"), &project, json!({ "unattended": true }));
        let undo = other.call("opencode_undo", handle(&kept));
        let queued = wait(&mcp, &queue(&mcp, &in_place, &Script::saying("Next."))).ok();

        for told in [waiting["blockedBy"].to_string(), queued["blockedBy"].to_string(), unattended["message"].to_string(), undo.text] {
            assert!(told.contains(in_place["jobId"].as_str().unwrap()) && told.contains("Which colour?"), "{told}");
        }
        mcp.call("opencode_job_cancel", handle(&in_place)).ok();
        eventually("the waiting task goes on", || wait(&other, &waiting).json()["status"] == "COMPLETED_UNVERIFIED");
    }

    fn a_full_disk_gives_an_error_and_then_recovery(host: &Host) {
        let (launch, project, gate) = (Launch::attached(host), Project::new(), Gate::new());
        let (mcp, unsent) = (launch.spawn(), Script::saying("Second."));
        let first = mcp.call("opencode_fire", task(&Script::new([Step::gate(&gate), Step::say("First.")]), &project)).ok();
        gate.wait_until_reached();
        let (second, store) = (queue(&mcp, &first, &unsent), open_store(&mcp));
        let refusing = |verb| format!("CREATE TRIGGER full_{verb} BEFORE {verb} ON tasks BEGIN SELECT RAISE(FAIL, 'database or disk is full'); END;");
        store.execute_batch(&["INSERT", "UPDATE"].map(refusing).concat()).unwrap();

        gate.open();

        assert_completed(&wait(&mcp, &first), "First.");
        assert_eq!((wait(&mcp, &second).error_code(), unsent.requests().len()), ("STORE_UNAVAILABLE", 0));
        assert_contains(mcp.call("opencode_fire", task(&unsent, &project)).text, "disk is full");
        let before = processor_time(mcp.pid());
        std::thread::sleep(std::time::Duration::from_secs(4));
        assert!(processor_time(mcp.pid()) <= before + 1, "it spins");

        store.execute_batch("DROP TRIGGER full_INSERT; DROP TRIGGER full_UPDATE").unwrap();
        assert_completed(&reply(&mcp, &first, &Script::saying("Third.")), "Third.");
        assert_completed(&wait(&launch.spawn(), &first), "First.");
    }

    fn a_store_that_another_process_has_locked_holds_up_only_its_writers(host: &Host) {
        let (mcp, project) = (Mcp::attached(host), Project::new());
        let done = run(&mcp, &Script::saying("Done."), &project).ok();
        let store = open_store(&mcp);
        store.execute_batch("BEGIN IMMEDIATE").unwrap();

        let writers: Vec<Pending> = (0..4).map(|_| mcp.start("opencode_fire", task(&Script::saying("Late."), &project))).collect();
        std::thread::sleep(std::time::Duration::from_secs(1));
        mcp.request("ping", json!({}));
        assert_eq!(look(&mcp, &done)["status"], "completed");
        store.execute_batch("COMMIT").unwrap();

        // Had the two answers waited for a writer, that one would have given up first.
        for writer in writers {
            assert_completed(&wait(&mcp, &writer.wait().ok()), "Late.");
        }
    }

    fn aborting_a_session_cancels_its_whole_queue(host: &Host) {
        let (mcp, project, gate, unsent) = (Mcp::attached(host), Project::new(), Gate::new(), Script::saying("No."));
        let first = mcp.call("opencode_fire", task(&Script::new([Step::gate(&gate)]), &project)).ok();
        gate.wait_until_reached();
        let queued: Vec<Value> = (0..230).map(|_| queue(&mcp, &first, &unsent)).collect();

        mcp.call("opencode_session_abort", json!({ "id": first["sessionId"] })).ok_text();

        assert!(queued.iter().chain([&first]).all(|job| look(&mcp, job)["status"] == "cancelled"));
        assert_completed(&reply(&mcp, &first, &Script::saying("Again.")), "Again.");
        assert_eq!(unsent.requests().len(), 0);
    }
}
