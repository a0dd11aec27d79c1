//! The time that the sandbox adds to a command.

use std::{process::Command, time::Duration};

use anyhow::Result;
use ocmcp_sandbox::{Mechanism, Policy, Sandbox, Tree, key_stores, probe};
use ocmcp_tests::{Home, Host, Launch, Output, Project, Script, Step, json};

use super::{medians, ours, report, timed};

const COMMANDS: u32 = 20;

pub fn run(hosts: &[Host]) -> Result<()> {
    let home = Home::new();
    let scratch = home.path().join("sandbox");
    let mechanisms = Mechanism::ALL.into_iter().filter(|it| probe(Some(*it), &scratch).is_ok());
    let mechanisms: Vec<_> = mechanisms.collect();
    report::section_with(
        "Time added to a command",
        &["Measure", "Unconfined", "Confined", "Added (target 10 ms)"],
    );
    for &mechanism in &mechanisms {
        one_command(mechanism, &home)?;
    }
    for host in hosts {
        mechanisms.iter().for_each(|&mechanism| workers_command(host, mechanism));
    }
    Ok(())
}

fn one_command(mechanism: Mechanism, home: &Home) -> Result<()> {
    let project = Project::new();
    project.write("node_modules/a/index.js", "");
    let environment: Vec<_> =
        home.variables().into_iter().map(|(name, value)| (name.into(), value)).collect();
    let tree = Tree::InPlace { root: project.path().into(), layered: vec!["node_modules".into()] };
    let policy = Policy {
        hidden: key_stores(home.path(), &environment),
        environment,
        ..Policy::new(tree, home.path().join("sandbox"))
    };
    let key = home.write(".ssh/id_ed25519", "key");
    let sandbox = Sandbox::start(mechanism, &policy)?;
    let line = format!("read -r text < '{}'; echo \"[$text]\"", key.display());
    // The output proves that the command ran, and that only the unconfined one could read the key.
    let time = |command: &mut Command, expected: &str| {
        command.current_dir(project.path());
        timed(|| assert_eq!(Output::of(command, "").ok().trim(), expected))
    };
    let [free, confined] = medians(
        100,
        [&|| time(Command::new("bash").args(["-c", &line]), "[key]"), &|| {
            time(&mut sandbox.command(["bash", "-c", &line]), "[]")
        }],
    );
    row(&format!("One `bash -c`, {}", mechanism.name()), free, confined);
    Ok(())
}

/// The project has no repository, so the unguarded host takes no snapshots that would hide our cost.
fn workers_command(host: &Host, mechanism: Mechanism) {
    let project = Project::without_git();
    let launch = ours(Launch::with_own_host(host.dialect()));
    let (mcp, api) =
        (launch.env("OCMCP_SANDBOX", mechanism.name()).spawn(), host.api(project.path()));
    let time = |send: &dyn Fn(String)| {
        project.write("runs", "");
        let commands = (0..COMMANDS).map(|number| Step::shell(&format!("echo {number} >> runs")));
        let script = Script::new(commands.chain([Step::say("Done.")]));
        let time = timed(|| send(script.prompt()));
        assert_eq!(project.read("runs").lines().count(), COMMANDS as usize);
        time / COMMANDS
    };
    let guarded = |brief| {
        let report =
            mcp.call("opencode_delegate", json!({ "brief": brief, "directory": project.dir() }));
        assert!(report.ok()["sandbox"].to_string().contains(mechanism.name()), "{}", report.text);
    };
    let [free, confined] =
        medians(5, [&|| time(&|prompt| drop(api.run(&prompt))), &|| time(&guarded)]);
    row(
        &format!("A worker's step with a command, {}, {}", mechanism.name(), host.dialect()),
        free,
        confined,
    );
}

fn row(name: &str, free: Duration, confined: Duration) {
    let added = (confined.as_secs_f64() - free.as_secs_f64()) * 1000.0;
    println!("| {name} | {free:.1?} | {confined:.1?} | {added:.1} ms |");
}
