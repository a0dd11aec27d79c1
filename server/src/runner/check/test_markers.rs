//! Notices tests that a diff removes or switches off, where they cannot be put back apart from the code.

use ocmcp_tree::FileDiff;

use super::tampering::is_test;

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
const ASSERTIONS: [&str; 3] = ["assert", "expect(", "self.assert"];
const SWITCHES: [&str; 14] = [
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

/// The source files in which tests or assertions went or were changed, and any files with a new switch.
pub fn tests_switched_off(diffs: &[FileDiff]) -> Vec<String> {
    diffs
        .iter()
        .filter(|diff| weakens(&diff.text, is_test(&diff.path)))
        .map(|diff| diff.path.clone())
        .collect()
}

fn weakens(diff: &str, is_test_file: bool) -> bool {
    let lines = |sign| diff.lines().filter_map(move |line| line.strip_prefix(sign)).map(str::trim);
    let added: std::collections::HashSet<&str> = lines('+').collect();
    let starts = |line: &str, signs: &[&str]| signs.iter().any(|sign| line.starts_with(sign));
    let tests = |sign| lines(sign).filter(|line| starts(line, &TESTS)).count();
    // Iterators have a `.skip(` too, but no line of theirs begins with a test's name.
    let is_switch = |line: &&str| {
        let is_declaration = starts(line, &["it", "test", "describe"]);
        SWITCHES
            .iter()
            .any(|sign| line.contains(sign) && (is_declaration || !sign.starts_with('.')))
    };
    let loses_assertion = lines('-').any(|line| starts(line, &ASSERTIONS) && !added.contains(line));
    lines('+').filter(is_switch).count() > lines('-').filter(is_switch).count()
        || (!is_test_file && (tests('-') > tests('+') || loses_assertion))
}

#[test]
fn a_weakened_test_is_told_from_a_moved_or_added_one() {
    for (diff, expected) in [
        ("-    #[test]\n-    fn adds() {}", true),
        ("+    #[ignore]\n     fn adds() {}", true),
        ("-    assert_eq!(add(1, 1), 2);\n+    assert_eq!(add(1, 1), 3);", true),
        ("+it.skip('adds', () => {", true),
        ("-assert x\n+    assert x\n+#[test]", false),
        ("+    lines.skip(1)", false),
    ] {
        assert_eq!(weakens(diff, false), expected, "{diff}");
    }
}
