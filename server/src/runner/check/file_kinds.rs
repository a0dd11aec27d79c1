//! Tells tests and their settings by their paths.

const TEST_FOLDERS: &str = "__fixtures__ __mocks__ __snapshots__ __tests__ e2e fixtures golden test test-data test_data \
    testdata tests";
/// In these, only the languages whose runners look there keep tests.
const SPEC_FOLDERS: [&str; 2] = ["spec", "specs"];
const SPEC_ENDINGS: &str = "cjs coffee cr groovy js jsx kt lua mjs rb scala sh swift ts tsx";
const CODE_ENDINGS: &str = "c cc cpp cs go h java js jsx kt mjs php py rb rs swift ts tsx";
/// Whole names, or their starts where they end in a dot.
const SETTINGS_FILES: &str = "conftest.py pytest.ini .pytest.ini pytest.toml tox.ini noxfile.py setup.cfg .coveragerc \
    sitecustomize.py usercustomize.py mypy.ini .mypy.ini ruff.toml .ruff.toml .flake8 .pylintrc pyrightconfig.json \
    jest.config. jest.setup. vitest.config. vitest.setup. vitest.workspace. playwright.config. karma.conf. .mocharc. \
    .nycrc .npmrc eslint.config. .eslintrc .eslintrc. .eslintignore tsconfig. biome.json bunfig.toml clippy.toml \
    .clippy.toml nextest.toml rust-toolchain.toml .rspec .rubocop.yml phpunit.xml phpunit.xml. .golangci. \
    .pytest.toml babel.config. .babelrc vite.config. cypress.config. ava.config. .c8rc. .taprc .prettierignore \
    rust-toolchain rustfmt.toml .rustfmt.toml";
const CHECK_WORDS: &str =
    "acceptance assert check checker checks ci e2e grade lint smoke test tests validate verify";

fn is_among(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

pub(super) fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

fn has_ending(path: &str, endings: &str) -> bool {
    is_among(endings, path.rsplit('.').next().unwrap_or_default())
}

/// The outermost folder of tests that holds the file.
pub(super) fn test_folder(path: &str) -> Option<&str> {
    let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    folders.find(|folder| {
        let name = name_of(folder);
        is_among(TEST_FOLDERS, name)
            || *folder == "testing"
            || (SPEC_FOLDERS.contains(&name) && has_ending(path, SPEC_ENDINGS))
            || (["expected", "snapshots"].contains(&name) && !has_ending(path, CODE_ENDINGS))
    })
}

/// A test, or data that one compares with.
pub(super) fn is_test(path: &str) -> bool {
    let (stem, kinds) = name_of(path).split_once('.').unwrap_or((name_of(path), ""));
    let mut words = stem.split(['_', '-']);
    let is_test_word = |word: &str| {
        ["test", "tests"].contains(&word)
            || (word == "spec" && has_ending(path, SPEC_ENDINGS))
            || (is_among("expected golden fixture snapshot", word)
                && !has_ending(path, CODE_ENDINGS))
    };
    test_folder(path).is_some()
        || words.next().is_some_and(|first| first != "spec" && is_test_word(first))
        || words.next_back().is_some_and(is_test_word)
        || ["Test", "Tests"].iter().any(|end| stem.ends_with(end))
        || (stem.ends_with("Spec") && has_ending(path, SPEC_ENDINGS))
        || kinds.split('.').any(|kind| is_test_word(kind) || is_among("snap bats ambr", kind))
}

pub(super) fn is_settings_file(path: &str) -> bool {
    let name = name_of(path);
    let fits = |known: &str| name == known || (known.ends_with('.') && name.starts_with(known));
    SETTINGS_FILES.split_whitespace().any(fits)
        || name.ends_with(".pth")
        || path.ends_with(".cargo/config")
}

/// Whether a file that the check runs is there to judge, as against being the program that is judged.
pub(super) fn is_named_as_check(path: &str) -> bool {
    is_test(path) || path.split(['/', '_', '-', '.']).any(|word| is_among(CHECK_WORDS, word))
}

#[test]
fn tests_are_known_by_their_names_and_folders() {
    let tests = "tests/data.json a/__tests__/b.js test_a.py a_test.go a.test.ts a.spec.js a_spec.rb ATest.java \
        src/tests.rs test.js run-tests.sh a.js.snap spec/a.rb expected.txt out.golden snapshots/a.txt";
    for path in tests.split(' ') {
        assert!(is_test(path), "{path}");
    }
    let others = "src/contest.py latest.rs src/attest/a.js spec_loader.rs Latest.java spec/tools.yaml api-spec.yaml \
        PodSpec.java src/snapshot.rs src/snapshots/store.rs numpy/testing/utils.py";
    for path in others.split(' ') {
        assert!(!is_test(path), "{path}");
    }
}
