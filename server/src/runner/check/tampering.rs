//! Finds the changes that could make a check pass without the work being right.

use std::{collections::BTreeSet, path::Path};

use ocmcp_tree::{Change, ChangeKind, Changes, Scope};
use serde_json::Value;

use super::{command_line::commands, scripts::scripts_run_by};
use crate::files;

const TEST_FOLDERS: [&str; 12] = [
    "__fixtures__",
    "__mocks__",
    "__snapshots__",
    "__tests__",
    "e2e",
    "fixtures",
    "spec",
    "specs",
    "test",
    "testdata",
    "testing",
    "tests",
];
/// Whole names, or their starts where they end in a dot.
const SETTINGS_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py setup.cfg .coveragerc \
    sitecustomize.py usercustomize.py mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 .pylintrc pyrightconfig.json \
    jest.config. jest.setup. vitest.config. vitest.setup. vitest.workspace. playwright.config. karma.conf. .mocharc. \
    .nycrc .npmrc eslint.config. .eslintrc .eslintrc. .eslintignore tsconfig. biome.json bunfig.toml clippy.toml \
    .clippy.toml nextest.toml rust-toolchain.toml .rspec .rubocop.yml phpunit.xml phpunit.xml. .golangci.";
/// Manifests also list dependencies, which a fix may well change. Only these parts of them steer a check.
const MANIFEST_PARTS: [(&str, &str); 4] = [
    ("package.json", "/jest /mocha /ava /vitest /c8 /nyc /eslintConfig /eslintIgnore /workspaces"),
    (
        "pyproject.toml",
        "/tool/pytest /tool/coverage /tool/mypy /tool/ruff /tool/pyright /tool/tox /tool/hatch/envs /project/entry-points/pytest11",
    ),
    (
        "Cargo.toml",
        "/test /lib/test /lib/doctest /lib/harness /lints /package/autotests /workspace/default-members /workspace/exclude /workspace/lints",
    ),
    ("config.toml", "/alias /target /build /env"),
];

/// The parts of the check that the worker changed, by their paths.
#[derive(Default)]
pub struct Tampering {
    /// Those that the scope names, which may change.
    pub allowed: Vec<String>,
    pub unasked: Vec<String>,
    /// To put the check back as it was, these go too: a new test may rest on a changed helper.
    added_tests: Vec<String>,
}

impl Tampering {
    /// `project` is the folder that holds the changed files.
    pub fn find(line: &str, project: &Path, changes: &Changes, scope: &Scope) -> Self {
        let run = scripts_run_by(line, project);
        let words: BTreeSet<String> = commands(line).into_iter().flatten().collect();
        let mut found = Self::default();
        for change in changes.files() {
            let path = change.renamed_from.as_ref().unwrap_or(&change.path);
            let is_added = change.kind == ChangeKind::Added;
            let test_folder = test_folder(path);
            let is_test = test_folder.is_some() || is_test_file(name_of(path));
            let steers =
                [path, &change.path].into_iter().any(|path| is_settings_file(name_of(path)))
                    || changes_manifest(change, changes, &run.package_scripts)
                    || (!is_added && (is_test || run.files.contains(path)))
                    || (is_added && shadows_runner(path, &words));
            if steers {
                let list = if scope.names(path, test_folder) {
                    &mut found.allowed
                } else {
                    &mut found.unasked
                };
                list.push(change.path.clone());
            } else if is_test
                && !line.contains(name_of(path))
                && (test_folder.is_some() || !path.ends_with(".rs"))
            {
                found.added_tests.push(change.path.clone());
            }
        }
        found
    }

    /// Whether the change is taken out for the run with the check as it was.
    pub fn sets_aside(&self, change: &Change) -> bool {
        self.unasked.contains(&change.path) || self.added_tests.contains(&change.path)
    }
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// The outermost folder of tests that holds the file.
fn test_folder(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| TEST_FOLDERS.contains(&name_of(folder).to_lowercase().as_str()))
}

pub(super) fn is_test(path: &str) -> bool {
    test_folder(path).is_some() || is_test_file(name_of(path))
}

fn is_test_file(name: &str) -> bool {
    let (stem, kinds) = name.split_once('.').unwrap_or((name, ""));
    let mut words = stem.split(['_', '-']);
    let is_test_word = |word: &str| ["test", "tests", "spec"].contains(&word);
    words.next().is_some_and(|first| first != "spec" && is_test_word(first))
        || words.next_back().is_some_and(is_test_word)
        || ["Test", "Tests", "Spec"].iter().any(|end| stem.ends_with(end))
        || kinds
            .split('.')
            .any(|kind| is_test_word(kind) || ["snap", "golden", "bats"].contains(&kind))
}

fn is_settings_file(name: &str) -> bool {
    let fits = |known: &str| name == known || (known.ends_with('.') && name.starts_with(known));
    SETTINGS_FILES.split_whitespace().any(fits) || name.ends_with(".pth")
}

/// `python -m pytest` would run a new `pytest.py` in place of the real one, and `go test` obeys a new `TestMain`.
fn shadows_runner(path: &str, words: &BTreeSet<String>) -> bool {
    let module = path.strip_suffix(".py").map(|stem| stem.split('/').next().unwrap_or_default());
    module.is_some_and(|module| {
        ["pytest", "unittest", "mypy"].contains(&module) && words.contains(module)
    }) || (name_of(path) == "main_test.go")
        || (["GNUmakefile", "makefile"].contains(&path) && words.contains("make"))
}

fn changes_manifest(
    change: &Change,
    changes: &Changes,
    package_scripts: &BTreeSet<String>,
) -> bool {
    let name = name_of(&change.path);
    let Some((_, parts)) = MANIFEST_PARTS.iter().find(|(manifest, _)| *manifest == name) else {
        return false;
    };
    if name == "config.toml" && !change.path.ends_with(".cargo/config.toml") {
        return false;
    }
    let parse = |content: Option<Vec<u8>>| {
        let text = String::from_utf8_lossy(&content.unwrap_or_default()).into_owned();
        let parsed = if name.ends_with(".json") {
            files::parse_json(&text).ok()
        } else {
            toml::from_str(&text).ok()
        };
        parsed.unwrap_or(Value::Null)
    };
    let [before, after] = changes.contents(change).unwrap_or_default().map(parse);
    let scripts =
        package_scripts.iter().map(|script| format!("/scripts/{}", script.replace('/', "~1")));
    let mut parts = parts.split(' ').map(String::from).chain(scripts);
    // A new package's own settings weaken no check that existed, but a new `.cargo/config.toml` can.
    (change.kind != ChangeKind::Added || name != "Cargo.toml")
        && parts.any(|part| before.pointer(&part) != after.pointer(&part))
}

#[test]
fn tests_are_known_by_their_names_and_folders() {
    let tests = "tests/data.json a/__tests__/b.js test_a.py a_test.go a.test.ts a.spec.js a_spec.rb ATest.java src/tests.rs test.js run-tests.sh a.js.snap";
    for path in tests.split(' ') {
        assert!(is_test(path), "{path}");
    }
    for path in "src/contest.py latest.rs src/attest/a.js spec_loader.rs Latest.java".split(' ') {
        assert!(!is_test(path), "{path}");
    }
}
