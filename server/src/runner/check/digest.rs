//! Cuts a check's output down to what explains its failure.

const LINES_BEFORE: usize = 2;
const LINES_AFTER: usize = 8;
const LAST_LINES: usize = 6;
const LONGEST_LINE_BYTES: usize = 400;
const FAILURE_SIGNS: [&str; 14] = [
    "error",
    "fail",
    "panicked",
    "assert",
    "expected",
    "traceback",
    "exception",
    "not ok",
    "not found",
    "fatal",
    "denied",
    "✕",
    "✗",
    "●",
];
const SUCCESS_ENDS: [&str; 3] = ["... ok", "PASSED", "(cached)"];
const SUCCESS_STARTS: [&str; 10] = [
    "ok ",
    "PASS ",
    "✓",
    "✔",
    "--- PASS",
    "=== RUN",
    "Compiling ",
    "Checking ",
    "Downloaded ",
    "Downloading ",
];

/// At most about `budget` bytes: the summary at the end, the first failures with the lines around
/// them, and then as much of the end as fits. Each gap is marked.
pub fn digest(output: &str, budget: usize) -> String {
    let lines: Vec<&str> = output.lines().collect();
    if output.len() <= budget && lines.iter().filter(|line| is_success(line)).count() < LAST_LINES {
        return output.into();
    }
    let near_failures = (0..lines.len())
        .filter(|at| is_failure(lines[*at]))
        .flat_map(|at| at.saturating_sub(LINES_BEFORE)..(at + LINES_AFTER + 1).min(lines.len()));
    let from_the_end = (0..lines.len()).rev();
    let by_worth =
        from_the_end.clone().take(LAST_LINES).chain([0]).chain(near_failures).chain(from_the_end);
    let (mut is_kept, mut left) = (vec![false; lines.len()], budget);
    for at in by_worth.filter(|at| !is_success(lines[*at])) {
        if !is_kept[at] {
            let Some(rest) = left.checked_sub(lines[at].len().min(LONGEST_LINE_BYTES) + 1) else {
                break;
            };
            (is_kept[at], left) = (true, rest);
        }
    }
    let (mut text, mut skipped) = (String::new(), 0);
    for (line, is_kept) in lines.iter().zip(is_kept) {
        if !is_kept {
            skipped += 1;
            continue;
        }
        text += &gap(std::mem::take(&mut skipped));
        let shown = &line[..line.floor_char_boundary(LONGEST_LINE_BYTES)];
        text += &format!("{shown}{}\n", if shown.len() < line.len() { "…" } else { "" });
    }
    text + &gap(skipped)
}

fn gap(lines: usize) -> String {
    if lines == 0 { String::new() } else { format!("[{lines} left out]\n") }
}

fn is_success(line: &str) -> bool {
    // pytest ends a line with its progress, such as `[ 50%]`.
    let line = line
        .strip_suffix("%]")
        .and_then(|line| line.rsplit_once('['))
        .map_or(line, |(rest, _)| rest)
        .trim();
    SUCCESS_ENDS.iter().any(|end| line.ends_with(end))
        || SUCCESS_STARTS.iter().any(|start| line.starts_with(start))
}

fn is_failure(line: &str) -> bool {
    let words = line[..line.floor_char_boundary(LONGEST_LINE_BYTES)].to_lowercase();
    !is_success(line)
        && (line.starts_with("E ") || FAILURE_SIGNS.iter().any(|sign| words.contains(sign)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 100, ..crate::seeded() })]

        #[test]
        fn a_failure_is_kept_wherever_it_lies(before in 0..900_usize, after in 0..900_usize, noise in "(test error_é \\.\\.\\. ok|t.py::test_fail PASSED \\[ 5%\\]|[a-dé ]{0,700})") {
            let noise = format!("{noise}\n");
            let output = format!("{}AssertionError: 1 != 2\n{}1 failed\n", noise.repeat(before), noise.repeat(after));
            let short = digest(&output, 4000);
            prop_assert!(short.contains("AssertionError: 1 != 2\n") && short.ends_with("1 failed\n"), "{short}");
            prop_assert!(short.len() < 4200 && short.matches("ok\n").count() < LAST_LINES);
            prop_assert!(short == output || short.contains("left out") || short.contains('…'));
        }
    }
}
