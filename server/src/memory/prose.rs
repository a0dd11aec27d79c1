//! The part of a prompt that may leave this machine: its sentences, without code or memory.

/// Context7's limit on a query.
const MOST_CHARS: usize = 500;

pub fn without_code(prompt: &str) -> String {
    // A refined prompt may be refined again.
    let own_words = prompt.split("<semantic_memory>").next().unwrap_or_default();
    let unfenced = outside(own_words, "```").flat_map(|text| outside(text, "~~~"));
    let lines = unfenced.flat_map(str::lines).map(without_spans).filter(|line| !is_code(line));
    let words = lines.collect::<Vec<_>>().join(" ");
    words.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MOST_CHARS).collect()
}

fn outside<'a>(text: &'a str, fence: &'a str) -> impl Iterator<Item = &'a str> {
    text.split(fence).step_by(2)
}

/// A span that is one name stays, since it is usually what the question is about.
fn without_spans(line: &str) -> String {
    let is_name = |span: &str| span.chars().all(|c| c.is_alphanumeric() || "_-.:@".contains(c));
    let parts = line.split('`').enumerate();
    parts.filter(|(at, part)| at % 2 == 0 || is_name(part)).map(|(_, part)| part).collect()
}

fn is_code(line: &str) -> bool {
    line.starts_with('\t')
        || line.starts_with("  ")
        || line.contains(['{', '}', '='])
        || line.trim_end().ends_with(';')
        || line.trim_end().ends_with("):")
}

#[test]
fn only_sentences_and_single_names_are_kept() {
    let prompt = "Why does `useEffect` run `twice(1)` here?\n```js\nsecret()\n```\ndef pay(a):\n    return a\n\
                  const rate = 3\nIn React.\n<semantic_memory>\nA note";
    assert_eq!(without_code(prompt), "Why does useEffect run here? In React.");
    assert_eq!(without_code(&"é".repeat(900)).chars().count(), MOST_CHARS);
}
