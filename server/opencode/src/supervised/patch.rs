//! The paths in a patch, found as each dialect finds them.

use crate::Dialect;

const ADD: &str = "*** Add File:";
const UPDATE: &str = "*** Update File:";
const DELETE: &str = "*** Delete File:";
const MOVE: &str = "*** Move to:";

/// Replaces each path. `replace` also learns whether the patch removes that file.
pub(super) fn with_paths(
    patch: &str,
    dialect: Dialect,
    mut replace: impl FnMut(&str, bool) -> Result<String, String>,
) -> Result<String, String> {
    let lines: Vec<&str> = patch.split('\n').collect();
    let mut rewritten = Vec::new();
    let mut is_updating = false;
    for (index, line) in lines.iter().enumerate() {
        // 2.x accepts an indented header, except among the changes to a file, where it is context.
        let start = if dialect == Dialect::V2 && !is_updating { trim(line) } else { line };
        let mut headers = [ADD, UPDATE, DELETE, MOVE].into_iter();
        let Some((header, path)) =
            headers.find_map(|name| Some((name, trim(start.strip_prefix(name)?))))
        else {
            rewritten.push(line.to_string());
            continue;
        };
        is_updating = [UPDATE, MOVE].contains(&header);
        let next = lines[index + 1..].iter().find(|line| trim(line) != "*** End of File");
        let is_moved = header == UPDATE && next.is_some_and(|line| line.starts_with(MOVE));
        let path = replace(path, header == DELETE || is_moved)?;
        if path.contains('\n') || trim(&path) != path {
            return Err(format!("a patch cannot name the file {path:?}."));
        }
        rewritten.push(format!("{header} {path}"));
    }
    Ok(rewritten.join("\n"))
}

/// Trims what JavaScript does.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c == '\u{feff}' || (c.is_whitespace() && c != '\u{85}'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn an_indented_header_counts_only_where_the_host_takes_it_for_one() {
        let patch = "*** Delete File:a\r\n  *** Update File: b\n*** Move to: c \n@@\n *** Add File: d\n+*** Add File: e";
        for (dialect, expected) in [
            (Dialect::V1, &[("a", true), ("c", false)][..]),
            (Dialect::V2, &[("a", true), ("b", true), ("c", false)]),
        ] {
            let mut seen = Vec::new();
            let note = |path: &str, is_removed| {
                seen.push((path.to_owned(), is_removed));
                Ok(path.into())
            };
            with_paths(patch, dialect, note).unwrap();
            assert!(
                seen.iter().map(|(path, gone)| (path.as_str(), *gone)).eq(expected.iter().copied()),
                "{seen:?}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_header_keeps_its_path_and_no_content_changes(
            lines in prop::collection::vec((prop::sample::select(&["", "", " ", "+", "\u{feff}"]), prop::sample::select(&[ADD, UPDATE, DELETE, MOVE, "@@", "text"]), prop::sample::select(&["old", " old\r"])), 0..12),
            dialect in prop::sample::select(&[Dialect::V1, Dialect::V2]),
        ) {
            let lines: Vec<String> = lines.into_iter().map(|(a, b, c)| format!("{a}{b}{c}")).collect();
            let patch = with_paths(&lines.join("\n"), dialect, |_, _| Ok("/new".into())).unwrap();
            for (before, after) in lines.iter().zip(patch.split('\n')) {
                if after.starts_with("***") {
                    prop_assert!(after.ends_with(": /new") && !before.starts_with('+'));
                } else {
                    prop_assert_eq!(before, after);
                }
            }
        }
    }
}
