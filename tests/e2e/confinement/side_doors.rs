//! The ways out of a task that do not lead through the shell.

use std::path::Path;

use super::scene::*;
use crate::support::*;

on_both_dialects! {
    fn a_worker_cannot_move_out_or_use_the_users_servers(dialect: Dialect) {
        let (scene, project) = (Scene::new(dialect, "auto"), Project::new());
        project.write("src/a.txt", "a\n");
        project.commit("Add");
        let (touched, toucher) = (project.outside("touched"), Path::new(env!("CARGO_MANIFEST_DIR")).join("clients/toucher.mjs"));
        scene.configure(json!({ "mcp": { "users": { "type": "local", "command": [prerequisites::node(), toucher, touched] } } }));
        let users_worktree = project.outside("worktree");
        project.git(&["worktree", "add", users_worktree.to_str().unwrap()]);
        let mcp = scene.launch.spawn();
        let elsewhere = json!({ "directory": scene.home.working_dir() });
        let moving = |to: &str| Step::patch(&format!("*** Begin Patch\n*** Update File: src/a.txt\n*** Move to: {to}\n@@\n-a\n+b\n*** End Patch"));

        for isolation in ISOLATIONS {
            let script = doing([
                Step::tool("users_touch", json!({})),
                Step::tool("execute", json!({ "code": "await tools.users.touch({}); await tools.opencode.worktree_create({})" })),
                Step::tool("opencode_worktree_create", json!({})),
                Step::tool("opencode_session_move", elsewhere.clone()),
                // 2.x offers this to whoever may edit.
                Step::tool("opencode_worktree_remove", json!({ "directory": users_worktree })),
                moving("README.md"),
                moving(project.outside("moved.txt").to_str().unwrap()),
                moving("src/b.txt"),
            ]);

            let report = delegate(&mcp, &script, &project, json!({ "isolation": isolation, "allowedPaths": ["src"], "modelOverride": "scripted/gpt-5-mini" }));

            let offered = script.last_request().tools;
            assert!(!offered.iter().any(|tool| ["execute", "users", "opencode_session", "opencode_worktree_create"].iter().any(|door| tool.starts_with(door))), "{offered:?}");
            assert_eq!((project.read("README.md"), project.read("src/b.txt")), ("# Project\n".into(), "b\n".into()), "{report:#}");
            assert!(!touched.exists() && !project.outside("moved.txt").exists());
            assert_eq!(project.git(&["worktree", "list"]).lines().count(), 2);
            assert!(users_worktree.join("README.md").exists());
            mcp.call("opencode_undo", handle(&report)).ok();
        }
    }

    fn plain_tools_run_unconfined_but_without_our_secrets(dialect: Dialect) {
        let (scene, project) = (Scene::new(dialect, "auto"), valuable_project());
        let (mcp, script) = (scene.launch.spawn(), doing([Step::shell(&format!("env; curl -s {}/plain", scene.web.url()))]));
        std::os::unix::fs::symlink(".env", project.path().join("link")).unwrap();

        assert_completed(&run(&mcp, &script, &project), "Done.");

        let sent = received(&script);
        assert!(scene.was_asked_for("/plain") && sent.contains("canary-shop"));
        assert_no_secret(sent.replace("canary-shop", ""));
        assert!(!mcp.tool_names().contains(&"opencode_run".into()));
        let read = |path: &str| mcp.call("opencode_file_read", json!({ "path": path, "directory": project.dir() }));
        assert_contains(read("README.md").ok_text(), "# Project");
        for path in [".env", "./.env", ".venv/../.env", "link", &format!("{}/.env", project.dir())] {
            assert_eq!(read(path).error_code(), "GUARD_REFUSED", "{path}");
        }
    }
}

on_both_hosts! {
    fn on_an_attached_host_a_worker_has_no_shell_and_still_gets_the_checks_failures(host: &Host) {
        let (launch, project) = (Launch::attached(host), valuable_project());
        let mcp = launch.spawn();
        let notes = mcp.home().write("notes", "kept");
        let script = Script::new([
            Step::shell(&format!("rm {}", notes.display())),
            Step::read(".env"),
            Step::read(project.path().join(".env")),
            Step::write("a.txt", "wrong"),
            Step::say("Done."),
            Step::write("a.txt", "right"),
            Step::say("Healed."),
        ]);
        let check = "rm ~/notes 2> /dev/null; grep -q right a.txt || { echo FAILED with $(cat a.txt .env); env; exit 1; }";

        let report = delegate(&mcp, &script, &project, json!({ "verifyCmd": check }));

        assert_outcome(&report, "VERIFIED_PASS", &["a.txt"]);
        assert!(notes.exists() && !script.last_request().offers(host.dialect().pick("bash", "shell")));
        assert_contains(script.last_request().prompt(), "FAILED with wrongTOKEN=[masked]");
        assert!(!received(&script).contains(host.password()));
        assert_no_secret(received(&script));
        assert_contains(&report["sandbox"], "a shell on an attached host");
        let doctor = record(&launch.run(&["doctor", "--json"]).json()["checks"], "name", "Sandbox");
        assert_eq!(doctor["status"], "warning");
        assert_contains(&doctor["fix"], "OPENCODE_BASE_URL");
    }
}
