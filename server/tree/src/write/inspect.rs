//! Checks changes against the tree as it is now, before anything is written.

use std::collections::{HashMap, HashSet};
use std::fs::{self, FileType};
use std::path::Path;

use crate::content::Version;
use crate::delta::{Delta, NEW_FOLDER_MODE};
use crate::error::{Error, IoContext, Result};
use crate::guard::resolve_folder;
use crate::platform::Stamp;
use crate::rel_path::RelPath;

/// Finds paths through folder listings. So it never passes through a link, and it tells `a` from `A` even where the
/// filesystem does not.
pub(crate) struct Inspector<'a> {
    root: &'a Path,
    listings: HashMap<RelPath, HashMap<Vec<u8>, FileType>>,
}

impl<'a> Inspector<'a> {
    pub fn new(root: &'a Path) -> Result<Self> {
        if resolve_folder(root)? != root {
            return Err(Error::ProtectedFolder {
                path: root.to_owned(),
                reason: "now a link to another folder",
            });
        }
        Ok(Self { root, listings: HashMap::new() })
    }

    /// The stamp of the file or link at `path`.
    pub fn file(&mut self, path: &RelPath) -> Result<Option<Stamp>> {
        if !self.kind(path)?.is_some_and(|kind| kind.is_file() || kind.is_symlink()) {
            return Ok(None);
        }
        let file = path.under(self.root);
        Stamp::at(&file).map(Some).cannot("read", &file)
    }

    /// Whether `path` has this version; for `None`, whether no file or link is there.
    pub fn has(&mut self, path: &RelPath, version: Option<Version>) -> Result<bool> {
        let file = path.under(self.root);
        match (self.file(path)?, version) {
            (Some(stamp), Some(version)) => version.is_at(&file, &stamp).cannot("read", &file),
            (stamp, version) => Ok(stamp.is_none() && version.is_none()),
        }
    }

    /// Narrows `wanted` to what is left to do, or returns the paths that are not as it expects them.
    pub fn plan(&mut self, wanted: Delta) -> Result<Result<Delta, Vec<RelPath>>> {
        let mut plan = Delta::default();
        let mut conflicts = Vec::new();
        for edit in wanted.edits {
            if self.has(&edit.path, edit.before)? {
                plan.edits.push(edit);
            } else if !self.has(&edit.path, edit.after)? {
                conflicts.push(edit.path);
            }
        }

        let mut leaving: HashSet<_> =
            plan.edits.iter().filter(|it| it.after.is_none()).map(|it| it.path.clone()).collect();
        for folder in wanted.removed_folders.into_keys().rev() {
            if self.is_folder(&folder)?
                && self.listing(&folder)?.keys().all(|name| leaving.contains(&folder.join(name)))
            {
                leaving.insert(folder.clone());
                let path = folder.under(self.root);
                plan.removed_folders.insert(folder, Stamp::at(&path).cannot("read", &path)?.mode);
            }
        }

        let written = plan.edits.iter().filter(|edit| edit.after.is_some());
        let mut needed: HashSet<_> = written.clone().flat_map(|edit| edit.path.folders()).collect();
        needed.extend(
            wanted
                .created_folders
                .keys()
                .flat_map(|folder| folder.folders().chain([folder.clone()])),
        );
        let mut must_be_free: Vec<_> =
            written.filter(|edit| edit.before.is_none()).map(|edit| edit.path.clone()).collect();
        for folder in needed {
            if !self.is_folder(&folder)? {
                let mode = wanted.created_folders.get(&folder).copied().unwrap_or(NEW_FOLDER_MODE);
                plan.created_folders.insert(folder.clone(), mode);
                must_be_free.push(folder);
            } else {
                plan.removed_folders.remove(&folder);
            }
        }
        for path in must_be_free {
            if self.kind(&path)?.is_some() && !leaving.contains(&path) {
                conflicts.push(path);
            }
        }
        Ok(if conflicts.is_empty() { Ok(plan) } else { Err(conflicts) })
    }

    /// Whether something could be added at `path` without replacing anything.
    pub fn is_free(&mut self, path: &RelPath) -> Result<bool> {
        for folder in path.folders() {
            if self.kind(&folder)?.is_some_and(|kind| !kind.is_dir()) {
                return Ok(false);
            }
        }
        Ok(self.kind(path)?.is_none())
    }

    fn is_folder(&mut self, path: &RelPath) -> Result<bool> {
        Ok(path.is_root() || self.kind(path)?.is_some_and(|kind| kind.is_dir()))
    }

    fn kind(&mut self, path: &RelPath) -> Result<Option<FileType>> {
        let parent = path.parent();
        Ok(if self.is_folder(&parent)? {
            self.listing(&parent)?.get(path.name()).copied()
        } else {
            None
        })
    }

    fn listing(&mut self, folder: &RelPath) -> Result<&HashMap<Vec<u8>, FileType>> {
        if !self.listings.contains_key(folder) {
            let path = folder.under(self.root);
            let describe = |entry: fs::DirEntry| {
                Ok((entry.file_name().into_encoded_bytes(), entry.file_type()?))
            };
            let entries = fs::read_dir(&path)
                .and_then(|entries| entries.map(|entry| describe(entry?)).collect());
            self.listings.insert(folder.clone(), entries.cannot("list", &path)?);
        }
        Ok(&self.listings[folder])
    }
}
