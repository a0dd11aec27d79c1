//! Takes the values of protected files out of text that goes to a model.

use std::{io::Read, path::PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};

use crate::opencode::secrets::MASK;

const MOST_BYTES_OF_A_FILE: u64 = 1 << 20;
/// Masking these would hide nothing, and would garble much.
const COMMON_VALUES: [&str; 14] = [
    "0.0.0.0",
    "127.0.0.1",
    "debug",
    "development",
    "error",
    "false",
    "info",
    "local",
    "localhost",
    "none",
    "null",
    "production",
    "test",
    "true",
];

#[derive(Clone, Default)]
pub struct Masks {
    every_value: Option<AhoCorasick>,
    /// Those that look like keys. A word that is masked in source code would come back in the worker's edits.
    keys: Option<AhoCorasick>,
}

impl Masks {
    pub fn of(files: &[PathBuf]) -> Self {
        let mut bytes = Vec::new();
        for file in files.iter().filter(|file| file.is_file()) {
            _ = std::fs::File::open(file)
                .and_then(|file| file.take(MOST_BYTES_OF_A_FILE).read_to_end(&mut bytes));
            bytes.push(b'\n');
        }
        Self::of_text(&String::from_utf8_lossy(&bytes))
    }

    fn of_text(text: &str) -> Self {
        let lines = || text.split(['\n', '\r']).map(str::trim);
        let values: Vec<&str> = lines().flat_map(values_in).collect();
        // A short password is safe to mask only together with its name.
        let named = lines().filter(|line| names_a_key(line) && !values_in(line).is_empty());
        let named = named.flat_map(|line| {
            values_in(line).into_iter().filter(|value| value.len() >= 12).chain([line])
        });
        let is_key =
            |value: &&str| value.len() >= 12 && value.contains(|c: char| c.is_ascii_digit());
        let searcher = |values: Vec<&str>| {
            let mut builder = AhoCorasick::builder();
            (!values.is_empty())
                .then(|| builder.match_kind(MatchKind::LeftmostLongest).build(values).ok())?
        };
        Self {
            keys: searcher(values.iter().copied().filter(is_key).chain(named).collect()),
            every_value: searcher(values),
        }
    }

    /// For the output of a command that could read the files.
    pub fn in_output(&self, text: &str) -> String {
        masked(self.every_value.as_ref(), text)
    }

    /// For what the worker reads, and for its diff.
    pub fn in_source(&self, text: &str) -> String {
        masked(self.keys.as_ref(), text)
    }
}

fn masked(values: Option<&AhoCorasick>, text: &str) -> String {
    values
        .map_or(text.into(), |values| values.replace_all(text, &vec![MASK; values.patterns_len()]))
}

fn names_a_key(line: &str) -> bool {
    let name = line.split(['=', ':']).next().unwrap_or_default().to_lowercase();
    ["key", "pass", "secret", "token", "credential"].iter().any(|word| name.contains(word))
}

/// What a line of a `.env`, JSON, YAML or key file may give away, in each form that a program could print.
fn values_in(line: &str) -> Vec<&str> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let is_name = |name: &str| name.len() <= 40 || !name.contains(|c: char| c.is_ascii_lowercase());
    let value = match line.split_once(['=', ':']) {
        Some((name, value)) if is_name(name) && !value.starts_with("//") => value.trim(),
        _ if line.len() >= 16 && !line.starts_with('#') => line,
        _ => return Vec::new(),
    };
    let without_comment = value.split(" #").next().unwrap_or_default();
    let password =
        value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@')?.0.split_once(':'));
    let forms = [value, without_comment].into_iter().chain(password.map(|(_, password)| password));
    let is_telling = |form: &&str| {
        let is_small_number = form.len() < 6 && form.bytes().all(|byte| byte.is_ascii_digit());
        form.len() >= 4
            && !is_small_number
            && !COMMON_VALUES.contains(&form.to_lowercase().as_str())
    };
    forms.map(|form| form.trim_matches([' ', ',', '"', '\''])).filter(is_telling).collect()
}

#[test]
fn a_value_is_masked_however_its_file_writes_it() {
    for file in [
        "KEY=quince",
        "\u{feff}export KEY = \"quince\" # the key\r\n",
        "A=1\rKEY='quince'\r",
        "URL=postgres://me:quince@db/app",
        "{\n  \"key\": \"quince\",\n}",
        "# OLD_KEY=quince",
    ] {
        assert_eq!(Masks::of_text(file).in_output("got quince!"), "got [masked]!", "{file}");
    }
    let masks = Masks::of_text(
        "DEBUG=true\nPORT=3000\nNAME=shop\nTOKEN=tok_0123456789\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQ==",
    );
    let words = Masks::of_text("DB_PASSWORD=postgres\nSECRET=correct-horse-battery");
    assert_eq!(
        words.in_source("+DB_PASSWORD=postgres, postgres, correct-horse-battery"),
        "+[masked], postgres, [masked]"
    );
    assert_eq!(masks.in_output("true 3000 shop"), "true 3000 [masked]");
    assert_eq!(masks.in_source("shop tok_0123456789"), "shop [masked]");
    assert_eq!(masks.in_output("MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQ=="), MASK);
}
