//! Hosts without supervision: an attached one is no different to a worker.

use ocmcp_tests::{Dialect, Project, Step, json};

use crate::scene::*;

crate::tests! {
    fn a_plain_shell_sees_neither_the_hosts_password_nor_our_secrets(dialect: Dialect) {
        let project = Project::new();
        // 1.x tries to install a package here, and must not wait long for the dead registry.
        project.write(".opencode/.keep", "");
        let worker = Worker::new(&Hosts::of(dialect).plain, &project);
        let session = wait(worker.site.create_session(Some("Test"), None, (None, None), &[])).unwrap();

        let variables = &worker.prompt(session, [Step::shell("env")]).results[0];

        assert_holds(variables, "HOME=");
        for name in ["OPENCODE_SERVER_PASSWORD", OUR_SECRET, "TICKET", "fetch_retries"] {
            assert!(!variables.contains(&format!("{name}=")), "{name}");
        }
    }

    fn vetting_closes_links_and_searches_and_leaves_the_users_questions(dialect: Dialect) {
        let project = project_with_traps();
        project.write("ask-first.txt", "x");

        let done = Worker::new(&Hosts::of(dialect).plain, &project).run([
            Step::write("new.txt", "new"),
            search("token", json!({ "path": "src" })),
            search("token", json!({ "include": "*.txt" })),
            Step::read("ask-first.txt"),
            Step::grep("token"),
            search("token", json!({ "path": "door" })),
            Step::read("door/private.txt"),
            Step::write("door/private.txt", "x"),
            Step::read(project.outside("outside/private.txt")),
            Step::together([Step::read("api.key"), Step::read("README.md")]),
        ]);

        assert_eq!(project.read("new.txt") + &project.read("door/private.txt"), "newSECRET\n");
        done.results[1..3].iter().for_each(|found| assert_holds(found, "token=open"));
        assert_eq!(done.left_for_user, ["ask-first.txt"]);
        assert_refused(&done.results[4..10]);
        assert_holds(&done.results[10], "# Project");
        let request = done.script.last_request();
        assert!(!["bash", "shell", "task", "subagent", "execute", "webfetch"].iter().any(|tool| request.offers(tool)));
    }

    fn vetting_checks_where_a_patch_moves_a_file(dialect: Dialect) {
        let project = project_with_traps();
        let worker = Worker { model: "gpt-5-mini", ..Worker::new(&Hosts::of(dialect).plain, &project) };

        let done = worker.run([moving("README.md", "locked/a.md"), moving("README.md", "door/a.md"), moving("README.md", "src/a.md")]);

        assert_refused(&done.results[..2]);
        assert_eq!(project.read("src/a.md"), "# Moved\n");
    }
}
