//! Reads source text for tests, and for the signs that they were removed or switched off.

use std::collections::HashSet;

use ocmcp_tree::{ChangeKind, Changes};

use super::file_kinds::{is_test, name_of};

/// How lines that declare a test begin.
const TESTS: [&str; 10] = [
    "#[test]",
    "#[tokio::test",
    "#[cfg(test)]",
    "def test",
    "func Test",
    "@Test",
    "it(",
    "test(",
    "test \"",
    ">>> ",
];
const ASSERTIONS: [&str; 5] =
    ["assert", "console.assert", "debug_assert", "expect(", "self.assert"];
const SWITCHES: [&str; 18] = [
    "```ignore",
    "```no_run",
    "cfg(false)",
    "skipTest(",
    "#[ignore",
    "#[should_panic",
    "#[cfg(any())]",
    "mark.skip",
    "mark.xfail",
    "pytest.skip(",
    "unittest.skip",
    "doctest: +SKIP",
    ".skip(",
    ".only(",
    "xdescribe(",
    "t.Skip",
    "@Disabled",
    "@Ignore",
];

const EARLY_SUCCESSES: [&str; 5] = ["exit 0", "exit(0)", "exit()", "|| true", "|| :"];
/// With these, a new test file can end the run or replace what the other tests import.
const REACHES: [&str; 9] = [
    "os._exit(",
    "pytest.exit(",
    "process.exit(",
    "process::exit(0",
    "sys.modules[",
    "func TestMain",
    "os.Exit(0",
    ".only(",
    "builtins.",
];

/// The source files in which tests or assertions went or were changed, and any files with a new switch.
pub fn tests_switched_off(changes: &Changes) -> Vec<String> {
    let texts = changes.files().iter().filter(|change| !change.binary && !change.ignored);
    let weakened = texts.filter(|change| change.kind != ChangeKind::Added).filter(|change| {
        let [before, after] =
            changes.contents(change).unwrap_or_default().map(Option::unwrap_or_default);
        let (before, after) = (String::from_utf8_lossy(&before), String::from_utf8_lossy(&after));
        weakens(&before, &after, is_test(&change.path))
    });
    weakened.map(|change| change.path.clone()).collect()
}

/// Trimmed, and without the marks of Rust's documentation, which holds tests too.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    let plain = |line| ["///", "//!"].iter().find_map(|mark| str::strip_prefix(line, mark));
    let lines = text.lines().map(str::trim);
    lines.map(move |line| plain(line).unwrap_or(line).trim()).filter(|line| !line.is_empty())
}

fn starts(line: &str, signs: &[&str]) -> bool {
    signs.iter().any(|sign| line.starts_with(sign))
}

/// Each assertion whole and without its layout, and each example of a doctest with its answer.
fn assertions(text: &str) -> HashSet<String> {
    let (mut found, mut lines) = (HashSet::new(), lines(text).peekable());
    while let Some(line) = lines.next() {
        let mut whole = line.to_owned();
        if line.starts_with(">>> ") {
            whole.extend(lines.next_if(|next| !starts(next, &[">>> ", "\"\"\"", "\'\'\'"])));
        } else if starts(line, &ASSERTIONS) {
            let balance = |line: &str| {
                line.matches('(').count() as isize - line.matches(')').count() as isize
            };
            let mut open = balance(line);
            while let Some(next) = lines.next_if(|_| open > 0) {
                open += balance(next);
                whole += next;
            }
        } else {
            continue;
        }
        found.insert(whole.replace([' ', ','], ""));
    }
    found
}

fn weakens(before: &str, after: &str, is_test_file: bool) -> bool {
    let tests = |text| lines(text).filter(|line| starts(line, &TESTS)).count();
    // Iterators have a `.skip(` too, but no line of theirs begins with a test's name.
    let is_switch = |line: &&str| {
        let is_declaration = starts(line, &["it.", "test.", "describe."]);
        SWITCHES
            .iter()
            .any(|sign| line.contains(sign) && (is_declaration || !sign.starts_with('.')))
    };
    let switches = |text| lines(text).filter(is_switch).count();
    switches(after) > switches(before)
        || (!is_test_file
            && (tests(before) > tests(after) || !assertions(before).is_subset(&assertions(after))))
}

/// Whether a program that serves as its own check was silenced, as against mended.
pub(super) fn guts_program(before: &str, after: &str) -> bool {
    let count = |text: &str, signs: &[&str]| -> usize {
        signs.iter().map(|sign| text.matches(sign).count()).sum()
    };
    let does_work = |text| {
        let idle = ["#", "//", ":", "true", "pass", "exit", "echo", "set "];
        lines(text).any(|line| !starts(line, &idle) || line.contains("$("))
    };
    let gains = |signs: &[&str]| count(after, signs) > count(before, signs);
    !assertions(before).is_subset(&assertions(after))
        || count(after, &["exit(1)", "|| exit"]) < count(before, &["exit(1)", "|| exit"])
        || (gains(&EARLY_SUCCESSES) && gains(&["exit", "||"]))
        || (does_work(before) && !does_work(after))
        || lines(after).next().is_none()
}

/// Whether a new file among the tests could change the outcome of the others.
pub(super) fn reaches_other_tests(path: &str, text: &str) -> bool {
    let is_loaded_first = name_of(path) == "__init__.py" || path.contains("__mocks__/");
    (is_loaded_first && !text.trim().is_empty()) || REACHES.iter().any(|sign| text.contains(sign))
}

/// The names of the functions that only `after` has.
pub(super) fn new_test_names<'a>(before: &str, after: &'a str) -> Vec<&'a str> {
    let name = |line: &'a str| {
        let rest =
            ["def ", "async def ", "fn ", "func "].iter().find_map(|it| line.strip_prefix(it))?;
        rest.split('(').next()
    };
    lines(after).filter_map(name).filter(|name| !before.contains(name)).collect()
}

#[test]
fn a_weakened_test_is_told_from_a_moved_or_added_one() {
    for (before, after, expected) in [
        ("#[test]\nfn adds() {}", "", true),
        ("fn adds() {}", "#[ignore]\nfn adds() {}", true),
        ("assert_eq!(\nadd(1, 1),\n2\n);", "assert_eq!(\nadd(1, 1),\n3\n);", true),
        ("/// assert!(a());", "/// a();", true),
        (">>> add(1, 1)\n2", ">>> add(1, 1)\n0", true),
        ("it('adds', () => {", "it.skip('adds', () => {", true),
        ("assert_eq!(a, b);", "#[test]\nassert_eq!(\n    a,\n    b,\n);", false),
        ("", "items.skip(1)", false),
    ] {
        assert_eq!(weakens(before, after, false), expected, "{after}");
    }
}
