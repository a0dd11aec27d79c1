//! The stat cache: each tree's last snapshot, on disk and in memory.

use std::collections::{HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::capture::{Folders, Kept};
use super::walk::Indexes;
use crate::content::Objects;
use crate::error::Result;
use crate::state::format::{self, Checksum, Format};

const FORMAT: Format = Format { kind: "ocmcp-stat-cache", version: 1 };
const FILE: &str = "stat-cache";
const TREES_IN_MEMORY: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Cached {
    pub folders: Arc<Folders>,
    /// The indexes that `folders` was checked against. Never stored.
    pub indexes: Indexes,
    checksum: Option<Checksum>,
}

#[derive(Default)]
pub(crate) struct RecentTrees(Mutex<VecDeque<(PathBuf, Cached)>>);

impl RecentTrees {
    /// Trusts memory only while it equals the file, since garbage collection keeps what the file names.
    /// A file that cannot be used counts as empty, and is rebuilt.
    pub(super) fn load(&self, folder: &Path) -> Cached {
        let file = folder.join(FILE);
        let on_disk = format::checksum(&file);
        let recent =
            self.0.lock().iter().find(|(key, it)| key == folder && it.checksum == on_disk).cloned();
        recent.map(|(_, cached)| cached).unwrap_or_else(|| match FORMAT.load(&file) {
            Ok(Some((folders, checksum))) => {
                Cached { folders, indexes: Indexes::new(), checksum: Some(checksum) }
            }
            _ => Cached::default(),
        })
    }

    pub(super) fn save(
        &self,
        folder: &Path,
        old: &Cached,
        folders: Arc<Folders>,
        indexes: Indexes,
    ) -> Result<()> {
        let is_same = old.folders.len() == folders.len()
            && old.folders.values().zip(folders.values()).all(|(old, new)| Arc::ptr_eq(old, new));
        let checksum = match old.checksum {
            Some(checksum) if is_same => checksum,
            _ => FORMAT.save(&folder.join(FILE), &folders)?,
        };
        let mut recent = self.0.lock();
        recent.retain(|(key, _)| key != folder);
        recent
            .push_front((folder.to_owned(), Cached { folders, indexes, checksum: Some(checksum) }));
        recent.truncate(TREES_IN_MEMORY);
        Ok(())
    }
}

/// Removes the content that the tree's cache no longer names. The caller holds the tree's lease alone.
pub(crate) fn prune_objects(folder: &Path) -> Result<usize> {
    let folders: Folders =
        FORMAT.load(&folder.join(FILE))?.map(|(folders, _)| folders).unwrap_or_default();
    let files = folders.values().flat_map(|folder| &folder.files);
    let needed: HashSet<_> =
        files.filter(|file| file.kept == Kept::InObjects).map(|file| file.version.id).collect();
    Ok(Objects::inside(folder).prune(|id| needed.contains(&id)))
}
