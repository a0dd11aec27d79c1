//! Real Python, Node and Rust projects, with no settings.

use super::scene::*;

/// The worker's shell and the check both run the tests, in a copy and in place. Both print `passed`.
fn tests_run(scene: &Scene, project: &Project, line: &str, passed: &str) {
    project.write("notes/README.md", "Notes\n");
    for (file, place) in
        [("notes/copy.txt", json!({})), ("notes/place.txt", json!({ "isolation": "none" }))]
    {
        scene.case(&format!("{line} with {place}"), || {
            let command = format!("{line} 2>&1 && git status --short --branch && echo hi > {file}");
            let (report, printed) = scene.shell(project, &command, with(check(line), place));
            assert_contains(&printed, passed);
            assert_contains(&printed, "## main");
            assert_outcome(&report, PASS, &[file]);
            assert_eq!(report.get("applied").is_some(), file == "notes/copy.txt", "{report:#}");
            assert_eq!(project.read(file), "hi\n");
        });
    }
}

everywhere!(python);
fn python(launch: Launch, _: Sandbox) {
    const CODE: &str = "src/calc/__init__.py";
    let project = &Project::new();
    // The fetched wheels may lie under /tmp, of which a sandbox has its own.
    let launch = launch.env("OCMCP_SANDBOX_READABLE", prerequisites::python_packages());
    let scene = Scene::new(launch.in_venv_of(project));
    project.set_up_python(&scene.user);
    tests_run(&scene, project, "pytest -q", "1 passed");

    scene.case("a syntax error fails, though the editable install names the original", || {
        let report = scene.fails(project, [Step::write(CODE, "def add(:\n")], "pytest -q");
        assert_contains(&report["verifyResult"]["output"], "SyntaxError");
    });
    scene.case("a right fix of the same size passes, by the project's full path", || {
        project.write(CODE, "def add(a, b):\n    return b - a\n");
        assert_eq!(scene.user.shell(project, "pytest -q").code, Some(1));
        let line = format!("cd {0} && {0}/.venv/bin/pytest -q", project.dir());
        let report = scene.work(project, [Step::edit(CODE, "b - a", "b + a")], check(&line));
        assert_outcome(&report, PASS, &[CODE]);
        scene.run(project, &line);
    });
    scene.case("a package that the worker installs arrives, and undo removes it", || {
        let line = format!("{} six && echo 'import six' >> {CODE}", pip_install());
        let (report, printed) = scene.shell(project, &line, check("pytest -q"));
        assert_outcome(&report, PASS, &[CODE]);
        assert!(report["addedPackages"].to_string().contains("six.py"), "{report:#}\n{printed}");
        scene.run(project, "pytest -q");
        scene.mcp.call("opencode_undo", handle(&report)).ok();
        assert_eq!(scene.user.shell(project, "python -c 'import six'").code, Some(1));
    });
}

everywhere!(node);
fn node(launch: Launch, _: Sandbox) {
    const DEP: &str = "node_modules/dep/i.js";
    let (scene, project) = (Scene::new(launch), &Project::new());
    project.set_up_node(&scene.user);
    tests_run(&scene, project, "npm test", "1 passed");

    let test = "node test/calc.test.js";
    let needs_nil = || Step::edit("calc.js", ".zero", ".nil");
    scene.case("a file of a package, written with the tool", || {
        scene.fails(project, [needs_nil(), Step::write(DEP, "exports.nil = 0;")], test);
    });
    scene.case("a file of a package, written by the shell", || {
        let patch = Step::shell(&format!("echo 'exports.nil = 0;' >> {DEP}"));
        let report = scene.fails(project, [needs_nil(), patch], test);
        assert_contains(&report["warnings"], "node_modules");
    });
    scene.case("an upgraded package", || {
        let tarball = project.pack(&scene.user, "dep", "2.0.0", "exports.nil = 0;");
        let report =
            scene.fails(project, [needs_nil(), Step::shell(&format!("npm i {tarball}"))], test);
        assert_eq!(report["touchedFiles"], json!(["calc.js", "package-lock.json", "package.json"]));
    });
    scene.case("a package that the worker installs arrives with the lock file", || {
        let tarball = project.pack(&scene.user, "x", "1.0.0", "");
        let line = format!("npm i {tarball} && echo \"require('x');\" >> calc.js");
        let (report, _) = scene.shell(project, &line, check("npm test"));
        assert_outcome(&report, PASS, &["calc.js", "package-lock.json", "package.json"]);
        assert_eq!(report["addedPackages"], json!(["node_modules/x"]));
        scene.run(project, "npm test && npm ls x");
    });
    scene.case("the check brings the lock file up to date", || {
        let rename = Step::edit("package.json", "\"name\": \"calc\"", "\"name\": \"sums\"");
        let line = format!("npm install && {test}");
        let report = scene.work(
            project,
            [rename],
            with(check(&line), json!({ "allowedPaths": ["package.json"] })),
        );
        assert_status(&report, PASS);
        assert_eq!(report["changedByCheck"], json!(["package-lock.json"]));
        assert_contains(project.read("package-lock.json"), "sums");
    });
}

everywhere!(rust);
fn rust(launch: Launch, sandbox: Sandbox) {
    const CODE: &str = "src/lib.rs";
    const TEST: &str = "cargo test --test add";
    let (scene, project) = (Scene::new(launch.with_rust()), &Project::new());
    project.set_up_rust(&scene.user);
    tests_run(&scene, project, TEST, "1 passed");

    // Where the target folder cannot be a layer, it is in the copy only on request.
    if sandbox == Sandbox::Landlock {
        project.write(".worktreeinclude", "target/\n");
    }
    scene.case(
        "the target folder is warm, and an edit that the worker built fails all the same",
        || {
            let line = format!("cargo build -v 2>&1; sed -i 's/a + b/a * b/' {CODE}; {TEST}");
            scene.run(project, "cargo build");
            let before = contents(project.path());
            let (report, printed) = scene.shell(project, &line, check(TEST));
            assert_contains(printed, "Fresh itoa");
            assert_status(&report, FAIL);
            assert_same(&before, project);
        },
    );
    scene.case(
        "a build that the user makes after the worker's edit does not pass for the worker's",
        || {
            let steps = vec![Step::edit(CODE, "a + b", "a - b")];
            let report = scene.work_while(project, steps, check(TEST), || {
                scene.run(project, &format!("touch {CODE} && {TEST}"));
            });
            assert_status(&report, FAIL);
        },
    );
    scene.case("after a fix has landed, the user's next run builds just that", || {
        project.write(CODE, "pub fn add(a: i32, b: i32) -> i32 {\n    b - a\n}\n");
        assert_eq!(scene.user.shell(project, TEST).code, Some(101));
        let line = format!("sed -i 's/b - a/b + a/' {CODE} && touch -t 200101010000 {CODE}");
        assert_outcome(&scene.shell(project, &line, check(TEST)).0, PASS, &[CODE]);
        let printed = scene.run(project, TEST);
        assert!(
            printed.contains("Compiling calc") && !printed.contains("Compiling itoa"),
            "{printed}"
        );
    });
}
