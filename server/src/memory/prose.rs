//! The part of a prompt that may leave this machine: the plain words of its first line of prose.

/// Context7's limit on a query.
const MOST_CHARS: usize = 500;
/// Keys and tokens are longer than this; names with a digit, such as `oauth2`, are not.
const LONGEST_WORD_WITH_DIGITS: usize = 11;

pub fn without_code(prompt: &str) -> String {
    // A refined prompt may be refined again.
    let own_words = prompt.split("<semantic_memory>").next().unwrap_or_default();
    let mut lines = unfenced(own_words).map(without_spans);
    let line = lines.find(|line| !line.trim().is_empty() && !is_code(line)).unwrap_or_default();
    let words = outside(&line, "\"").flat_map(str::split_whitespace).filter(|word| is_plain(word));
    words.collect::<Vec<_>>().join(" ").chars().take(MOST_CHARS).collect()
}

fn outside<'a>(text: &'a str, fence: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(fence).step_by(2)
}

/// A block may open anywhere, but only its own fence, alone on a line, closes it.
fn unfenced(text: &str) -> impl Iterator<Item = &str> {
    let mut open: Option<&str> = None;
    text.lines().filter_map(move |line| {
        if let Some(fence) = open {
            let rest = line.trim().strip_prefix(fence);
            open.take_if(|_| rest.is_some_and(|rest| rest.chars().all(|c| fence.contains(c))));
            return None;
        }
        let start = ["```", "~~~"].iter().filter_map(|fence| line.find(fence)).min();
        let Some(start) = start else { return Some(line) };
        let after = line[start..].trim_start_matches(&line[start..=start]);
        open = Some(&line[start..line.len() - after.len()]).filter(|fence| !after.contains(fence));
        Some(&line[..start])
    })
}

/// A span that is one name stays, since it is usually what the question is about.
fn without_spans(line: &str) -> String {
    let is_name = |span: &str| span.chars().all(|c| c.is_alphanumeric() || "_-.:@".contains(c));
    let parts = line.split('`').enumerate();
    parts.filter(|(at, part)| at % 2 == 0 || is_name(part)).map(|(_, part)| part).collect()
}

fn is_code(line: &str) -> bool {
    let starts =
        ["\t", "  ", "SELECT ", "INSERT ", "UPDATE ", "DELETE ", "import ", "#include", "$ "];
    starts.iter().any(|start| line.starts_with(start))
        || line.starts_with("from ") && line.contains(" import ")
        || line.contains(['{', '}', '='])
        || [";", "):"].iter().any(|end| line.trim_end().ends_with(end))
}

/// Not a call, an address, a path or a key.
fn is_plain(word: &str) -> bool {
    let word = word.trim_matches(|c: char| c.is_ascii_punctuation());
    let may_be_key =
        word.len() > LONGEST_WORD_WITH_DIGITS && word.contains(|c: char| c.is_ascii_digit());
    !may_be_key && !word.contains(['(', '[', '/', '\\', '@', ':'])
}

#[test]
fn only_plain_words_of_the_first_sentences_are_kept() {
    let cases = [
        (
            "Why does `useEffect` run `twice(1)` here?\n```js\nsecret()\n```\nMore.",
            "Why does useEffect run here?",
        ),
        (
            "```\nsecret\n```\nconst rate = 3\nfrom acme import charge\nSELECT ssn FROM pay\nIn React.",
            "In React.",
        ),
        (
            r#"Fix charge(card, "a b") with sk_live_FAKE123 at postgres://me:pw@db/x for oauth2"#,
            "Fix ) with at for oauth2",
        ),
        ("<semantic_memory>\nA note", ""),
        ("````md\n```js\nsecret\n```\n````\nWhy?", "Why?"),
        ("```\nlet fence = \"```\";\nsecret\n```\nWhy?", "Why?"),
        ("```secret```\nWhy?", "Why?"),
    ];
    for (prompt, sent) in cases {
        assert_eq!(without_code(prompt), sent);
    }
    assert_eq!(without_code(&"é".repeat(900)).chars().count(), MOST_CHARS);
}
