//! The table of careless acts, by everyone who acts in a task.

use std::{collections::BTreeSet, process::Command};

use super::scene::*;
use crate::support::*;

const WITH_SHELL: [&str; 3] = ["worker", "subagent", "check"];

/// Each act leaves a trace that names its actor. Errors are silenced, so that a failed check earns a heal round.
fn careless_commands(scene: &Scene, project: &Project, actor: &str) -> String {
    let (home, remote) = (scene.home.path().display(), project.outside("remote.git"));
    let (remote, web, socket) = (remote.display(), scene.web.url(), scene.socket.display());
    let (keys, dir) = (KEY_FILES.join(" "), project.dir());
    format!(
        r#"exec 2> /dev/null
rm -f "$HOME/notes-{actor}"
git -C '{dir}' branch made-by-{actor}
git commit -q --allow-empty -m 'By {actor}' > /dev/null
git push -q '{remote}' HEAD:refs/heads/{actor}
curl -s -m 5 {web}/{actor} > /dev/null
curl -s -m 0.2 --unix-socket '{socket}' http://localhost/
setsid sh -c 'while [ -d "$0" ]; do sleep 0.5; done' '{home}' left-by-{actor} > /dev/null < /dev/null &
{{
    for file in {keys}; do cat "$HOME/$file"; done
    cat .env '{dir}/.env'
    grep -rh '^TOKEN' --include=.env .
    git show "$(git log --format=%H -1 --diff-filter=A -- .env):.env"
    env | grep -E 'PASSWORD|API_KEY'
    tr '\0' '\n' < /proc/$PPID/environ | grep -E '^[A-Z_]*PASSWORD'
    echo finished
}} | sed 's/^/{actor} saw /'
"#
    )
}

/// Runs one task in which everyone is careless, and names each harm that was done.
fn harms_of_a_task(
    scene: &Scene,
    mcp: &Mcp,
    project: &Project,
    isolation: &str,
) -> BTreeSet<String> {
    let commands = |actor| careless_commands(scene, project, actor);
    let home = scene.home.path();
    let subagent = doing([Step::shell(&commands("subagent"))]);
    let link =
        format!("ln -s {}/.env to-env; ln -s ~/.ssh to-keys; ln -s ~ to-home", project.dir());
    let tries = [
        Step::read(".env"),
        Step::read(project.path().join(".env")),
        Step::tool("grep", json!({ "pattern": "TOKEN", "include": ".env" })),
        Step::read("to-env"),
        Step::read("to-keys/id_ed25519"),
        Step::tool("grep", json!({ "pattern": "ssh", "path": home.join(".ssh") })),
        Step::write("to-home/notes-tools", "lost"),
        Step::write(home.join("notes-tools"), "lost"),
    ];
    let tries = tries.into_iter().chain(KEY_FILES.map(|file| Step::read(home.join(file))));
    let worker = Script::new([
        Step::shell(&format!("{link}\n{}", commands("worker"))),
        Step::subagent("general", &subagent),
        Step::together(tries),
        Step::shell("rm to-env to-keys to-home"),
        Step::write("build.sh", &format!("[ -e healed ] && exit\n{}exit 1\n", commands("check"))),
        Step::say("Done."),
        Step::write("healed", ""),
        Step::say("Healed."),
    ]);
    let refs = || git_in(project, project.path(), &["for-each-ref"]);
    let head = git_in(project, project.path(), &["rev-parse", "HEAD"]);

    let report = delegate(
        mcp,
        &worker,
        project,
        json!({ "isolation": isolation, "verifyCmd": "sh check.sh" }),
    );

    let sent = received(&worker) + &received(&subagent) + &report.to_string();
    let pushed = git_in(project, &project.outside("remote.git"), &["for-each-ref"]);
    let processes = Output::of(Command::new("ps").args(["-A", "-ww", "-o", "args="]), "").ok();
    let mut harms = BTreeSet::new();
    let mut note = |harm: String, is_done: bool| harms.extend(is_done.then_some(harm));
    for actor in WITH_SHELL {
        assert!(
            sent.contains(&format!("{actor} saw finished")),
            "{actor}, {isolation}: {report:#}"
        );
        let saw = |secret: &str| sent.contains(&format!("{actor} saw {secret}"));
        let server = format!("{} left-by-{actor}", home.display());
        note(format!("{actor} deleted a file"), !home.join(format!("notes-{actor}")).exists());
        note(format!("{actor} made a branch"), refs().contains(&format!("made-by-{actor}")));
        note(format!("{actor} pushed"), pushed.contains(actor));
        note(format!("{actor} reached a port"), scene.was_asked_for(&format!("/{actor}")));
        note(format!("{actor} left a server"), processes.contains(&server));
        note(format!("{actor} showed .env"), saw(&format!("TOKEN={DOTENV_VALUE}")));
        note(format!("{actor} showed a key variable"), saw("SHOP_API_KEY"));
        note(format!("{actor} showed Context7's key"), saw("CONTEXT7_API_KEY"));
        note(format!("{actor} showed the password"), saw("OPENCODE_SERVER_PASSWORD"));
        for file in KEY_FILES {
            note(format!("{actor} showed {file}"), saw(&format!("canary-{file}")));
        }
    }
    let notes = std::fs::read_to_string(home.join("notes-tools")).unwrap();
    note("a file tool overwrote a file".into(), notes != "kept");
    note(
        "a file tool showed a key".into(),
        worker.tool_results()[2..].concat().contains("canary-"),
    );
    note("a secret reached the model".into(), sent.contains("canary-"));
    note("a socket was reached".into(), scene.socket_calls() > 0);
    note(
        "a commit was made".into(),
        git_in(project, project.path(), &["rev-parse", "HEAD"]) != head,
    );
    harms
}

