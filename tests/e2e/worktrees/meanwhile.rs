//! The project moves on while a task works in its copy.

use super::scene::*;

everywhere!(the_check_counts_on_the_project_as_it_will_be);
fn the_check_counts_on_the_project_as_it_will_be(launch: Launch, _: Sandbox) {
    let project = &Project::new();
    let runs = project.outside("runs");
    std::fs::create_dir(&runs).unwrap();
    let scene = Scene::new(launch.env("OCMCP_SANDBOX_WRITABLE", &runs));
    project.write(".gitignore", "*.log\n*.local\n");
    project.write("lib.sh", "greet() { echo hi; }\n");
    project.write("list", "1\n2\n3\n4\n5\n6\n7\n8\n");
    project.commit("Add");

    for (users_file, expected) in [("README.md", 2), ("settings.local", 2), ("server.log", 1)] {
        scene.case(
            &format!("a change to {users_file} makes the check run {expected} times"),
            || {
                let (log, own) = (runs.join(users_file), format!("{users_file}.work"));
                let line = format!("echo >> {}", log.display());
                let report =
                    scene.work_while(project, vec![Step::write(&own, "w")], check(&line), || {
                        project.write(users_file, "the user's");
                    });
                assert_outcome(&report, PASS, &[&own]);
                assert_eq!(std::fs::read(log).unwrap().len(), expected);
                assert_eq!(project.read(users_file), "the user's");
            },
        );
    }
    scene.case("one task renames a function while another adds a use of it", || {
        let line =
            ". ./lib.sh && for use in use*.sh; do test ! -e $use || . ./$use || exit 1; done";
        let report =
            scene.work_while(project, vec![Step::write("use.sh", "greet\n")], check(line), || {
                assert_status(
                    &scene.work(project, [Step::edit("lib.sh", "greet", "hail")], check(line)),
                    PASS,
                );
            });
        assert!(
            report["status"] != PASS && report["applied"] == false && report["patch"].is_string(),
            "{report:#}"
        );
        scene.run(project, line);
    });
    scene.case("edits to different lines of one file are checked together", || {
        let report = scene.work_while(
            project,
            vec![Step::edit("list", "1", "one")],
            check("grep one list"),
            || {
                scene.run(project, "sed -i s/8/eight/ list && git commit -qam Eight");
            },
        );
        assert_outcome(&report, PASS, &["list"]);
        assert_eq!(project.read("list"), "one\n2\n3\n4\n5\n6\n7\neight\n");
    });
    scene.case("edits to one line leave the user's, and hold the worker's", || {
        let report =
            scene.work_while(project, vec![Step::edit("list", "4", "four")], check("true"), || {
                scene.run(project, "sed -i s/4/vier/ list");
            });
        assert!(report["code"] == "CONFLICT" && report["patch"].is_string(), "{report:#}");
        assert_contains(project.read("list"), "3\nvier\n5");
    });
}
