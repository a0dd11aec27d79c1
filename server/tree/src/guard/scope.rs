//! The part of a project that a task may change.

use std::path::{Component, Path, PathBuf};

use super::resolve::{resolve_existing_part, resolve_folder};
use crate::error::{Error, Result};

const LONGEST_PATH: usize = 4096;

/// A set of exact paths and folder prefixes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scope {
    root: PathBuf,
    entries: Vec<String>,
}

impl Scope {
    /// No paths, or one that names the project itself, allow everything.
    pub fn new(root: &Path, allowed_paths: &[impl AsRef<str>]) -> Result<Self> {
        let root = resolve_folder(root)?;
        let mut entries = Vec::new();
        for entry in allowed_paths.iter().map(AsRef::as_ref) {
            entries.extend(
                spellings(&root, entry)
                    .map_err(|reason| Error::BadScope { entry: entry.into(), reason })?,
            );
        }
        if entries.iter().any(String::is_empty) {
            entries.clear();
        }
        entries.sort();
        entries.dedup();
        Ok(Self { root, entries })
    }

    /// Sorted, relative, joined by `/` and free of wildcards. Each covers itself and everything below it.
    /// Empty when the whole project is allowed.
    pub fn entries(&self) -> &[String] {
        &self.entries
    }

    /// Whether `path`, relative to the project or under its resolved root, may be changed.
    pub fn contains(&self, path: impl AsRef<Path>) -> bool {
        let path = without_dots(&self.root.join(path));
        path.strip_prefix(&self.root).is_ok_and(|path| {
            self.entries.is_empty() || self.entries.iter().any(|entry| path.starts_with(entry))
        })
    }
}

/// The entry as written and with links resolved, since a write through a link shows up at its target.
fn spellings(root: &Path, entry: &str) -> Result<Vec<String>, &'static str> {
    if entry.trim().is_empty() || entry.contains('\0') || entry.len() > LONGEST_PATH {
        return Err("is not a path");
    }
    let written = without_dots(&root.join(entry.replace('\\', "/")));
    let resolved = resolve_existing_part(&written);
    let names_drive = matches!(entry.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic());
    if !resolved.starts_with(root) || (cfg!(unix) && names_drive) {
        return Err("leads outside the project");
    }
    let join =
        |path: &Path| path.iter().map(|name| name.to_string_lossy()).collect::<Vec<_>>().join("/");
    let found: Vec<_> = [written, resolved]
        .iter()
        .filter_map(|path| path.strip_prefix(root).ok().map(join))
        .collect();
    if found.iter().any(|path| path.contains(['*', '?'])) {
        return Err("has a wildcard, but only exact paths and folders are supported");
    }
    Ok(found)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
