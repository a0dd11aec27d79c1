//! Which texts of the server may name a tool or a replaced server, and that the tools exist.

use std::collections::BTreeSet;

use ocmcp_codegen::Spec;

use crate::{
    layers::rows,
    workspace::{Workspace, assert_none, root},
};

const ADVICE: &str = "server/base/src/advice.rs";
/// The replaced servers' result shapes, and the code that imports their files.
const MAY_NAME_REPLACED_SERVERS: &[&str] = &[
    "server/src/projections/",
    "server/src/routing/models_file.rs",
    "server/memory/src/notes/legacy.rs",
];

/// Fields of results, and the starts of OpenCode's own tools, that only look like the names of ours.
const NOT_TOOLS: &[&str] =
    &["opencode_session_", "opencode_version", "opencode_worktree_", "refined_prompt"];

/// Each string literal of the server's crates, with its file and whether that lies below the handlers.
fn texts(workspace: &Workspace) -> Vec<(String, String, bool)> {
    let (rows, mut texts) = (rows(workspace), Vec::new());
    for (at, module) in workspace.crates_under("server/").into_iter().flat_map(|code| code.modules)
    {
        let row = at.first().and_then(|layer| rows.get(layer.as_str()));
        let is_below = !module.file.starts_with("server/src/") || row > Some(&rows["handlers"]);
        texts.extend(
            module.mentions.texts.into_iter().map(|text| (module.file.clone(), text, is_below)),
        );
    }
    texts
}

/// The words of a text that are meant as tools. `delegate`, `models` and `ping` cannot be told from prose.
fn tools_in<'a>(text: &'a str, spec: &Spec) -> Vec<&'a str> {
    // A brace stays with its word, so that an argument of `format!` is not taken for a name.
    let words = Vec::from_iter(
        text.split(|c: char| !c.is_alphanumeric() && !"_{".contains(c))
            .filter(|word| !word.is_empty()),
    );
    let is_other_name = |word: &str| {
        NOT_TOOLS.contains(&word)
            || spec.settings.contains_key(word)
            || spec.tools.values().any(|tool| spec.params(tool).contains_key(word))
    };
    let is_tool = |(index, word): &(usize, &&str)| {
        let is_snake_case =
            word.contains('_') && word.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        let follows_verb =
            *index > 0 && ["call", "use"].contains(&words[index - 1].to_lowercase().as_str());
        let is_misspelt = || {
            words.len() > 1 && spec.tools.keys().any(|tool| strsim::osa_distance(tool, word) == 1)
        };
        is_snake_case
            && (spec.tools.contains_key(**word)
                || (word.starts_with("opencode_") || follows_verb || is_misspelt())
                    && !is_other_name(word))
    };
    words.iter().enumerate().filter(is_tool).map(|(_, word)| *word).collect()
}

fn tool_problems(workspace: &Workspace, spec: &Spec) -> BTreeSet<String> {
    let mut problems = BTreeSet::new();
    for (file, text, is_below_handlers) in texts(workspace) {
        for tool in tools_in(&text, spec) {
            if !spec.tools.contains_key(tool) {
                problems.insert(format!("{file} names `{tool}`, which is no tool of spec/"));
            } else if is_below_handlers && file != ADVICE {
                problems
                    .insert(format!("{file} names the tool `{tool}`; put that text in {ADVICE}"));
            }
        }
    }
    problems
}

fn server_problems(workspace: &Workspace, replaced: &[String]) -> BTreeSet<String> {
    let mut problems = BTreeSet::new();
    for (file, text, _) in texts(workspace) {
        if !MAY_NAME_REPLACED_SERVERS.iter().any(|allowed| file.starts_with(allowed)) {
            let named =
                replaced.iter().filter(|name| text.contains(*name)).max_by_key(|name| name.len());
            problems.extend(named.map(|name| format!("{file} names the replaced server {name}")));
        }
    }
    problems
}

fn spec() -> Spec {
    ocmcp_codegen::load(&root().join("spec")).unwrap()
}

fn replaced_servers() -> Vec<String> {
    let files = std::fs::read_dir(root().join("spec/upstream")).unwrap();
    let names = files
        .filter_map(|file| Some(file.unwrap().file_name().to_str()?.strip_suffix(".json")?.into()));
    let names = Vec::from_iter(names);
    assert_eq!(names.len(), 6, "{names:?}");
    names
}

#[test]
fn every_tool_that_is_named_exists_and_the_cores_name_none() {
    assert_none(tool_problems(&Workspace::real(), &spec()));
}

#[test]
fn only_projections_and_importers_name_a_replaced_server() {
    assert_none(server_problems(&Workspace::real(), &replaced_servers()));
}

#[test]
fn a_wrong_or_misplaced_name_is_found() {
    let workspace = Workspace::of(&[
        ("docs/architecture.md", "## Inside the server\n| `handlers`, `projections` |\n| `jobs` |"),
        ("server/src/main.rs", "mod handlers; mod jobs; mod projections;"),
        (
            "server/src/handlers.rs",
            r#"const A: &str = "Try opencode_wait, opencode_nap or find_tool, with `opencode_config`, {opencode_x}.";"#,
        ),
        ("server/src/projections/mod.rs", r#"const A: &str = "agent-mcp";"#),
        (
            "server/src/jobs.rs",
            "/// As opencode_run does in agent-mcp.\nfn f() { format!(\"read_more, as in opencode-agent-mcp\"); }",
        ),
        ("server/base/src/lib.rs", r#"mod advice; const A: &str = "opencode_undo";"#),
        (ADVICE, r#"advice! { A: "Call opencode_undo, then call `tidy_up`."; }"#),
    ]);

    let expected = [
        "server/base/src/advice.rs names `tidy_up`, which is no tool of spec/",
        "server/base/src/lib.rs names the tool `opencode_undo`; put that text in server/base/src/advice.rs",
        "server/src/handlers.rs names `find_tool`, which is no tool of spec/",
        "server/src/handlers.rs names `opencode_nap`, which is no tool of spec/",
        "server/src/jobs.rs names the tool `read_more`; put that text in server/base/src/advice.rs",
    ];
    assert_eq!(Vec::from_iter(tool_problems(&workspace, &spec())), expected);
    assert_eq!(
        Vec::from_iter(server_problems(&workspace, &replaced_servers())),
        ["server/src/jobs.rs names the replaced server opencode-agent-mcp"]
    );
}
