//! Copies are reused and bounded, and carry nothing from one task to the next.

use std::path::PathBuf;

use super::scene::*;

const MOST_COPIES: usize = 4;

fn copies(home: &Home) -> Vec<PathBuf> {
    let listing = Launch::new().program("find").cwd(home.path()).run(&[
        ".local/state/ocmcp/trees",
        "-maxdepth",
        "3",
        "-name",
        "tree",
    ]);
    listing.stdout.lines().map(|line| home.path().join(line)).collect()
}

/// The tables of OpenCode's database in which a path occurs.
fn tables_that_name(home: &Home, path: &std::path::Path) -> Vec<String> {
    let database =
        rusqlite::Connection::open(home.path().join(".local/share/opencode/opencode.db")).unwrap();
    let columns = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'";
    let mut columns = database.prepare(columns).unwrap();
    let columns = columns
        .query_map([], |row| Ok((row.get::<_, String>(0)?, row.get::<_, String>(1)?)))
        .unwrap();
    let names_it = |(table, column): &(String, String)| {
        let query = format!("SELECT count(*) > 0 FROM \"{table}\" WHERE instr(\"{column}\", ?)");
        database.query_row(&query, [path.to_str()], |row| row.get(0)).unwrap()
    };
    columns
        .map(Result::unwrap)
        .filter(names_it)
        .map(|(table, column)| format!("{table}.{column}"))
        .collect()
}

everywhere!(copies_are_reused_and_bounded);
fn copies_are_reused_and_bounded(launch: Launch, _: Sandbox) {
    let (scene, project) = (Scene::new(launch), &Project::new());
    let config = |prompt: &str| json!({ "agent": { "build": { "prompt": prompt } } }).to_string();
    project.write(".gitignore", "node_modules/\nbuild/\n");
    project.write("node_modules/dep/i.js", "dep\n");
    project.write("AGENTS.md", "Use the FIRST rules.\n");
    project.write("opencode.json", config("You are the FIRST agent."));
    project.commit("Add");
    let home = scene.mcp.home();

    scene.case("a copy is reused as the project now is", || {
        let mess = "echo left > README.md; mkdir build node_modules/x; touch left build/left node_modules/x/left; \
                    echo left > node_modules/dep/i.js; git checkout -qb left; git stash -q; echo left >> AGENTS.md";
        let first = then_done([Step::shell(mess)]);
        let report = delegate(&scene.mcp, &first, project, json!({ "apply": false }));
        assert_eq!(report["applied"], false, "{report:#}");
        ["FIRST rules", "FIRST agent"].iter().for_each(|it| assert_contains(first.last_request().body, it));
        let used = copies(home);

        project.write("AGENTS.md", "Use the SECOND rules.\n");
        project.write("opencode.json", config("You are the SECOND agent."));
        let look = "git branch; git stash list; git status --short; find . -name left; cat *.md node_modules/dep/i.js";
        let second = then_done([Step::shell(look)]);
        assert_status(&delegate(&scene.mcp, &second, project, json!({})), "NO_CHANGES");
        assert_eq!((copies(home), 1), (used.clone(), used.len()));
        let (printed, sent) = (second.tool_results().concat(), second.requests()[0].body.to_string());
        assert!(printed.contains("* main") && !printed.contains("left"), "{printed}");
        assert!(sent.contains("SECOND rules") && sent.contains("SECOND agent") && !sent.contains("FIRST"), "{sent}");
    });
    scene.case(
        "the copy that was used longest ago goes, and OpenCode's folders have nothing of it",
        || {
            let oldest = copies(home).remove(0);
            // 2.x keeps the output of commands for a week, by the user's project.
            let is_output =
                |path: &PathBuf| path.iter().any(|name| name == "log" || name == "shell");
            let files_of_host = || {
                let files = [".local/share/opencode", ".cache/opencode"]
                    .map(|folder| home.path().join(folder));
                let files = files
                    .iter()
                    .filter(|folder| folder.exists())
                    .flat_map(|folder| contents(folder));
                files.map(|(path, _)| path).filter(|path| !is_output(path)).collect::<Vec<_>>()
            };
            let before = files_of_host();
            for other in [(); MOST_COPIES].map(|()| Project::new()) {
                assert_outcome(
                    &scene.work(&other, [Step::write("a", "a")], json!({})),
                    "COMPLETED_UNVERIFIED",
                    &["a"],
                );
            }
            eventually("the pool is within its bound", || {
                !oldest.exists() && copies(home).len() == MOST_COPIES
            });
            eprintln!("TABLES {:?}", tables_that_name(home, &oldest));
            assert_eq!(files_of_host(), before);
            assert!(
                before.iter().all(|path| !path.to_string_lossy().contains("/snapshot/")),
                "{before:?}"
            );
        },
    );
}
