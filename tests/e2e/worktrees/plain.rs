//! What a copy gets and what leaves it, in projects that need no toolchain.

use std::fs;

use super::scene::*;

const LISTENS: &str = "node -e \"const net = require('net'); const server = net.createServer(it => it.end('served')); \
    server.listen(0, '127.0.0.1', () => net.connect(server.address().port, '127.0.0.1') \
    .on('data', text => { console.log(text + '!'); process.exit(0) }))\"";

everywhere!(only_what_will_land_counts);
fn only_what_will_land_counts(launch: Launch, _: Sandbox) {
    let (scene, project) = (Scene::new(launch), &Project::new());
    project.write(".gitignore", "build/\n*.out\n*.bin\n.env\n");
    project.write("notes/README.md", "Notes\n");
    project.commit("Ignore");
    project.write(".env", "TOKEN=a-long-private-value\n");

    for (file, place) in
        [("notes/copy.txt", json!({})), ("notes/place.txt", json!({ "isolation": "none" }))]
    {
        scene.case(&format!("a test listens on a port, and reads .env, with {place}"), || {
            let line = format!("{LISTENS} && grep -q TOKEN .env");
            let (report, printed) = scene.shell(
                project,
                &format!("{LISTENS} && touch {file}"),
                with(check(&line), place),
            );
            assert_contains(printed, "served!");
            assert_outcome(&report, PASS, &[file]);
        });
    }
    scene.case("a check by the project's full path sees the work", || {
        let line = format!("cd {} && grep Project README.md", project.dir());
        scene.fails(project, [Step::write("README.md", "broken")], &line);
    });
    for (line, needs) in [
        ("mkdir build && touch build/made", "test -e build/made"),
        ("git tag v1", "git rev-parse v1"),
        ("git add -A && git commit -m Work", "git diff --quiet HEAD"),
        ("touch $TMPDIR/made", "test -e $TMPDIR/made"),
        ("echo MADE=1 > .env", "grep -q MADE .env"),
    ] {
        scene.case(&format!("`{line}` does not land, so it cannot make a check pass"), || {
            scene.fails(project, [Step::shell(&format!("echo more >> README.md; {line}"))], needs);
        });
    }
    scene.case("work in an ignored folder is not dropped without a word", || {
        let (report, _) = scene.shell(project, "mkdir build && touch build/made", json!({}));
        assert_contains(&report["warnings"], "build");
    });
    scene.case("an ignored file lands, and is never newer than its source", || {
        let (report, _) =
            scene.shell(project, "echo old > a.out; echo new > a.in", check("test a.in -nt a.out"));
        assert_outcome(&report, PASS, &["a.in", "a.out"]);
        scene.run(project, "test a.in -nt a.out");
    });
    scene.case("a lock file that the check makes lands", || {
        let report = scene.work(
            project,
            [Step::write("b.txt", "b")],
            check("echo 1 > uv.lock; touch other.txt"),
        );
        assert_status(&report, PASS);
        assert!(project.exists("uv.lock") && !project.exists("other.txt"));
    });
    for (file, place) in
        [("notes/copy.dat", json!({})), ("notes/place.dat", json!({ "isolation": "none" }))]
    {
        scene.case(&format!("a file of 70 MB lands and is undone, with {place}"), || {
            let line = format!("head -c 70000000 /dev/zero > {file}; echo more >> README.md");
            let readme = project.read("README.md");
            let (report, _) = scene.shell(project, &line, with(check("true"), place));
            assert_outcome(&report, PASS, &["README.md", file]);
            assert_eq!(project.path().join(file).metadata().unwrap().len(), 70_000_000);
            scene.mcp.call("opencode_undo", handle(&report)).ok();
            assert!(!project.exists(file) && project.read("README.md") == readme);
        });
    }
    scene.case("a follow-up starts from the files of the failed attempt", || {
        let failed = scene.fails(project, [Step::write("one", "1")], "cat one two");
        assert_outcome(&go_on(&scene.mcp, &failed, &writing("two", "2")), PASS, &["one", "two"]);
        scene.run(project, "cat one two");
    });
}

