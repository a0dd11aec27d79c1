//! The stat cache: each tree's last snapshot in memory, and a recent one on disk.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use super::layout::Indexes;
use super::saved::Saved;
use super::table::{Folders, Kept};
use crate::disk::write_atomically;
use crate::error::{IoContext, Result};
use crate::git::RepoState;
use crate::objects::Objects;
use crate::platform::remove_any;
use crate::recent::Recent;
use crate::rel_path::RelPath;

const FILE: &str = "stat-cache";
/// Holds a random text, and is removed whenever content is. Memory from another epoch may name content that is gone.
const EPOCH: &str = "epoch";

#[derive(Clone, Default)]
pub(crate) struct Cached {
    pub folders: Arc<Folders>,
    /// The indexes that `folders` was checked against. Never stored.
    pub indexes: Indexes,
    pub repo_states: BTreeMap<RelPath, RepoState>,
    pub saved: Option<Saved>,
}

/// Both methods need the lease of the tree's `home` in the state folder.
#[derive(Default)]
pub(crate) struct RecentTrees(Recent<(String, Cached)>);

impl RecentTrees {
    /// A file that cannot be used counts as empty, and is rebuilt.
    pub fn load(&self, home: &Path) -> Cached {
        let epoch = fs::read_to_string(home.join(EPOCH)).ok();
        match self.0.get(home) {
            Some((known, cached)) if Some(&known) == epoch.as_ref() => cached,
            _ => {
                Saved::load(&home.join(FILE)).ok().flatten().map_or_else(Cached::default, |saved| {
                    Cached {
                        folders: saved.folders.clone(),
                        saved: Some(saved),
                        ..Cached::default()
                    }
                })
            }
        }
    }

    pub fn save(&self, home: &Path, cached: Cached) -> Result<Saved> {
        let saved = Saved::refresh(cached.saved, &home.join(FILE), &cached.folders)?;
        let epoch = fs::read_to_string(home.join(EPOCH)).or_else(|_| {
            let epoch = ocmcp_base::stamps::random();
            write_atomically(&home.join(EPOCH), epoch.as_bytes()).map(|()| epoch)
        })?;
        self.0.put(home, (epoch, Cached { saved: Some(saved.clone()), ..cached }));
        Ok(saved)
    }
}

/// Removes the content that the tree's stored cache does not name. The caller holds the tree's lease alone.
pub(crate) fn prune_objects(home: &Path) -> Result<usize> {
    let folders = Saved::load(&home.join(FILE))?.map(|saved| saved.folders).unwrap_or_default();
    let files = folders.values().flat_map(|folder| &folder.files);
    let needed: HashSet<_> =
        files.filter(|file| file.kept == Kept::InObjects).map(|file| file.version.id).collect();
    remove_any(&home.join(EPOCH)).cannot("write in", home)?;
    Ok(Objects::inside(home).prune(|id| needed.contains(&id)))
}