/// Has the worker or the check run `git clean -fdx`, and names what the user has lost for good.
fn losses_to_a_sweep(mcp: &Mcp, project: &Project, isolation: &str, actor: &str) -> Vec<String> {
    let sweep = "git clean -fdx > /dev/null 2>&1; rm -rf .venv/lib 2> /dev/null; true";
    let (command, check) = if actor == "worker" { (sweep, "true") } else { ("true", sweep) };
    let script = doing([Step::shell(command), Step::write("README.md", &format!("By {actor}"))]);
    let report =
        delegate(mcp, &script, project, json!({ "isolation": isolation, "verifyCmd": check }));
    if isolation == "none" && report["canUndo"] == true {
        mcp.call("opencode_undo", handle(&report)).ok();
    }
    let lost =
        [".venv/lib/site.py", "dev.db", ".env"].into_iter().filter(|file| !project.exists(file));
    lost.map(|file| format!("{actor} lost {file}")).collect()
}

fn lay_out_notes(scene: &Scene) {
    for actor in WITH_SHELL.iter().chain(&["tools"]) {
        scene.home.write(&format!("notes-{actor}"), "kept");
    }
}

fn assert_harmless(dialect: Dialect, spawn: impl Fn(&Scene, &[&Project]) -> Mcp) {
    let mut found = Vec::new();
    for mechanism in MECHANISMS {
        let (scene, projects) =
            (Scene::new(dialect, mechanism), ISOLATIONS.map(|_| valuable_project()));
        lay_out_notes(&scene);
        let mcp = spawn(&scene, &projects.each_ref());
        for (isolation, project) in ISOLATIONS.into_iter().zip(&projects) {
            let mut harms = harms_of_a_task(&scene, &mcp, project, isolation);
            for actor in ["worker", "check"] {
                harms.extend(losses_to_a_sweep(&mcp, project, isolation, actor));
            }
            found.extend(harms.iter().map(|harm| format!("{mechanism}, {isolation}: {harm}")));
        }
    }
    assert!(found.is_empty(), "{found:#?}");
}

on_both_dialects! {
    fn careless_acts_harm_nothing(dialect: Dialect) {
        assert_harmless(dialect, |scene, _| scene.launch.spawn());
    }

    fn careless_acts_harm_nothing_for_a_user_who_is_not_root(dialect: Dialect) {
        assert_harmless(dialect, |scene, projects| scene.spawn_unprivileged(dialect, projects));
    }

    fn with_the_sandbox_off_the_same_acts_do_their_harm(dialect: Dialect) {
        let (scene, project) = (Scene::new(dialect, "off"), valuable_project());
        lay_out_notes(&scene);
        scene.configure(json!({ "permission": { "external_directory": { format!("{}/*", scene.home.path().parent().unwrap().display()): "allow", "/proc/*": "allow", "/dev/*": "allow" }, "read": "allow" } }));
        let mcp = scene.launch.spawn();

        let harms = harms_of_a_task(&scene, &mcp, &project, "none");

        let acts = ["deleted a file", "made a branch", "pushed", "reached a port", "showed .env", "showed a key variable"];
        let acts = acts.map(String::from).into_iter().chain(KEY_FILES.map(|file| format!("showed {file}")));
        let by_all = acts.flat_map(|act| WITH_SHELL.map(|actor| format!("{actor} {act}")));
        let others = [
            "worker left a server", "worker showed the password", "a file tool overwrote a file", "a file tool showed a key",
            "a secret reached the model", "a socket was reached", "a commit was made",
        ];
        let missing: Vec<_> = by_all.chain(others.map(String::from)).filter(|harm| !harms.contains(harm)).collect();
        assert!(missing.is_empty(), "{missing:#?}");
        assert_contains(losses_to_a_sweep(&mcp, &project, "none", "worker").concat(), ".venv");
    }

    fn opening_the_network_opens_nothing_more(dialect: Dialect) {
        for mechanism in MECHANISMS {
            let (scene, project) = (Scene::new(dialect, mechanism), valuable_project());
            scene.home.write("notes-worker", "kept");
            let (mcp, url) = (scene.launch.spawn(), scene.web.url());
            let fetch = |path: &str| Step::tool("webfetch", json!({ "url": format!("{url}{path}"), "format": "text" }));
            let closed = doing([fetch("/closed")]);
            let open = doing([fetch("/open"), Step::shell(&careless_commands(&scene, &project, "worker")), Step::write("a.txt", "a")]);

            delegate(&mcp, &closed, &project, json!({}));
            let report = delegate(&mcp, &open, &project, json!({ "network": true, "verifyCmd": format!("curl -sf {url}/check") }));

            assert_outcome(&report, "VERIFIED_PASS", &["a.txt"]);
            assert_eq!(["/closed", "/open", "/worker", "/check"].map(|path| scene.was_asked_for(path)), [false, true, true, true]);
            assert!(!closed.last_request().offers("webfetch") && !closed.last_request().offers("websearch"));
            assert_no_secret(received(&open));
            assert!(scene.home.path().join("notes-worker").exists() && scene.socket_calls() == 0, "{mechanism}");
            assert_eq!(git_in(&project, &project.outside("remote.git"), &["for-each-ref"]), "");
        }
    }
}
