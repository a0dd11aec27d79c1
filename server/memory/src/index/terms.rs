//! Turns prose and code into search terms.

use frostem::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

const STOP_WORDS: &str = "a about an and are as at be been but by can could did do does for from had has have he her \
    him his how i if in into is it its me my of on or our s she should so such t that the their them then there these \
    they this to us use used uses using was we were what when where which who whom why will with \
    would you your";
/// Longer words are hashes or encoded data.
const LONGEST_WORD: usize = 128;

/// Remembers the terms of each word, since stemming is most of the cost of loading an index.
#[derive(Default)]
pub struct Analyzer(FxHashMap<Box<str>, Vec<String>>);

impl Analyzer {
    pub fn each_term(&mut self, text: &str, mut visit: impl FnMut(&str)) {
        for word in words(text) {
            if !self.0.contains_key(word) {
                self.0.insert(word.into(), terms_of(word));
            }
            self.0[word].iter().for_each(|term| visit(term));
        }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty() && (word.len() <= LONGEST_WORD || !word.is_ascii()))
}

/// The term that marks where `name` is defined. No word can spell it.
pub fn definition(name: &str) -> String {
    format!("={name}")
}

/// Whether a word is spelled as only an identifier is, like `parse_args` or `HttpClient`.
pub fn is_compound(word: &str) -> bool {
    parts(word).len() > 1
}

fn terms_of(word: &str) -> Vec<String> {
    let stemmer = Stemmer::new(Algorithm::English);
    let parts: Vec<String> = parts(word).into_iter().map(str::to_lowercase).collect();
    let telling = parts.iter().filter(|part| {
        part.len() <= LONGEST_WORD && !STOP_WORDS.split(' ').any(|stop| stop == *part)
    });
    let mut terms: Vec<String> = telling.map(|part| stemmer.stem(part).into_owned()).collect();
    if word.chars().any(is_unspaced) {
        terms.extend(parts.windows(2).map(<[String]>::concat));
    } else if parts.len() > 1 && word.len() <= LONGEST_WORD {
        terms.push(stemmer.stem(&parts.concat()).into_owned());
    }
    terms
}

/// Splits at underscores, at changes of case, and around each character of a script written without spaces.
fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split('_').filter(|piece| !piece.is_empty()) {
        let letters: Vec<(usize, char)> = piece.char_indices().collect();
        let mut start = 0;
        for (at, &(offset, letter)) in letters.iter().enumerate().skip(1) {
            let before = letters[at - 1].1;
            let lower_follows = letters.get(at + 1).is_some_and(|(_, next)| next.is_lowercase());
            let new_hump = letter.is_uppercase() && (!before.is_uppercase() || lower_follows);
            if new_hump || is_unspaced(letter) || is_unspaced(before) {
                parts.push(&piece[start..offset]);
                start = offset;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

/// Thai, kana and Han.
fn is_unspaced(letter: char) -> bool {
    matches!(letter, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

#[test]
fn identifiers_and_unspaced_scripts_are_split() {
    assert_eq!(terms_of("parseHTTPHeaders"), ["pars", "http", "header", "parsehttphead"]);
    assert_eq!(terms_of("parse_http_headers"), terms_of("parseHTTPHeaders"));
    assert_eq!(terms_of("数据库"), ["数", "据", "库", "数据", "据库"]);
}
