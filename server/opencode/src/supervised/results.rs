//! Takes hidden files out of what a search found.

use std::path::Path;

const MATCH: &str = "  Line ";

/// Both dialects list each file's absolute path and a colon, then its matches. Whatever has
/// another form is left out, such as 1.x's pointer to the whole, unfiltered output.
pub(super) fn without_hidden(found: &str, hides: impl Fn(&Path) -> bool) -> String {
    if !found.starts_with("Found ") {
        // Nothing was found, or this is an error.
        return found
            .lines()
            .filter(|line| !line.starts_with(MATCH))
            .collect::<Vec<_>>()
            .join("\n");
    }
    let (mut kept, mut count, mut is_shown, mut is_cut) = (String::new(), 0, false, false);
    let mut may_name_file = true;
    for line in found.split('\n').skip(1) {
        if line.starts_with(MATCH) {
            if is_shown {
                count += 1;
                kept.extend([line, "\n"]);
            }
        } else if !line.is_empty() {
            let file = line.strip_suffix(':').map(Path::new).filter(|file| file.is_absolute());
            is_shown = may_name_file && file.is_some_and(|file| !hides(file));
            is_cut |= file.is_none();
            if is_shown {
                kept.extend(["\n", line, "\n"]);
            }
        }
        may_name_file = line.is_empty();
    }
    let cut =
        if is_cut { "\n(There are more. Search with a narrower path or pattern.)" } else { "" };
    format!("Found {count} matches\n{kept}{cut}").trim_end().into()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn exactly_the_hidden_files_lines_go(
            files in prop::collection::vec((any::<bool>(), "[a-z :]{0,5}", prop::collection::vec("[a-z /:]{0,6}\n?", 1..3)), 1..5),
        ) {
            let listed = files.iter().map(|(is_hidden, name, lines)| {
                let mark = if *is_hidden { "SECRET" } else { "OPEN" };
                let lines: String = lines.iter().map(|line| format!("\n{MATCH}1: {mark}{line}")).collect();
                format!("/{mark}/{name}:{lines}")
            });
            let found = format!("Found 9 matches\n{}", listed.collect::<Vec<_>>().join("\n\n"));
            let shown = without_hidden(&found, |file| file.starts_with("/SECRET"));
            let open: usize = files.iter().filter(|file| !file.0).map(|file| file.2.len()).sum();
            prop_assert!(!shown.contains("SECRET"));
            prop_assert_eq!(shown.matches(": OPEN").count(), open);
            prop_assert_eq!(shown.lines().next().unwrap(), format!("Found {open} matches"));
        }
    }
}
