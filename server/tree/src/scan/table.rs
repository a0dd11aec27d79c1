//! The files of a tree, folder by folder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::content::Version;
use crate::delta::{Delta, Edit};
use crate::platform::Stamp;
use crate::rel_path::RelPath;

/// A folder that did not change is shared between tables, so comparing it costs nothing.
pub(crate) type Folders = BTreeMap<RelPath, Arc<Folder>>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub mode: u32,
    /// Sorted by name.
    pub files: Vec<Entry>,
}

impl Folder {
    pub fn position(&self, name: &[u8]) -> Result<usize, usize> {
        self.files.binary_search_by(|file| file.name[..].cmp(name))
    }

    pub fn file(&self, name: &[u8]) -> Option<&Entry> {
        self.position(name).ok().map(|found| &self.files[found])
    }

    fn versions(&self) -> impl Iterator<Item = (&[u8], &Version)> {
        self.files.iter().map(|file| (&file.name[..], &file.version))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: Vec<u8>,
    pub version: Version,
    pub kept: Kept,
    pub stamp: Stamp,
    /// Whether any later write was bound to change the stamp.
    pub is_settled: bool,
}

impl Entry {
    /// Whether a file with this stamp need not be read. Of a file that was not kept, the stamp is all that is known.
    pub fn is_proved_by(&self, stamp: &Stamp) -> bool {
        self.stamp == *stamp && (self.is_settled || self.kept == Kept::Nowhere)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kept {
    InObjects,
    InGit,
    Nowhere,
}

pub(crate) fn find<'a>(folders: &'a Folders, path: &RelPath) -> Option<&'a Entry> {
    folders.get(&path.parent())?.file(path.name())
}

/// What turns `before` into `after`, leaving out the folders within `unknown`.
pub(crate) fn compare(before: &Folders, after: &Folders, unknown: &BTreeSet<RelPath>) -> Delta {
    let mut delta = Delta::default();
    for path in before.keys().chain(after.keys().filter(|path| !before.contains_key(path))) {
        let (old, new) = (before.get(path), after.get(path));
        match (old, new) {
            (Some(old), Some(new))
                if Arc::ptr_eq(old, new) || old.versions().eq(new.versions()) =>
            {
                continue;
            }
            _ if path.is_within_any(unknown) => continue,
            (Some(old), None) if !path.is_root() => {
                _ = delta.removed_folders.insert(path.clone(), old.mode)
            }
            (None, Some(new)) => _ = delta.created_folders.insert(path.clone(), new.mode),
            _ => {}
        }
        let names: BTreeSet<_> =
            old.into_iter().chain(new).flat_map(|it| &it.files).map(|file| &file.name).collect();
        for name in names {
            let [before, after] = [old, new].map(|folder| Some(folder?.file(name)?.version));
            if before != after {
                delta.edits.push(Edit { path: path.join(name), before, after });
            }
        }
    }
    delta.edits.sort_by(|left, right| left.path.cmp(&right.path));
    delta
}
