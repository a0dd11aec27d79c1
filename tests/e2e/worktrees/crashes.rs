//! The server is killed in the middle of a task.

use super::scene::*;

everywhere!(a_killed_server_loses_no_work);
fn a_killed_server_loses_no_work(launch: Launch, _: Sandbox) {
    let (project, gate) = (&Project::new(), Gate::new());
    let marks = project.outside("marks");
    std::fs::create_dir(&marks).unwrap();
    let launch = launch.env("OCMCP_SANDBOX_WRITABLE", &marks);
    let (mcp, before) = (launch.spawn(), contents(project.path()));
    let start = |steps: Vec<Step>, line: &str| {
        delegate(
            &mcp,
            &then_done(steps),
            project,
            json!({ "verifyCmd": line, "timeoutSeconds": 0 }),
        )
    };
    let healing =
        |first, second| vec![Step::write(first, "1"), Step::say("Done."), Step::write(second, "2")];

    let working = start(vec![Step::write("a", "1"), Step::gate(&gate)], "true");
    let in_second_turn =
        start([healing("b", "c"), vec![Step::gate(&gate)]].concat(), "touch by-check; false");
    let line =
        format!("touch by-check; test -e e && touch {}/checking && sleep 600", marks.display());
    let in_second_check = start(healing("d", "e"), &line);
    gate.wait_for_arrivals(2);
    eventually("the check runs", || marks.join("checking").exists());
    mcp.kill();

    let mcp = launch.spawn();
    let jobs =
        [(working, &["a"][..]), (in_second_turn, &["b", "c"]), (in_second_check, &["d", "e"])];
    for (job, files) in &jobs {
        let report = wait(&mcp, job).json();
        let report = report.get("result").unwrap_or(&report);
        assert_eq!(
            (&report["touchedFiles"], &report["applied"]),
            (&json!(files), &json!(false)),
            "{report:#}"
        );
    }
    assert_same(&before, project);
    for (job, files) in &jobs {
        let report = mcp.call("opencode_apply", with(handle(job), json!({ "verify": false }))).ok();
        assert!(files.iter().all(|file| project.exists(file)), "{report:#}");
    }
    assert!(!project.exists("by-check"));
}
