//! After a turn without a command, only the files that edit tools were given are read from the copy.

use super::scene::*;

on_both_dialects! {
    fn all_work_lands_and_the_check_sees_nothing_else(dialect: Dialect) {
        let (scene, project) = (Scene::new(Launch::with_own_host(dialect)), &Project::new());
        std::os::unix::fs::symlink("README.md", project.path().join("link")).unwrap();
        project.commit("Add a link");
        let helper = then_done([Step::write("by-subagent", "1")]);
        for (steps, touched) in [
            (vec![Step::write("a", "1"), Step::edit("link", "Project", "Linked")], &["README.md", "a"][..]),
            (vec![Step::write("a", "2"), Step::write("new/b", "1")], &["a", "new/b"]),
            (vec![Step::write("a", "3"), Step::shell("echo 1 > c")], &["a", "c"]),
            (vec![Step::subagent("general", &helper)], &["by-subagent"]),
        ] {
            scene.case(&touched.join(" "), || {
                assert_outcome(&scene.work(project, steps, json!({})), "COMPLETED_UNVERIFIED", touched);
                assert!(touched.iter().all(|file| project.exists(file)));
            });
        }

        scene.case("a plugin of the user's writes in the copy", || {
            let write_in_copy = || {
                let search = [".local/state/ocmcp/trees", "-name", "by-subagent", "-execdir", "touch", "stray", ";", "-print"];
                let found = Launch::new().program("find").cwd(scene.mcp.home().path()).run(&search);
                assert_eq!(found.stdout.lines().count(), 1);
            };
            let line = check("grep 4 a && test ! -e stray");
            let report = scene.work_while(project, vec![Step::write("a", "4")], line, write_in_copy);
            assert_outcome(&report, PASS, &["a"]);
            assert!(!project.exists("stray"));
        });
    }
}
