//! Finds the packages that a worker added to a folder of packages. Nothing else in an ignored folder ever lands.

use std::path::Path;

use crate::disk::{self, is_real_folder, stamp_in};
use crate::error::Result;
use crate::rel_path::RelPath;
use crate::scan::{Folders, find};
use crate::write::Inspector;

/// Tools rebuild these in moments, so a copy neither gets them nor reports them.
const SMALL_CACHES: [&[u8]; 4] = [b"__pycache__", b".pytest_cache", b".mypy_cache", b".ruff_cache"];

pub(super) fn is_small_cache(folder: &RelPath) -> bool {
    SMALL_CACHES.contains(&folder.name())
}

pub(super) fn is_in_small_cache(path: &RelPath) -> bool {
    is_small_cache(path) || path.folders().any(|folder| is_small_cache(&folder))
}

/// Whether `folder` is a `node_modules` or a Python environment.
pub(super) fn is_package_folder(top: &Path, folder: &RelPath) -> bool {
    folder.name() == b"node_modules" || stamp_in(top, &folder.join(b"pyvenv.cfg")).is_some()
}

pub(super) struct Search<'a> {
    pub project: &'a Path,
    pub copy: &'a Path,
    /// What the copy was given of the ignored folders.
    pub cloned: &'a Folders,
}

impl Search<'_> {
    /// The new packages in the copy's ignored `folder`. If the project never had that folder, it counts as one package.
    pub fn added_in(&self, folder: &RelPath, is_new: bool) -> Result<Vec<RelPath>> {
        if !is_package_folder(self.copy, folder) && !is_package_folder(self.project, folder) {
            return Ok(Vec::new());
        }
        let mut found: Vec<_> =
            self.shelves(folder).iter().flat_map(|shelf| self.entries(shelf)).collect();
        // A leading dot marks a tool's cache or bookkeeping, and `@` a scope, which is a shelf itself.
        found.retain(|path| !is_small_cache(path) && !is_shelf_or_hidden(folder, path));
        if is_new && !found.is_empty() {
            found = vec![folder.clone()];
        }
        let mut project = Inspector::new(self.project)?;
        let mut added = Vec::new();
        for path in found {
            let was_cloned = self.cloned.contains_key(&path) || find(self.cloned, &path).is_some();
            if !was_cloned && project.is_free(&path)? && !self.is_record_of_upgrade(&path) {
                added.push(path);
            }
        }
        Ok(added)
    }

    /// The folders whose entries are packages or their commands.
    fn shelves(&self, folder: &RelPath) -> Vec<RelPath> {
        let inner = self.entries(folder);
        if folder.name() == b"node_modules" {
            let is_shelf =
                |path: &RelPath| matches!(path.name(), [b'@', ..] | b".bin" | b".pnpm" | b".bun");
            return inner.into_iter().filter(is_shelf).chain([folder.clone()]).collect();
        }
        let libraries =
            inner.iter().filter(|path| matches!(path.name(), b"lib" | b"lib64" | b"Lib"));
        let libraries = libraries
            .flat_map(|library| self.entries(library).into_iter().chain([library.clone()]));
        let commands = [folder.join(b"bin"), folder.join(b"Scripts")];
        libraries.map(|library| library.join(b"site-packages")).chain(commands).collect()
    }

    fn entries(&self, folder: &RelPath) -> Vec<RelPath> {
        entries_in(self.copy, folder)
    }

    /// An upgraded package does not land, so the record of its new version must not either.
    fn is_record_of_upgrade(&self, path: &RelPath) -> bool {
        let package = |path: &RelPath| {
            let name = path.name().strip_suffix(b".dist-info")?;
            name.split(|&byte| byte == b'-').next().map(<[u8]>::to_ascii_lowercase)
        };
        package(path).is_some_and(|name| {
            entries_in(self.project, &path.parent())
                .iter()
                .any(|other| package(other).as_ref() == Some(&name))
        })
    }
}

fn is_shelf_or_hidden(folder: &RelPath, path: &RelPath) -> bool {
    path.name().starts_with(b".") || (path.name().starts_with(b"@") && path.parent() == *folder)
}

fn entries_in(top: &Path, folder: &RelPath) -> Vec<RelPath> {
    let entries =
        if is_real_folder(top, folder) { disk::list(&folder.under(top)) } else { Vec::new() };
    let mut entries: Vec<_> =
        entries.iter().filter_map(|path| RelPath::between(top, path)).collect();
    entries.sort();
    entries
}
