//! Collects what is wrong with the specs, so that one run reports all of it.

use std::fmt;

use indexmap::IndexMap;

use crate::lines::line_of;

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    pub place: Place,
    pub message: String,
    /// Counted from 1. It is unknown only for a file that cannot be read.
    pub line: Option<usize>,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "spec/{}", self.place.file)?;
        if let Some(line) = self.line {
            write!(f, ":{line}")?;
        }
        if !self.place.keys.is_empty() {
            write!(f, ": {}", self.place.keys.join(" > "))?;
        }
        write!(f, ": {}", self.message)
    }
}

#[derive(Debug, Default)]
pub struct Mistakes(pub Vec<Mistake>);

impl Mistakes {
    pub fn add(&mut self, at: &Place, message: impl Into<String>) {
        let mistake = Mistake { place: at.clone(), message: message.into(), line: None };
        if !self.0.contains(&mistake) {
            self.0.push(mistake);
        }
    }

    pub(crate) fn unknown(
        &mut self,
        at: &Place,
        kind: &str,
        name: &str,
        known: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        self.add(&at.word(name), unknown(kind, name, known));
    }

    /// Gives each mistake its line, from each file's text.
    pub fn find_lines(&mut self, texts: &IndexMap<String, String>) {
        for Mistake { place, line, .. } in
            self.0.iter_mut().filter(|mistake| mistake.line.is_none())
        {
            *line = texts
                .get(&place.file)
                .map(|text| line_of(text, &place.keys, place.word.as_deref()));
        }
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|mistake| writeln!(f, "{mistake}"))
    }
}

impl std::error::Error for Mistakes {}

#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    /// The path inside the spec folder.
    pub file: String,
    keys: Vec<String>,
    /// The key or value at fault, somewhere below the keys.
    word: Option<String>,
}

impl Place {
    pub fn file(file: &str) -> Self {
        Self { file: file.into(), keys: Vec::new(), word: None }
    }

    pub fn key(&self, key: impl fmt::Display) -> Self {
        Self { keys: [self.keys.clone(), vec![key.to_string()]].concat(), ..self.clone() }
    }

    pub fn word(&self, word: &str) -> Self {
        Self { word: Some(word.into()), ..self.clone() }
    }
}

/// Says that a name is unknown, and offers the nearest that is known.
pub fn unknown(kind: &str, name: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let nearest = known
        .into_iter()
        .map(|candidate| (strsim::jaro(name, candidate.as_ref()), candidate))
        .filter(|(likeness, _)| *likeness > 0.6)
        .max_by(|a, b| a.0.total_cmp(&b.0));
    match nearest {
        Some((_, nearest)) => {
            format!("unknown {kind} `{name}`; did you mean `{}`?", nearest.as_ref())
        }
        None => format!("unknown {kind} `{name}`"),
    }
}
