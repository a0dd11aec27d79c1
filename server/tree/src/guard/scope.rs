//! The part of a project that a task may change.

use std::path::Path;

use super::entry::Entry;
use super::resolve::without_dots;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::rel_path::RelPath;

/// Paths and globs that are allowed, less those that are protected.
#[derive(Clone, Debug)]
pub struct Scope {
    project: Project,
    allowed: Vec<Entry>,
    protected: Vec<Entry>,
}

impl Scope {
    /// With no allowed entries, the project is allowed but not the repository around it.
    ///
    /// In a glob, `*` and `?` stay within a name and `**` crosses folders. One without a `/` matches at any depth.
    pub fn new(
        project: &Project,
        allowed: &[impl AsRef<str>],
        protected: &[impl AsRef<str>],
    ) -> Result<Self> {
        let mut allowed = parse(project, allowed)?;
        if allowed.is_empty() {
            allowed.push(Entry { path: project.folder(), glob: None });
        }
        Ok(Self { project: project.clone(), allowed, protected: parse(project, protected)? })
    }

    /// The allowed entries as seen from the project, sorted. Empty when the project, and no more, is allowed.
    pub fn entries(&self) -> Vec<String> {
        let folder = self.project.folder();
        let is_project = self.allowed.iter().all(|entry| entry.path.is_within(&folder))
            && self.allowed.iter().any(|entry| entry.path == folder && entry.glob.is_none());
        if is_project { Vec::new() } else { self.show(&self.allowed) }
    }

    pub fn protected(&self) -> Vec<String> {
        self.show(&self.protected)
    }

    fn show(&self, entries: &[Entry]) -> Vec<String> {
        sorted(entries.iter().map(|entry| {
            match (self.project.show(&entry.path), entry.pattern()) {
                (path, "") => path,
                (path, pattern) if path == "." && pattern.contains('/') => pattern.into(),
                (path, pattern) => format!("{path}/{pattern}"),
            }
        }))
    }

    /// Whether `path`, relative to the project or under its resolved root, may be changed.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        locate(&self.project, path.as_ref()).is_some_and(|path| self.allows(&path))
    }

    /// Whether a protected entry covers `path`, which is spelled as for [`Scope::contains`].
    pub fn protects(&self, path: impl AsRef<Path>) -> bool {
        locate(&self.project, path.as_ref()).is_some_and(|path| covers(&self.protected, &path))
    }

    pub(crate) fn allows(&self, path: &RelPath) -> bool {
        covers(&self.allowed, path) && !covers(&self.protected, path)
    }

    /// Whether `path` is allowed on purpose, and not merely because a large folder is: an entry matches the path itself,
    /// or a folder of it that is `folder` or lies in `folder`.
    pub fn names(&self, path: &str, folder: Option<&str>) -> bool {
        let Some(path) = locate(&self.project, path.as_ref()).filter(|path| self.allows(path))
        else {
            return false;
        };
        let folder = folder.and_then(|folder| locate(&self.project, folder.as_ref()));
        (self.allowed.iter().filter_map(|entry| entry.matching(&path)))
            .filter(|matched| !self.project.folder().is_within(matched))
            .any(|matched| {
                matched == path || folder.as_ref().is_some_and(|it| matched.is_within(it))
            })
    }

    /// Wildcards for OpenCode's rules, relative to the top, that match every allowed path and maybe more.
    pub fn allow_patterns(&self) -> Vec<String> {
        sorted(self.allowed.iter().flat_map(Entry::wildcards_for_more))
    }

    /// Wildcards for OpenCode's rules, relative to the top, that match only protected paths, but maybe not all.
    pub fn deny_patterns(&self) -> Vec<String> {
        sorted(self.protected.iter().flat_map(Entry::wildcards_for_less))
    }
}

fn covers(entries: &[Entry], path: &RelPath) -> bool {
    entries.iter().any(|entry| entry.matching(path).is_some())
}

/// The place in the top of a path that is spelled as seen from the project. Links are not resolved.
pub(crate) fn locate(project: &Project, path: &Path) -> Option<RelPath> {
    RelPath::between(project.top(), &without_dots(&project.root().join(path)))
}

fn parse(project: &Project, texts: &[impl AsRef<str>]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    for text in texts.iter().map(AsRef::as_ref) {
        entries.extend(
            Entry::parse(project, text)
                .map_err(|reason| Error::BadScope { entry: text.into(), reason })?,
        );
    }
    Ok(entries)
}

fn sorted(texts: impl Iterator<Item = String>) -> Vec<String> {
    texts.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
