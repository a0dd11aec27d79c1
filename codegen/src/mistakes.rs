//! Collects what is wrong with the specs, so that one run reports all of it.

use std::fmt;

#[derive(Debug, Clone, PartialEq)]
pub struct Mistake {
    pub file: String,
    /// A key path, or a line for text that is not YAML.
    pub place: String,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "spec/{}: {}: {}", self.file, self.place, self.message)
    }
}

#[derive(Debug, Default)]
pub struct Mistakes(pub Vec<Mistake>);

impl Mistakes {
    pub(crate) fn add(&mut self, at: &Place, message: impl Into<String>) {
        let place = if at.keys.is_empty() { "top level".into() } else { at.keys.clone() };
        let mistake = Mistake { file: at.file.clone(), place, message: message.into() };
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
        self.add(at, unknown(kind, name, known));
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|mistake| writeln!(f, "{mistake}"))
    }
}

impl std::error::Error for Mistakes {}

#[derive(Debug, Clone)]
pub(crate) struct Place {
    file: String,
    keys: String,
}

impl Place {
    pub fn file(file: &str) -> Self {
        Self { file: file.into(), keys: String::new() }
    }

    pub fn key(&self, key: impl fmt::Display) -> Self {
        let separator = if self.keys.is_empty() { "" } else { " > " };
        Self { file: self.file.clone(), keys: format!("{}{separator}{key}", self.keys) }
    }
}

pub(crate) fn unknown(
    kind: &str,
    name: &str,
    known: impl IntoIterator<Item = impl AsRef<str>>,
) -> String {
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
