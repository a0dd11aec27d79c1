//! The files of a tree, folder by folder.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::content::Version;
use crate::delta::{Delta, Edit, NEW_FOLDER_MODE};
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
    fn position(&self, name: &[u8]) -> Result<usize, usize> {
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
    /// For content that is not in a tree yet.
    pub fn in_objects(path: &RelPath, version: Version) -> Self {
        Self {
            name: path.name().to_vec(),
            version,
            kept: Kept::InObjects,
            stamp: Stamp::default(),
            is_settled: false,
        }
    }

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

pub(crate) fn remove(folders: &mut Folders, file: &RelPath) {
    if let Some(folder) = folders.get_mut(&file.parent())
        && let Ok(at) = folder.position(file.name())
    {
        Arc::make_mut(folder).files.remove(at);
    }
}

/// `folders` as `delta` leaves them. What it writes wins over whatever is in the way.
pub(crate) fn apply(folders: &Folders, delta: &Delta) -> Folders {
    let mut folders = folders.clone();
    delta.edits.iter().for_each(|edit| remove(&mut folders, &edit.path));
    for path in delta.removed_folders.keys().rev() {
        let has_subfolders =
            folders.range(path.join(b"")..).next().is_some_and(|(next, _)| next.is_within(path));
        if !has_subfolders && folders.get(path).is_some_and(|folder| folder.files.is_empty()) {
            folders.remove(path);
        }
    }
    let written = || delta.edits.iter().filter_map(|edit| Some((&edit.path, edit.after?)));
    let needed = delta.created_folders.keys().flat_map(|path| path.folders().chain([path.clone()]));
    for path in needed.chain(written().flat_map(|(path, _)| path.folders())) {
        remove(&mut folders, &path);
        let mode = delta.created_folders.get(&path).copied().unwrap_or(NEW_FOLDER_MODE);
        folders.entry(path).or_insert_with(|| Arc::new(Folder { mode, files: Vec::new() }));
    }
    for (path, version) in written() {
        if folders.contains_key(path) {
            folders.retain(|folder, _| !folder.is_within(path));
        }
        if let Some(folder) = folders.get_mut(&path.parent())
            && let Err(at) = folder.position(path.name())
        {
            Arc::make_mut(folder).files.insert(at, Entry::in_objects(path, version));
        }
    }
    folders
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
