//! What the format alone cannot say: references, names, and agreement between entries.

mod expressions;
mod guidance;
mod routes;
mod surface;
mod tools;

use crate::{
    Entry, Spec,
    format::Map,
    mistakes::{Mistakes, Place},
};

struct Checker<'a> {
    spec: &'a Spec,
    broken: &'a [String],
    found: &'a mut Mistakes,
}

pub(crate) fn everything(spec: &Spec, broken: &[String], found: &mut Mistakes) {
    let mut checker = Checker { spec, broken, found };
    checker.each(&spec.groups, |checker, at, _, group| checker.params(at, group));
    checker.each(&spec.shapes, Checker::shape);
    checker.each(&spec.routes, Checker::route);
    checker.each(&spec.tools, Checker::tool);
    checker.each(&spec.prompts, Checker::prompt);
    checker.each(&spec.resources, Checker::resource);
    checker.each(&spec.profiles, Checker::profile);
    checker.each(&spec.instructions, Checker::instruction);
    checker.each(&spec.guidance, Checker::guidance);
    checker.each(&spec.settings, Checker::setting);
}

impl<'a> Checker<'a> {
    fn each<T>(
        &mut self,
        entries: &'a Map<Entry<T>>,
        check: impl Fn(&mut Self, &Place, &'a str, &'a T),
    ) {
        for (name, entry) in entries {
            check(self, &Place::file(&entry.file).key(name), name, &entry.item);
        }
    }

    fn find<'m, T>(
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

    fn require(&mut self, at: &Place, holds: bool, otherwise: impl Into<String>) {
        if !holds {
            self.found.add(at, otherwise);
        }
    }
}

fn is_snake_case(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
}

fn is_word(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether following `next` from `start` ever leads back to it.
fn leads_back<'a>(start: &'a str, next: impl Fn(&'a str) -> Vec<&'a str>) -> bool {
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
