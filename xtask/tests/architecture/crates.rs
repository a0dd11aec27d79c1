//! Which crates may depend on which. None may depend on the server, and only the server on rmcp.

use toml::{Table, Value};

use crate::workspace::{Workspace, assert_none};

/// Each crate, and which of ours it may depend on. The tests of any may also use the harness.
const ALLOWED: &[(&str, &[&str])] = &[
    (
        "ocmcp",
        &[
            "ocmcp-base",
            "ocmcp-macros",
            "ocmcp-memory",
            "ocmcp-opencode",
            "ocmcp-sandbox",
            "ocmcp-tree",
            "rmcp",
        ],
    ),
    ("ocmcp-opencode", &["ocmcp-base", "ocmcp-macros", "ocmcp-sandbox"]),
    ("ocmcp-sandbox", &["ocmcp-base"]),
    ("ocmcp-tree", &["ocmcp-base"]),
    ("ocmcp-memory", &["ocmcp-base", "ocmcp-lance"]),
    ("ocmcp-lance", &[]),
    ("protobuf-src", &[]),
    ("ocmcp-base", &[]),
    ("ocmcp-macros", &["ocmcp-codegen"]),
    ("ocmcp-codegen", &[]),
    ("ocmcp-tests", &["ocmcp-codegen"]),
    ("xtask", &["ocmcp-codegen", "ocmcp-sandbox", "ocmcp-tests", "ocmcp-tree"]),
];

/// Each dependency's real name, and whether only tests have it.
fn dependencies(manifest: &Table) -> Vec<(&str, bool)> {
    let for_targets =
        manifest.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = for_targets.filter_map(Value::as_table).chain([manifest]).flatten();
    let mut found = Vec::new();
    for (section, listed) in sections.filter(|(section, _)| section.ends_with("dependencies")) {
        for (name, details) in listed.as_table().into_iter().flatten() {
            let name = details.get("package").and_then(Value::as_str).unwrap_or(name);
            found.push((name, section == "dev-dependencies"));
        }
    }
    found
}

fn problems(workspace: &Workspace) -> Vec<String> {
    let mut problems = Vec::new();
    for (file, text) in workspace.0.iter().filter(|(file, _)| file.ends_with("/Cargo.toml")) {
        let manifest: Table = text.parse().unwrap_or_else(|error| panic!("{file}: {error}"));
        let own = manifest["package"]["name"].as_str().unwrap_or_default();
        let Some((_, allowed)) = ALLOWED.iter().find(|(name, _)| *name == own) else {
            problems.push(format!("{file}: say in {} what `{own}` may depend on", file!()));
            continue;
        };
        for (name, is_for_tests) in dependencies(&manifest) {
            let is_limited = name.starts_with("ocmcp") || name == "rmcp";
            if is_limited && !allowed.contains(&name) && !(is_for_tests && name == "ocmcp-tests") {
                problems.push(format!("{file}: `{own}` must not depend on `{name}`"));
            }
        }
    }
    problems
}

#[test]
fn each_crate_depends_only_on_those_that_it_may() {
    assert_none(problems(&Workspace::real()));
}

#[test]
fn a_forbidden_dependency_and_an_unknown_crate_are_found() {
    let workspace = Workspace::of(&[
        (
            "a/Cargo.toml",
            "package.name = 'ocmcp-tree'\ndependencies.ocmcp-base = '1'\ntarget.unix.dependencies.rmcp = '1'",
        ),
        ("b/Cargo.toml", "package.name = 'xtask'\ndev-dependencies.server = { package = 'ocmcp' }"),
        ("c/Cargo.toml", "package.name = 'new'"),
    ]);

    let expected = [
        "a/Cargo.toml: `ocmcp-tree` must not depend on `rmcp`",
        "b/Cargo.toml: `xtask` must not depend on `ocmcp`",
        &format!("c/Cargo.toml: say in {} what `new` may depend on", file!()),
    ];
    assert_eq!(problems(&workspace), expected);
}
