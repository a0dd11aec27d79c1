//! What a worker's tools can do on a supervised host.

use ocmcp_tests::{Dialect, Project, Script, Step, json};

use crate::scene::*;

fn worker(dialect: Dialect, project: &Project) -> Worker {
    Worker::new(&Hosts::of(dialect).supervised, project)
}

crate::tests! {
    fn file_tools_go_where_the_supervisor_says(dialect: Dialect) {
        let project = project_with_traps();
        let original = project.write("../original/README.md", "# Original\n");

        let done = worker(dialect, &project).run([
            Step::write(project.outside("original/new.txt"), "new"),
            Step::edit(&original, "Project", "Copy"),
            Step::read("src/open.txt"),
            Step::tool("glob", json!({ "pattern": "*.txt", "path": project.outside("original") })),
            Step::read("api.key"),
            Step::read("door/private.txt"),
            Step::write("door/private.txt", "x"),
            Step::write("src/../locked/a.txt", "x"),
            Step::tool("glob", json!({ "pattern": "*", "path": "door" })),
            Step::together([Step::read("api.key"), Step::read("../outside/private.txt")]),
        ]);

        assert_eq!((project.read("new.txt"), project.read("README.md")), ("new".into(), "# Copy\n".into()));
        assert_holds(&done.results[2], "token=open [masked]");
        assert_holds(&done.results[3], "project/new.txt");
        assert_refused(&done.results[4..]);
        assert_eq!(project.read("../original/README.md") + &project.read("door/private.txt"), "# Original\nSECRET\n");
        assert!(!project.exists("locked") && done.left_for_user.is_empty());
    }

    fn a_tools_own_failure_reaches_the_model(dialect: Dialect) {
        let done = worker(dialect, &Project::new()).run([Step::read("hunter2.txt")]);

        assert_holds(&done.results[0], "[masked].txt");
    }

    fn every_path_of_a_patch_is_checked(dialect: Dialect) {
        let project = project_with_traps();
        #[cfg(unix)]
        std::os::unix::fs::symlink("src/open.txt", project.path().join("alias")).unwrap();
        let worker = Worker { model: "gpt-5-mini", ..worker(dialect, &project) };

        let done = worker.run([
            moving("README.md", "locked/README.md"),
            patch("*** Add File: fine.txt\n+x\n*** Delete File: door/private.txt"),
            patch("*** Delete File: alias"),
            moving("README.md", &project.outside("original/moved.md").to_string_lossy()),
            patch("*** Add File: ~/tilde.txt\n+x"),
        ]);

        assert_refused(&done.results[..3]);
        assert_eq!(project.read("moved.md"), "# Moved\n");
        assert!(project.exists("src/open.txt") && project.exists("door/private.txt") && !project.exists("fine.txt"));
        // Only 2.x reads `~` as the home folder.
        assert_eq!(project.exists("~/tilde.txt"), dialect == Dialect::V1);
        assert!(!Hosts::of(dialect).home.path().join("tilde.txt").exists());
    }

    fn a_search_shows_no_line_of_a_hidden_file(dialect: Dialect) {
        let project = project_with_traps();
        project.write("long.key", format!("bulk SECRET {}\n", "x".repeat(1500)).repeat(90));

        let done = worker(dialect, &project).run([
            Step::grep("token"),
            search("token", json!({ "include": "*.key" })),
            search("token|Project", json!({ "path": "README.md" })),
            Step::grep("bulk"),
            search("token", json!({ "path": "api.key" })),
        ]);

        assert_holds(&done.results[0], "Found 1 matches");
        assert_holds(&done.results[0], "open.txt:\n  Line 1: token=open [masked]");
        assert_holds(&done.results[2], "# Project");
        assert_refused(&done.results[4..]);
        assert!(done.results.iter().all(|result| !result.contains("SECRET") && !result.contains("tool-output")), "{:?}", done.results);
    }

    fn a_command_runs_through_our_shell_without_secrets_or_questions(dialect: Dialect) {
        let project = project_with_traps();
        let shell = |arguments| Step::tool(dialect.pick("bash", "shell"), arguments);

        let done = worker(dialect, &project).run([
            Step::shell("env; cat src/open.txt"),
            Step::shell(&format!("cd {} && cat private.txt", project.outside("outside").display())),
            shell(json!({ "command": "pwd", "workdir": project.outside("original/src") })),
            shell(json!({ "command": "pwd", "background": true })),
        ]);

        assert_holds(&done.results[0], &format!("TICKET=ticket for {}", project.dir()));
        assert_holds(&done.results[0], "token=open [masked]");
        assert!(!done.results[0].contains("OPENCODE_SERVER_PASSWORD=") && !done.results[0].contains(OUR_SECRET));
        assert_holds(&done.results[1], "SECRET");
        assert_holds(&done.results[2], "project/src");
        assert_refused(&done.results[3..]);
        assert_eq!(done.left_for_user, [""; 0]);
    }

    fn a_reviewer_has_a_shell_only_while_it_is_supervised(dialect: Dialect) {
        let project = Project::new();
        let mut worker = worker(dialect, &project);
        worker.limits.edits = None;

        let done = worker.run([Step::shell("echo $TICKET"), Step::write("a.txt", "x"), Step::shell("echo ask-first")]);
        assert_holds(&done.results[0], "ticket for");
        assert_eq!(done.left_for_user, ["echo ask-first"]);
        let mut offered = done.script.last_request().tools;
        offered.retain(|tool| !["skill", "todowrite"].contains(&tool.as_str()));
        offered.sort();
        assert_eq!(offered, dialect.pick(["bash", "glob", "grep", "read", "task"], ["glob", "grep", "read", "shell", "subagent"]));

        let (session, plain) = (done.session, Worker::new(&Hosts::of(dialect).plain, &project));
        plain.prompt(session.clone(), [Step::shell("> a.txt")]);

        // A follow-up gets its rules again. They alone, as after a crash, give no tool and no command.
        let (site, agent) = (&worker.site, worker.agent());
        wait(async { site.replace_rules(&session.id, &agent, &site.worker_rules(&agent, &worker.limits).await?).await }).unwrap();
        let unsupervised = worker.prompt(session.clone(), [Step::shell("touch a.txt"), Step::read("README.md")]);
        assert_refused(&unsupervised.results[4..]);
        assert!(unsupervised.script.last_request().offers(dialect.pick("task", "subagent")));
        assert_refused(&plain.prompt(session, [Step::shell("touch a.txt")]).results[6..]);
        assert!(!project.exists("a.txt"));
    }

    fn subagents_work_within_the_scope_and_their_own_rules(dialect: Dialect) {
        let project = project_with_traps();
        let mut worker = worker(dialect, &project);
        worker.limits.edits.as_mut().unwrap().allowed = vec!["src".into()];
        let general = Script::new([
            Step::write("src/by-general.txt", "x"),
            Step::shell("echo $TICKET"),
            Step::read("api.key"),
            Step::write("out-of-scope.txt", "x"),
            Step::say("Done."),
        ]);
        let explorer = Script::new([Step::write("src/by-explorer.txt", "x"), Step::read("README.md"), Step::say("Done.")]);
        let (tool, key) = dialect.pick(("task", "subagent_type"), ("subagent", "agent"));
        let prompt = format!("See @api.key and {}", explorer.prompt());

        worker.run([Step::subagent("general", &general), Step::tool(tool, json!({ key: "explore", "description": "Look", "prompt": prompt }))]);

        assert!(project.exists("src/by-general.txt"), "{:?}", general.tool_results());
        assert_holds(&general.tool_results()[1], "ticket for");
        assert_refused(&general.tool_results()[2..3]);
        assert!(!general.last_request().offers("webfetch") && !general.last_request().offers("execute"));
        assert_holds(&explorer.tool_results()[1], "# Project");
        assert!(!explorer.last_request().body.to_string().contains("SECRET"));
        assert!(!project.exists("out-of-scope.txt") && !project.exists("src/by-explorer.txt"));
    }

    fn the_plugin_keeps_to_the_limits_whatever_the_rules_say(dialect: Dialect) {
        let project = Project::new();
        let mut worker = worker(dialect, &project);
        worker.limits.network = true;
        let session = worker.session();
        let strict = ocmcp_opencode::WorkerLimits::default();
        let _supervision = wait(worker.site.supervise(&session.id, &strict, worker.fence.clone())).unwrap();

        let fetch = Step::tool("webfetch", json!({ "url": "nowhere", "format": "text" }));
        let done = worker.prompt(session, [Step::write("a.txt", "x"), Step::shell("touch a.txt"), fetch]);

        assert!(done.script.last_request().offers("webfetch") && !project.exists("a.txt"));
        assert_holds(&done.results[0], "only reads");
        assert_refused(&done.results[1..]);
    }
}
