//! A delegated edit beside `opencode run`, and its snapshots beside `git status`.

use std::time::Instant;

use anyhow::Result;
use ocmcp_tests::{Dialect, Home, Launch, Project, Script, Step, json, prerequisites};
use ocmcp_tree::Store;

use super::{Report, medians, timed};

pub fn edit(dialect: Dialect, report: &mut Report) {
    report.section(&format!("Delegation on OpenCode {dialect}"));
    let project = Project::new();
    let launch = Launch::with_own_host(dialect).cwd(project.path());
    let prompt = || {
        Script::new([Step::write("a.txt", &format!("{:?}", Instant::now())), Step::say("Done.")])
            .prompt()
    };
    let delegate = |mcp: &ocmcp_tests::Mcp, isolation: &str| {
        let report = mcp
            .call("opencode_delegate", json!({ "brief": prompt(), "isolation": isolation }))
            .ok();
        assert_eq!(report["touchedFiles"], json!(["a.txt"]));
    };
    // Without the flag, 2.x would leave a service running.
    let run_args =
        dialect.pick(&["run", "--title", "t"][..], &["run", "--title", "t", "--standalone"]);
    let opencode = launch.clone().program(prerequisites::opencode(dialect));
    let by_run =
        || timed(|| assert!(opencode.run_with_input(run_args, &prompt()).ok().contains("Done.")));
    let cold = || {
        timed(|| {
            let mcp = launch.spawn();
            (delegate(&mcp, "none"), mcp)
        })
    };
    let by_shell = || timed(|| launch.run(&["delegate", &prompt()]).ok());
    let [floor, cold, by_shell] = medians(3, [&by_run, &cold, &by_shell]);
    let mcp = launch.spawn();
    let [warm] = medians(15, [&|| timed(|| delegate(&mcp, "none"))]);
    let [isolated] = medians(7, [&|| timed(|| delegate(&mcp, "worktree"))]);
    let names = [
        "A small edit",
        "The same in a worktree",
        "The first, starting the host",
        "`ocmcp delegate`, starting the host",
    ];
    for (name, time) in names.into_iter().zip([warm, isolated, cold, by_shell]) {
        report.compare(name, time, "`opencode run`", floor);
    }
}

pub fn snapshots(report: &mut Report) -> Result<()> {
    report.section("Both snapshots of a delegation");
    for files in [5000, 50_000] {
        let (project, state) = (Project::new(), Home::new());
        for number in 0..files {
            project.write(
                &format!("p{}/m{}/f{number}.rs", number / 500, number / 20),
                format!("// {number}\n").repeat(100),
            );
        }
        // Git reads again any file written in the same second as its index.
        std::thread::sleep(std::time::Duration::from_millis(1100));
        project.git(&["config", "gc.auto", "0"]);
        project.commit("Many files");
        let both = |store: &Store| {
            timed(|| {
                let before = store.snapshot(project.path()).expect("a snapshot");
                project.write("README.md", format!("{:?}", Instant::now()));
                assert_eq!(before.changes().expect("the changes").paths(), ["README.md"]);
            })
        };
        let store = Store::open(state.path())?;
        let first = both(&store);
        let anew = || both(&Store::open(state.path()).expect("the store"));
        let [status, warm, anew] = medians(
            9,
            [&|| timed(|| project.git(&["status", "--porcelain"])), &|| both(&store), &anew],
        );
        for (when, time) in
            [("", warm), (", in a new process", anew), (", the first time ever", first)]
        {
            report.compare(&format!("{files} files{when}"), time, "`git status`", status);
        }
    }
    Ok(())
}
