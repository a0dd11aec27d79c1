//! What all checks share: the specs, the mistakes found so far, and a few tests of names.

use crate::{
    Entry, Spec,
    format::Map,
    mistakes::{Mistakes, Place},
};

pub(super) struct Checker<'a> {
    pub spec: &'a Spec,
    pub broken: &'a [String],
    pub found: &'a mut Mistakes,
}

impl<'a> Checker<'a> {
    pub fn each<T>(
        &mut self,
        entries: &'a Map<Entry<T>>,
        check: impl Fn(&mut Self, &Place, &'a str, &'a T),
    ) {
        for (name, entry) in entries {
            check(self, &Place::file(&entry.file).key(name), name, &entry.item);
        }
    }

    pub fn find<'m, T>(
        &mut self,
        at: &Place,
        kind: &str,
        name: &str,
        among: &'m Map<T>,
    ) -> Option<&'m T> {
        if !among.contains_key(name) && !self.broken.iter().any(|broken| broken == name) {
            self.found.unknown(at, kind, name, among.keys());
        }
        among.get(name)
    }

    pub fn require(&mut self, at: &Place, holds: bool, otherwise: impl Into<String>) {
        if !holds {
            self.found.add(at, otherwise);
        }
    }
}

pub fn is_snake_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}

pub fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether following `next` from `start` ever leads back to it.
pub fn leads_back<'a>(start: &'a str, next: impl Fn(&'a str) -> Vec<&'a str>) -> bool {
    let mut seen = Vec::new();
    let mut open = next(start);
    while let Some(name) = open.pop() {
        if !seen.contains(&name) {
            seen.push(name);
            open.extend(next(name));
        }
    }
    seen.contains(&start)
}
