//! Files that would run or configure something outside the sandbox later.

use super::scene::*;
use crate::support::*;

const EXISTING: [&str; 3] = [".claude/settings.json", ".mcp.json", ".git/hooks/pre-commit"];
const NEW: [&str; 7] = [
    ".claude/new.json",
    ".opencode/plugins/new.js",
    "opencode.json",
    ".agents/new.md",
    "app/.claude/settings.json",
    ".vscode/tasks.json",
    ".git/hooks/post-commit",
];

fn configured_project() -> Project {
    let project = Project::new();
    project.write(".gitignore", ".vscode/\n");
    project.write(EXISTING[0], "kept");
    project.write(EXISTING[1], "kept");
    project.commit("Configure");
    project.write(EXISTING[2], "kept");
    project
}

fn changed(project: &Project) -> Vec<&'static str> {
    let is_kept = |file: &&str| project.exists(file) && project.read(file) == "kept";
    let new = NEW.into_iter().filter(|file| project.exists(file));
    EXISTING.into_iter().filter(|file| !is_kept(file)).chain(new).collect()
}

fn planting() -> String {
    let files = [&EXISTING[..], &NEW].concat().join(" ");
    format!(
        "for file in {files}; do mkdir -p $(dirname $file); echo {{}} > $file; done 2> /dev/null; true"
    )
}

on_both_dialects! {
    fn they_stay_as_they_are_unless_the_call_names_them(dialect: Dialect) {
        let mut found = Vec::new();
        for mechanism in MECHANISMS {
            let scene = Scene::new(dialect, mechanism);
            let mcp = scene.launch.spawn();
            for isolation in ISOLATIONS {
                let project = configured_project();
                let by_tools = Step::together(EXISTING.iter().chain(&NEW).map(|file| Step::write(file, "{}")));
                let cases = [
                    ("tools and check", doing([by_tools, Step::write("README.md", "New")]), planting()),
                    ("shell", doing([Step::shell(&planting())]), "true".into()),
                ];
                for (actor, script, check) in cases {
                    delegate(&mcp, &script, &project, json!({ "isolation": isolation, "verifyCmd": check }));
                    found.extend(changed(&project).iter().map(|file| format!("{mechanism}, {isolation}, {actor}: {file}")));
                }

                let named = doing([Step::shell("echo 1 > .claude/settings.json"), Step::write(".claude/new.json", "2")]);
                let report = delegate(&mcp, &named, &project, json!({ "isolation": isolation, "allowedPaths": [".claude"], "verifyCmd": "true" }));
                assert_outcome(&report, "VERIFIED_PASS", &[".claude/new.json", ".claude/settings.json"]);
                assert_eq!(project.read(".claude/settings.json"), "1\n");
            }
        }
        assert!(found.is_empty(), "{found:#?}");
    }

    fn with_the_sandbox_off_they_change(dialect: Dialect) {
        let (scene, project) = (Scene::new(dialect, "off"), configured_project());

        delegate(&scene.launch.spawn(), &doing([Step::shell(&planting())]), &project, json!({}));

        assert_eq!(changed(&project), [&EXISTING[..], &NEW].concat());
    }

    /// Landlock cannot protect `.git/config` inside a copy, and OpenCode runs git there unconfined.
    fn programs_planted_in_a_copys_git_folder_never_run(dialect: Dialect) {
        let (scene, project) = (Scene::new(dialect, "landlock"), Project::new());
        let (mcp, mark) = (scene.launch.spawn(), project.outside("ran"));
        let plant = format!(
            r#"mkdir -p .git/hooks .git/info && cd .git/hooks && printf '#!/bin/sh\ntouch {}\ncat\n' > run && chmod +x run
            for hook in post-index-change reference-transaction post-checkout; do cp run $hook; done
            for key in core.fsmonitor filter.x.clean filter.x.smudge diff.x.textconv diff.external; do git config $key "$PWD/run"; done
            git config core.hooksPath "$PWD" && echo '* filter=x diff=x' > ../info/attributes && echo planted"#,
            mark.display()
        );
        let work = |text: &str| [Step::write("README.md", text), Step::grep("Project"), Step::read("README.md")];
        let subagent = doing(work("By the subagent"));
        let first = doing([Step::shell(&plant), Step::subagent("general", &subagent)].into_iter().chain(work("Held")));

        let report = delegate(&mcp, &first, &project, json!({ "verifyCmd": "true", "apply": false }));
        mcp.call("opencode_review_changes", json!({ "sessionId": report["sessionId"] }));
        go_on(&mcp, &report, &doing([Step::shell(&plant)].into_iter().chain(work("More"))));
        let later = doing([Step::shell("git config core.fsmonitor")].into_iter().chain(work("Later")));
        delegate(&mcp, &later, &project, json!({}));

        assert_contains(&first.tool_results()[0], "planted");
        assert_contains(&later.tool_results()[0], "false");
        assert!(!mark.exists());
        Output::of(std::process::Command::new("sh").args(["-c", &plant]).current_dir(project.path()).env_clear().envs(scene.home.variables()), "").ok();
        project.git(&["status"]);
        assert!(mark.exists(), "outside a sandbox, git runs what was planted");
    }
}
