//! OpenCode's wildcard: `*` is any run of characters, `?` is one, and `\` is the same as `/`.

pub fn matches(pattern: &str, text: &str) -> bool {
    // Rules are tried on every file of a project, and most files lack a rule's plain text.
    if pattern.split(['*', '?', '/', '\\', ' ']).any(|plain| !text.contains(plain)) {
        return false;
    }
    // `git *` also matches a bare `git`.
    fits(pattern, text, &[]) || pattern.strip_suffix(" *").is_some_and(|bare| fits(bare, text, &[]))
}

/// Whether `outer` surely matches all that `inner` does.
pub fn covers(outer: &str, inner: &str) -> bool {
    fits(outer, inner, &['*'])
}

fn fits(pattern: &str, text: &str, more_than_one: &[char]) -> bool {
    let slash = |c| if c == '\\' { '/' } else { c };
    let (mut pattern, mut text) = (pattern.chars(), text.chars());
    // The pattern after its latest `*`, and the text that this has not yet taken.
    let mut retry = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (wanted, None) => return wanted.is_none(),
            (Some('?'), Some(given)) if !more_than_one.contains(&given) => {}
            (Some(wanted), Some(given)) if slash(wanted) == slash(given) => {}
            _ => {
                let Some((after, rest)) = &mut retry else { return false };
                rest.next();
                (pattern, text) = (after.clone(), rest.clone());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The wildcard as OpenCode defines it, by a regular expression.
    fn host_matches(pattern: &str, text: &str) -> bool {
        let mut source = pattern.replace('\\', "/").replace('*', ".*").replace('?', ".");
        if let Some(bare) = source.strip_suffix(" .*") {
            source = format!("{bare}( .*)?");
        }
        let matcher = grep_regex::RegexMatcher::new(&format!("^<{source}>$")).unwrap();
        let (line, mut is_found) = (format!("<{}>", text.replace('\\', "/")), false);
        let note = grep_searcher::sinks::UTF8(|_, _| Ok(!std::mem::replace(&mut is_found, true)));
        grep_searcher::Searcher::new().search_slice(matcher, line.as_bytes(), note).unwrap();
        is_found
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_wildcard_is_opencodes(pattern in r"[aé/\\ *?]{0,4}", text in r"[aé/\\ ]{0,3}") {
            prop_assert_eq!(matches(&pattern, &text), host_matches(&pattern, &text));
        }
    }
}