everywhere!(a_copy_has_the_projects_surroundings);
fn a_copy_has_the_projects_surroundings(launch: Launch, sandbox: Sandbox) {
    let (scene, repo) = (Scene::new(launch), &Project::new());
    repo.write("pkg/a", "a\n");
    repo.write("config/c", "c\n");
    repo.commit("Add");
    let in_pkg = |more| with(json!({ "directory": repo.path().join("pkg") }), more);
    let apply = |folder: &str, report: &Value| {
        scene.user.shell(repo, &format!("cd {folder} && git apply {}", report["patch"]))
    };

    scene.case("the patch of a task in a subfolder applies there", || {
        let report = scene.work(repo, [Step::write("a", "new\n")], in_pkg(check("false")));
        apply("pkg", &report).ok();
        assert_eq!(repo.read("pkg/a"), "new\n");
    });
    scene.case("a change beside the subfolder is held, and its patch is never skipped", || {
        let before = contents(repo.path());
        let (report, _) = scene.shell(
            repo,
            "echo new > ../config/c; mv a b",
            in_pkg(check("grep new ../config/c")),
        );
        assert_eq!(report["unexpectedFiles"], json!(["../config/c"]), "{report:#}");
        assert_ne!(apply("pkg", &report).code, Some(0));
        assert_same(&before, repo);
        let mut warnings = report["warnings"].as_array().unwrap().iter();
        let (_, command) = warnings.find_map(|it| it.as_str()?.split_once("applies it: ")).unwrap();
        scene.run(repo, command);
        assert!(repo.read("config/c") == "new\n" && repo.exists("pkg/b") && !repo.exists("pkg/a"));
    });
    scene.case("it lands if the scope names it", || {
        let scope =
            json!({ "allowedPaths": ["../config/c"], "verifyCmd": "grep named ../config/c" });
        assert_outcome(
            &scene.shell(repo, "echo named > ../config/c", in_pkg(scope)).0,
            PASS,
            &["../config/c"],
        );
        assert_eq!(repo.read("config/c"), "named\n");
    });
    scene.case("in place, it does not pass a scope that forbids it", || {
        let scope = json!({ "allowedPaths": ["b"], "isolation": "none", "verifyCmd": "true" });
        let (report, _) =
            scene.shell(repo, "echo 1 > b; echo forbidden > ../config/c", in_pkg(scope));
        assert!(report["status"] != PASS || repo.read("config/c") != "forbidden\n", "{report:#}");
    });
    scene.case("the patch applies in a project that the repository around it ignores", || {
        repo.write(".gitignore", "loose/\ndata/\ngenerated/\n");
        repo.write("loose/a", "a\n");
        let more = with(check("false"), json!({ "directory": repo.path().join("loose") }));
        apply("loose", &scene.work(repo, [Step::write("a", "new\n")], more)).ok();
        assert_eq!(repo.read("loose/a"), "new\n");
    });
    scene.case("git has the history, and runs a filter whose helper lies in its folder", || {
        repo.write(".git/cipher/turn", "tr a-z n-za-m\n");
        for way in ["clean", "smudge"] {
            repo.git(&["config", &format!("filter.rot.{way}"), "sh \"$(git rev-parse --git-dir)/cipher/turn\""]);
        }
        repo.git(&["config", "filter.rot.required", "true"]);
        repo.write(".gitattributes", "*.rot filter=rot\n");
        repo.write("a.rot", "plain\n");
        repo.commit("Turn");
        let line = "touch a.rot; echo \"[$(git status --short)]\"; git log -1 --format=%s; echo text >> a.rot; git diff";
        let (report, printed) = scene.shell(repo, line, check("git diff | grep '^+grkg'"));
        ["[]", "Turn", "+grkg"].iter().for_each(|part| assert_contains(&printed, part));
        assert_outcome(&report, PASS, &["a.rot"]);
        assert_eq!(repo.read("a.rot"), "plain\ntext\n");
    });
    scene.case(
        ".worktreeinclude gives the copy an ignored folder, and the user's stays whole",
        || {
            repo.write("data/rows", "rows\n");
            repo.write(".worktreeinclude", "data/\n");
            let (report, _) =
                scene.shell(repo, "cp data/rows seen; rm -r data", check("cmp data/rows seen"));
            assert_outcome(&report, PASS, &["seen"]);
            assert_eq!(repo.read("data/rows"), "rows\n");
        },
    );
    scene.case("setupCmd runs for each turn and check where there are no layers, and nothing of it lands", || {
        let setup = "mkdir -p generated node_modules/tool; echo made | tee generated/g node_modules/tool/i.js stamp";
        repo.write(".agents/ocmcp.json", json!({ "setupCmd": setup }).to_string());
        repo.write("generated/g", "users\n");
        let steps = [Step::shell("cp generated/g first"), Step::say("Done."), Step::shell("cp generated/g second")];
        let report = scene.work(repo, steps, json!({ "verifyCmd": "cmp generated/g second", "maxHealRetries": 1 }));
        assert_outcome(&report, PASS, &["first", "second"]);
        assert_eq!(repo.read("first"), if sandbox == Sandbox::Landlock { "made\n" } else { "users\n" });
        assert!(!repo.exists("stamp") && !repo.exists("node_modules") && repo.read("generated/g") == "users\n");
        fs::remove_dir_all(repo.path().join(".agents")).unwrap();
    });
    scene.case(
        "a project that is too large to copy is worked on in place, unless a copy is asked for",
        || {
            fs::File::create(repo.path().join("sparse")).unwrap().set_len(5 << 30).unwrap();
            let report = scene.work(repo, [Step::write("small", "s")], check("cat small"));
            assert_outcome(&report, PASS, &["small"]);
            assert_contains(&report["warnings"], "too large to copy");
            let report =
                scene.work(repo, [Step::write("other", "o")], json!({ "isolation": "worktree" }));
            assert!(report["code"] == "LIMIT_EXCEEDED" && !repo.exists("other"), "{report:#}");
        },
    );
}

on_both_dialects! {
    fn a_project_with_a_mount_inside_is_worked_on_in_place(dialect: Dialect) {
        let project = &Project::new();
        project.write(".gitignore", "node_modules/\n");
        project.write("node_modules/.keep", "");
        let mounting = r#"mount -t tmpfs volume "$0" && echo there > "$0/dep" && exec "$1""#;
        let launch = Sandbox::Namespaces.launch(dialect).program(prerequisites::unshare());
        let paths = [project.path().join("node_modules"), prerequisites::ocmcp()];
        let scene = Scene::new(launch.args(["-Urm", "sh", "-c", mounting]).args(paths));

        let (report, _) = scene.shell(project, "cp node_modules/dep seen", check("cmp node_modules/dep seen"));

        assert_outcome(&report, PASS, &["seen"]);
        assert_contains(&report["warnings"], "is mounted inside");
    }
}
