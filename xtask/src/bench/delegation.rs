//! A delegated edit beside `opencode run`, and its snapshots beside `git status`.

use std::time::Instant;

use anyhow::Result;
use ocmcp_tests::{Home, Host, Launch, Project, json, prerequisites};
use ocmcp_tree::Store;

use super::{Case, Ways, medians, report, tasks::prompt, timed, trees::git_status};

pub fn edit(host: &Host, project: &Project, files: usize) {
    let dialect = host.dialect();
    let ways = Ways::open(Launch::with_own_host(dialect).cwd(project.path()));
    // Without the flag, 2.x would leave a service running.
    let flags =
        dialect.pick(&["run", "--title", "t"][..], &["run", "--title", "t", "--standalone"]);
    let opencode = Launch::with_own_host(dialect)
        .cwd(project.path())
        .program(prerequisites::opencode(dialect));
    let floor = || {
        timed(|| {
            assert!(opencode.run_with_input(flags, &prompt(1, "Done.")).ok().contains("Done."))
        })
    };
    let arguments = || json!({ "brief": prompt(1, "Done.") });
    let case = Case { tool: "opencode_delegate", arguments: &arguments, proof: "canUndo" };
    let name = format!("A small edit, {files} files, {dialect}");
    ways.compare(&name, 5, ("`opencode run`", &floor), case);
    let arguments = || {
        let report = ways.stdio.call("opencode_delegate", json!({ "brief": prompt(1, "Done.") }));
        json!({ "jobId": report.ok()["jobId"] })
    };
    let case = Case { tool: "opencode_undo", arguments: &arguments, proof: "0.txt" };
    let name = format!("`opencode_undo`, {files} files, {dialect}");
    ways.compare(&name, 3, ("`git status`", &|| git_status(project)), case);
}

pub fn snapshots(project: &Project, files: usize) -> Result<()> {
    let both = |state: &Store| {
        timed(|| {
            let before = state.snapshot(project.path()).expect("a snapshot");
            project.write("README.md", format!("{:?}", Instant::now()));
            assert_eq!(before.changes().expect("the changes").paths(), ["README.md"]);
        })
    };
    let open = |home: &Home| Store::open(home.path()).expect("a state folder");
    let home = Home::new();
    let store = Store::open(home.path())?;
    let first_ever = || {
        let home = Home::new();
        both(&open(&home))
    };
    let [status, ours @ ..] = medians(
        9,
        [&|| git_status(project), &|| both(&store), &|| both(&open(&home)), &first_ever],
    );
    for (when, time) in ["", ", in a new process", ", the first time"].into_iter().zip(ours) {
        report::compare(
            &format!("Both snapshots, {files} files{when}"),
            ("`git status`", status),
            &[time],
        );
    }
    Ok(())
}
