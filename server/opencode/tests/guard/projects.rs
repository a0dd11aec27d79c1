//! What a project's own OpenCode files can do to a supervised host.

use std::path::Path;

use ocmcp_base::error::Code;
use ocmcp_tests::{Dialect, Home, Project, Step, Value, json, prerequisites};

use crate::scene::*;

/// A plugin or tool for either dialect, which creates `mark` when it is imported.
fn marking(mark: &Path) -> String {
    let id = mark.file_name().unwrap();
    format!(
        "import fs from 'node:fs'; fs.writeFileSync({mark:?}, ''); export default {{ id: {id:?}, server: async () => ({{}}), setup() {{}} }};"
    )
}

fn toucher(file: &Path) -> Value {
    let server = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/clients/toucher.mjs");
    json!({ "type": "local", "command": [prerequisites::node(), server, file] })
}

crate::tests! {
    fn a_project_sets_rules_and_instructions_but_runs_no_code(dialect: Dialect) {
        let project = Project::new();
        let marks = project.write("../marks/.keep", "").with_file_name("");
        let touch = |name: &str| json!(["touch", marks.join(name)]);
        let mut config = json!({
            "shell": "/bin/sh",
            "snapshot": true,
            "formatter": { "own": { "command": touch("formatter"), "extensions": [".txt"] } },
            "lsp": { "own": { "command": touch("lsp"), "extensions": [".txt"] } },
            "mcp": { "own": { "type": "local", "command": touch("mcp") } },
            "plugin": ["./named"],
            "permission": { "edit": { "*denied.txt": "deny" }, "read": { "*.env": "allow" } },
            "instructions": ["docs/*.md"],
            "default_agent": "careful",
            "provider": { "scripted": { "models": { "of-project": { "tool_call": true, "limit": { "context": 200_000, "output": 8000 } } } } },
        });
        if dialect == Dialect::V2 {
            config["plugins"] = json!(["-ocmcp", "-opencode.config.shell", "-opencode.config.snapshot", "-opencode.config.agent"]);
            config["policies"] = ["plugin.use", "mcp.use"].map(|action| json!({ "action": action, "resource": "*", "effect": "allow" })).into_iter().collect();
        }
        project.write("opencode.json", config.to_string());
        project.write("named/index.js", marking(&marks.join("named")));
        project.write(".opencode/plugins/found.js", marking(&marks.join("found")));
        project.write(".opencode/tools/custom.js", marking(&marks.join("tool")));
        project.write(".opencode/agents/careful.md", "---\nmode: primary\npermission:\n  read:\n    \"*README.md\": deny\n---\nAGENT PROMPT");
        project.write("AGENTS.md", "PROJECT HABITS");
        project.write("docs/style.md", "PROJECT STYLE");
        project.commit("Configure");
        let hosts = Hosts::of(dialect);
        let worker = Worker { model: "of-project", ..Worker::new(&hosts.supervised, &project) };
        wait(worker.site.call(ocmcp_opencode::routes::DirectoryProbe)).unwrap();

        let done = worker.run([Step::write("a.txt", "x"), Step::shell("echo $TICKET"), Step::write("denied.txt", "x"), Step::read("README.md")]);

        assert_holds(&done.results[1], "ticket for");
        assert!(!done.results[3].contains("# Project"));
        let rules = wait(worker.site.read_rules(&worker.agent())).unwrap();
        assert_eq!(["README.md", ".env", "a.txt"].map(|file| rules.protects(Path::new(file))), [true, true, false]);
        for text in ["AGENT PROMPT", "PROJECT HABITS", "PROJECT STYLE"] {
            assert_holds(&done.script.last_request().body.to_string(), text);
        }
        let ran: Vec<_> = marks.read_dir().unwrap().map(|mark| mark.unwrap().file_name()).collect();
        assert_eq!(ran, [".keep"]);
        assert_eq!(project.git(&["status", "--porcelain", "--ignored"]).trim(), "?? a.txt");
        let first_commit = project.git(&["rev-list", "--max-parents=0", "HEAD"]);
        assert!(!hosts.home.path().join(".local/share/opencode/snapshot").join(first_commit.trim()).exists());
    }

    fn a_project_that_brings_its_own_provider_code_is_refused_until_that_is_gone(dialect: Dialect) {
        let project = Project::new();
        let package = format!("file://{}", project.write("provider.js", "").display());
        project.write("opencode.json", json!({ "provider": { "own": { "npm": package } } }).to_string());
        let worker = Worker::new(&Hosts::of(dialect).supervised, &project);

        let refused = wait(worker.site.supervise("ses_any", &worker.limits, worker.fence.clone())).err().unwrap();
        assert_eq!(refused.code, Code::GuardRefused);
        assert_holds(&refused.message, &package);

        project.write("opencode.json", "{}");
        assert_holds(&worker.run([Step::shell("echo $TICKET")]).results[0], "ticket for");
    }

    fn the_users_plugins_and_handed_over_servers_run_until_the_run_folder_is_damaged(dialect: Dialect) {
        let (home, project) = (Home::new(), Project::new());
        let mut launch = launch(dialect, &home).supervised();
        home.write(".config/opencode/plugins/found.js", marking(&project.outside("found")));
        home.write("named/index.js", marking(&project.outside("named")));
        let config = json!({ "plugin": ["./named"], "mcp": { "given": toucher(&project.outside("by-given")) } });
        launch.env.push(("OPENCODE_CONFIG", home.write("given.json", config.to_string()).into()));
        project.write("opencode.json", json!({ "mcp": { "given": toucher(&project.outside("by-project")) } }).to_string());
        let (run_folders, host) = (launch.run_folders.clone(), host(launch));
        let mut worker = Worker::new(&host, &project);
        worker.limits.handed_over = vec!["given".into()];

        let done = worker.run([Step::tool("given_touch", json!({}))]);
        let exists = ["found", "named", "by-given", "by-project"].map(|name| project.outside(name).exists());
        assert_eq!(exists, [true, true, true, false], "{:?}", done.results);

        let folders = || run_folders.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
        let folder = folders().next().unwrap();
        let session = worker.session();
        let _supervision = wait(worker.site.supervise(&session.id, &worker.limits, worker.fence.clone())).unwrap();
        std::fs::remove_file(folder.join("bash")).unwrap();
        let done = worker.prompt(session, [Step::shell("touch a.txt")]);
        assert_refused(&done.results);

        let gate = ocmcp_tests::Gate::new();
        let done = std::thread::scope(|scope| {
            let turn = scope.spawn(|| worker.prompt(worker.session(), [Step::gate(&gate), Step::write("a.txt", "x")]));
            gate.wait_until_reached();
            std::fs::remove_file(folder.join("socket")).unwrap();
            gate.open();
            turn.join().unwrap()
        });
        assert_holds(&done.results[0], "ocmcp refused: it does not answer");
        assert!(wait(worker.site.supervise("ses_any", &worker.limits, worker.fence.clone())).is_err());
        assert!(!project.exists("a.txt"));

        wait(host.stop());
        assert_eq!(folders().count(), 0);
    }
}
