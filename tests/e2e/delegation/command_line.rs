//! Delegating from a script, and as a person at a terminal.

use super::*;

on_both_hosts! {
    fn the_command_line_takes_flags_or_json_and_tells_the_outcome_by_its_exit_code(host: &Host) {
        let project = Project::new();
        let launch = without_sandbox(host).cwd(project.path());
        let sneaking = Script::new([Step::shell("touch c.txt"), Step::say("Done.")]);

        let passed = launch.run(&["delegate", &writing("a.txt", "a").prompt(), "--allow", "a.txt", "--verify", "test -f a.txt"]);
        let failed = launch.run(&["delegate", &json!({ "brief": writing("d.txt", "d").prompt(), "verifyCmd": "false", "maxHealRetries": 0 }).to_string()]);
        let breached = launch.run(&["delegate", &sneaking.prompt(), "--allow", "a.txt"]);
        let reading = launch.run(&["delegate", "--read-only", &writing("b.txt", "b").prompt()]);
        let wrong = launch.run(&["delegate", "{}"]);

        assert_outcome(&passed.json(), "VERIFIED_PASS", &["a.txt"]);
        assert_eq!([passed.code, failed.code, breached.code, wrong.code], [0, 3, 7, 2].map(Some));
        assert_eq!((&reading.json()["touchedFiles"], project.exists("b.txt")), (&Value::Null, false));
    }

    fn a_person_answers_the_worker_reads_the_diff_and_undoes_step_by_step(host: &Host) {
        let project = Project::new();
        let (launch, outside) = (without_sandbox(host).cwd(project.path()), project.outside("outside.txt"));
        launch.run(&["delegate", &writing("first.txt", "1").prompt()]).ok();
        let script = Script::new([Step::question("Which colour?", &["Red", "Blue"]), Step::write(&outside, "x"), Step::write("second.txt", "two\n"), Step::say("Painted\u{1b}]0;it.")]);

        let mut terminal = launch.on_terminal(&["delegate", &script.prompt()]);
        terminal.wait_for("2. Blue");
        terminal.type_line("2");
        terminal.wait_for("Allow it once?");
        terminal.type_line("y");
        let (code, shown) = terminal.finish();

        assert!(code == Some(0) && outside.exists() && shown.contains("Painted\u{fffd}]0;it.") && shown.contains("ocmcp undo job_"), "{shown}");
        assert_contains(&script.requests()[1].body["messages"].as_array().unwrap().last().unwrap()["content"], "Blue");
        let listed = launch.run(&["jobs"]).ok();
        assert_contains(launch.run(&["jobs", listed.split(' ').next().unwrap()]).ok(), "+two");
        for file in ["second.txt", "first.txt"] {
            assert_contains(launch.run(&["undo"]).ok(), &format!("Removed: {file}\n"));
        }
        assert_contains(launch.run(&["undo"]).stderr, "No recent delegation");
        assert_eq!(launch.run(&["jobs"]).ok().matches("  undone ").count(), 2);

        for script in [writing("kept.txt", "1"), Script::saying("I cannot.")] {
            launch.run(&["delegate", &script.prompt()]);
        }
        assert_eq!((launch.run(&["undo"]).code, project.exists("kept.txt")), (Some(1), true));
    }
}

on_both_dialects! {
    fn an_interrupted_delegation_reports_its_changes_and_holds_them(dialect: Dialect) {
        let (project, gate) = (Project::new(), Gate::new());
        let launch = Launch::with_own_host(dialect).cwd(project.path());
        let mut terminal = launch.on_terminal(&["delegate", &Script::new([Step::write("half.txt", "x"), Step::gate(&gate)]).prompt()]);
        gate.wait_until_reached();

        terminal.interrupt();

        let (code, shown) = terminal.finish();
        assert!(code == Some(130) && shown.contains("CANCELLED") && shown.contains("half.txt"), "{shown}");
        assert!(!project.exists("half.txt"));
        launch.run(&["apply"]).ok();
        assert!(project.exists("half.txt"));
    }
}
