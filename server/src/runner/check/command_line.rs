//! Reads a shell command far enough to tell which programs it starts.

/// Each of these runs the rest of its line.
const WRAPPERS: [&str; 16] = [
    "!", "{", "bunx", "command", "do", "else", "env", "exec", "if", "nice", "npx", "then", "time",
    "timeout", "while", "xvfb-run",
];
const WRAPPERS_WITH_VERB: [&str; 8] = [
    "bundle exec",
    "hatch run",
    "npm exec",
    "pdm run",
    "pipenv run",
    "pnpm exec",
    "poetry run",
    "uv run",
];

/// The words of each simple command, from its program on. Quotes are taken off, and nothing is expanded.
pub(super) fn commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), None::<String>);
    let (mut quote, mut letters) = (None, line.chars().chain(['\n']));
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(open), _) if letter == open => quote = None,
            (None | Some('"'), '\\') => {
                word.get_or_insert_default().extend(letters.next().filter(|next| *next != '\n'))
            }
            (None, '\'' | '"') => (quote, word) = (Some(letter), Some(word.unwrap_or_default())),
            (None, '#') if word.is_none() => {
                letters.find(|next| *next == '\n');
                commands.push(std::mem::take(&mut words));
            }
            (None, '&') if word.as_ref().is_some_and(|word| word.ends_with('>')) => {}
            (None, ';' | '&' | '|' | '(' | ')' | '\n' | '`') => {
                words.extend(word.take());
                commands.push(std::mem::take(&mut words));
            }
            (None, _) if letter.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    commands.into_iter().map(without_wrappers).filter(|words| !words.is_empty()).collect()
}

fn without_wrappers(mut words: Vec<String>) -> Vec<String> {
    words.retain(|word| !word.is_empty());
    let mut start = 0;
    while let Some(word) = words.get(start) {
        let is_assignment = word.split_once('=').is_some_and(|(name, _)| !name.contains('/'));
        let is_wrappers_option =
            start > 0 && word.starts_with(|c: char| c == '-' || c.is_ascii_digit());
        if words
            .get(start..start + 2)
            .is_some_and(|pair| WRAPPERS_WITH_VERB.contains(&pair.join(" ").as_str()))
        {
            start += 2;
        } else if is_assignment || is_wrappers_option || WRAPPERS.contains(&word.as_str()) {
            start += 1;
        } else {
            break;
        }
    }
    words.split_off(start)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_program_is_found() {
        for (line, expected) in [
            ("pytest -q", "pytest,-q"),
            ("cd 'my app' && CI=1 timeout -k 1 60 ./t.sh 2>&1 | tail", "cd,my app ./t.sh,2>1 tail"),
            ("uv run --frozen pytest # a; b\nmake \\\n test", "pytest make,test"),
            ("sh -c \"a; b\"; (npx jest)", "sh,-c,a; b jest"),
            ("echo 'unclosed", ""),
        ] {
            let found: Vec<String> = commands(line).iter().map(|words| words.join(",")).collect();
            assert_eq!(found.join(" "), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn commands_come_back_as_they_were_joined(
            parts in prop::collection::vec((
                "(CI=1 |env |timeout 5 |uv run |! ){0,2}",
                prop::collection::vec("x[a-z./é-]{0,5}", 1..4),
                "( && |\\|\\||;| \\| |\n| # it's\n)",
            ), 1..5)
        ) {
            let line: String = parts.iter().map(|(wrapper, words, end)| format!("{wrapper}{}{end}", words.join(" "))).collect();
            prop_assert_eq!(commands(&line), Vec::from_iter(parts.into_iter().map(|(_, words, _)| words)));
        }

        #[test]
        fn no_text_gives_an_empty_command_or_word(line in "[a=\\\\'\"#&>;( \né]{0,16}") {
            prop_assert!(commands(&line).iter().all(|words| !words.is_empty() && !words.contains(&String::new())));
        }

        #[test]
        fn a_quoted_word_stays_one_word(word in "[a-z ;&|#(\"\\\\\né]{1,12}") {
            prop_assert_eq!(commands(&format!("run '{word}' last")), [["run", &word, "last"]]);
        }
    }
}
