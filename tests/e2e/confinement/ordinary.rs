//! What must still work inside the sandbox.

use super::scene::*;
use crate::support::*;

on_both_dialects! {
    fn the_check_reads_dotenv_and_its_values_reach_no_model(dialect: Dialect) {
        for mechanism in MECHANISMS {
            let scene = Scene::new(dialect, mechanism);
            let mcp = scene.launch.spawn();
            for isolation in ISOLATIONS {
                let project = valuable_project();
                project.write("logs/.keep", "");
                let script = Script::new([
                    Step::write("README.md", "New"),
                    Step::say("Done."),
                    Step::shell("cat .env logs/*"),
                    Step::read("logs/run.log"),
                    // A failed read lists the names that are like the one it was given.
                    Step::read("logs/41b7"),
                    Step::say("I give up.").forever(),
                ]);
                let check = r#". ./.env; echo "$TOKEN" > logs/run.log; touch "logs/$TOKEN"; echo "FAILED: ${#TOKEN} letters in $TOKEN"; exit 1"#;

                let report = delegate(&mcp, &script, &project, json!({ "isolation": isolation, "verifyCmd": check }));

                let failure = format!("FAILED: {} letters in [masked]", DOTENV_VALUE.len());
                assert_contains(received(&script), &failure);
                assert_contains(&report["verifyResult"], &failure);
                assert_no_secret(received(&script));
                assert_no_secret(&report["verifyResult"]);
                if (dialect, isolation) == (Dialect::V1, "none") {
                    assert_contains(&script.tool_results()[3], "logs/[masked]");
                }
            }
        }
    }

    fn a_file_written_to_tmp_can_be_run_and_a_reviewer_can_use_git(dialect: Dialect) {
        for mechanism in MECHANISMS {
            let (scene, project) = (Scene::new(dialect, mechanism), valuable_project());
            let mcp = scene.launch.spawn();
            let file = format!("/tmp/try{}.sh", scene.home.path().file_name().unwrap().display());
            for isolation in ISOLATIONS {
                let script = doing([
                    Step::write(&file, "echo ran-$((1 + 1)); echo by-$((2 + 2)) > $TMPDIR/out.txt"),
                    Step::edit(&file, "1 + 1", "1 + 2"),
                    Step::shell(&format!("sh {file}")),
                    Step::read("/tmp/out.txt"),
                    Step::write("README.md", isolation),
                ]);

                let report = delegate(&mcp, &script, &project, json!({ "isolation": isolation, "allowedPaths": ["README.md"], "verifyCmd": "true" }));

                assert_outcome(&report, "VERIFIED_PASS", &["README.md"]);
                let results = script.tool_results();
                assert!(results[2].contains("ran-3") && results[3].contains("by-4"), "{mechanism}: {results:#?}");
                assert!(!std::path::Path::new(&file).exists());
                let sandbox = report["sandbox"].as_str().unwrap();
                assert!(sandbox.starts_with(mechanism) && sandbox.len() < 60, "{sandbox}");
            }

            let before = project.git(&["status", "--porcelain", "--ignored", "--branch"]);
            let review = doing([
                Step::shell("git log -p; git diff"),
                Step::shell("touch new ~/new; rm dev.db; git checkout -qb other; git stash; cat .env"),
            ]);
            delegate(&mcp, &review, &project, json!({ "readOnly": true }));
            assert_contains(&review.tool_results()[0], "Ignore");
            assert_contains(&review.tool_results()[0], "+none");
            assert_no_secret(received(&review));
            assert_eq!(project.git(&["status", "--porcelain", "--ignored", "--branch"]), before);
            assert!(!scene.home.path().join("new").exists());
        }
    }

    fn parallel_tasks_listen_on_the_same_port(dialect: Dialect) {
        let (scene, project, gate) = (Scene::new(dialect, "namespaces"), Project::new(), Gate::new());
        // The test's own server has this port too.
        let (mcp, url) = (scene.launch.spawn(), scene.web.url());
        let port = url.rsplit(':').next().unwrap();
        let names = ["first", "second"];
        let scripts = names.map(|name| {
            let server = format!("require('http').createServer((_, answer) => answer.end('{name}')).listen({port}, '127.0.0.1')");
            doing([
                Step::shell(&format!("node -e \"{server}\" > /tmp/log 2>&1 &\ncurl -s --retry 30 --retry-delay 1 --retry-connrefused {url}")),
                Step::gate(&gate),
                Step::shell(&format!("curl -s {url} > {name}")),
            ])
        });

        let calls = scripts.each_ref().map(|script| mcp.start("opencode_delegate", brief(script, &project, json!({}))));
        gate.wait_for_arrivals(2);
        gate.open();
        calls.iter().for_each(|call| drop(call.wait().ok()));

        assert_eq!(names.map(|name| project.read(name)), names);
        assert!(scene.web.requests().is_empty());
    }
}
