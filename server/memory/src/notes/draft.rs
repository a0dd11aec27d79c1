//! A checked note on its way into the store.

use jiff::Timestamp;
use ocmcp_lance::Chunk;

use super::{GLOBAL, Scope};
use crate::{Project, Result, chunk, hash, limits};

const DEFAULT_CATEGORY: &str = "general";

/// Where a note is stored.
#[derive(Clone)]
pub struct Home {
    pub scope: String,
    pub project: String,
}

impl Home {
    pub fn new(project: &Project, scope: Scope) -> Self {
        match scope {
            Scope::Project => Self { scope: project.scope().to_owned(), project: project.name() },
            Scope::Global => Self { scope: GLOBAL.to_owned(), project: String::new() },
        }
    }
}

pub struct Draft {
    text: String,
    /// The same for texts that differ only in white space.
    fingerprint: String,
    category: String,
    home: Home,
    created: Timestamp,
}

impl Draft {
    pub fn new(text: &str, category: Option<&str>, home: Home, created: Timestamp) -> Result<Self> {
        let text = text.trim_start_matches('\u{feff}');
        limits::check("note", text, limits::TEXT_BYTES)?;
        let category = category
            .map(str::trim)
            .filter(|category| !category.is_empty())
            .unwrap_or(DEFAULT_CATEGORY);
        limits::check("category", category, limits::CATEGORY_BYTES)?;
        let fingerprint = hash::key(&text.split_whitespace().collect::<Vec<_>>()).to_string();
        Ok(Self {
            text: text.trim().replace("\r\n", "\n"),
            fingerprint,
            category: category.to_owned(),
            home,
            created,
        })
    }

    /// Comes from the scope and the text, so processes that learn the same note at once agree on it.
    pub fn id(&self) -> String {
        self.id_in(&self.home.scope)
    }

    /// The ids under which this note would already be known wherever it is meant to be seen.
    pub fn twin_ids(&self, project: &Project) -> Vec<String> {
        let mut ids = vec![self.id(), self.id_in(GLOBAL)];
        if project.scopes().contains(&self.home.scope) {
            ids.extend(project.scopes().iter().map(|scope| self.id_in(scope)));
        }
        ids
    }

    fn id_in(&self, scope: &str) -> String {
        hash::id(&[scope, &self.fingerprint])
    }

    /// At least one.
    pub fn chunks(self) -> Vec<Chunk> {
        let id = self.id();
        let edition = hash::id(&[&self.category, &self.text]);
        let chunk = |(at, passage): (usize, chunk::Passage)| Chunk {
            key: hash::key(&[&id, &edition, &at.to_string()]),
            source: id.clone(),
            scope: self.home.scope.clone(),
            project: self.home.project.clone(),
            category: self.category.clone(),
            stamp: self.created.to_string(),
            context: passage.context,
            text: passage.text,
            whole: if at == 0 { self.text.clone() } else { String::new() },
            ..Chunk::default()
        };
        chunk::passages(&self.text).into_iter().enumerate().map(chunk).collect()
    }
}
