//! Makes write tasks on overlapping folders take turns, across processes.

use std::path::{Path, PathBuf};

use ocmcp_base::lock::{Access, FileLock, keep_trying};
use serde::{Deserialize, Serialize};

use crate::content::Id;
use crate::disk;
use crate::error::Result;
use crate::format::{Format, path_bytes};
use crate::guard::resolve_folder;
use crate::store::{HOLDERS, LOCKS, Store};

const FORMAT: Format = Format { kind: "ocmcp-lock-holder", version: 1 };

#[derive(Serialize, Deserialize)]
struct Holder {
    name: String,
    #[serde(with = "path_bytes")]
    folder: PathBuf,
}

/// The right to change a folder and everything in it, until dropped.
#[derive(Debug)]
#[must_use]
pub struct TreeLock {
    holder: PathBuf,
    _held: Vec<FileLock>,
}

impl Drop for TreeLock {
    fn drop(&mut self) {
        let _ = std::fs::remove_file(&self.holder);
    }
}

impl Store {
    /// Waits until no task holds the top of `root`, a folder in it, or a folder above it. Waiters are served in no set order, and
    /// learn the name `holder` from [`Store::lock_holder`]. A landing or an undo that was killed there is closed first.
    pub async fn lock_as(&self, root: &Path, holder: &str) -> Result<TreeLock> {
        keep_trying(|| self.try_lock_as(root, holder)).await
    }

    /// Like [`Store::lock_as`], but returns `None` instead of waiting.
    pub fn try_lock_as(&self, root: &Path, holder: &str) -> Result<Option<TreeLock>> {
        let top = self.top_of(resolve_folder(root)?);
        let Some(_gate) = disk::try_lock(&self.gate(), Access::Shared)? else { return Ok(None) };
        // Sharing every ancestor shuts out a task on one of them, but not a task on a sibling.
        let mut held = Vec::new();
        for folder in top.ancestors().collect::<Vec<_>>().into_iter().rev() {
            let access = if folder == top { Access::Exclusive } else { Access::Shared };
            match disk::try_lock(&self.file_for(LOCKS, folder), access)? {
                Some(lock) => held.push(lock),
                None => return Ok(None),
            }
        }
        self.recover(|other| overlap(other, &top))?;
        let lock = TreeLock { holder: self.file_for(HOLDERS, &top), _held: held };
        // The name only helps waiters, so a full disk must not keep an undo from getting its lock.
        let _ = FORMAT.save(&lock.holder, &Holder { name: holder.into(), folder: top });
        Ok(Some(lock))
    }

    /// The name of a task, in any process, whose lock is in the way of `root`.
    pub fn lock_holder(&self, root: &Path) -> Result<Option<String>> {
        let top = self.top_of(resolve_folder(root)?);
        let holders = disk::list(&self.area(HOLDERS));
        let holders = holders.iter().filter_map(|file| FORMAT.load::<Holder>(file).ok().flatten());
        Ok(holders
            .map(|(holder, _)| holder)
            .filter(|holder| overlap(&holder.folder, &top))
            .find(|holder| FileLock::is_held(&self.file_for(LOCKS, &holder.folder)))
            .map(|holder| holder.name))
    }

    fn file_for(&self, area: &str, folder: &Path) -> PathBuf {
        self.area(area).join(Id::of_path(folder).to_string())
    }
}

fn overlap(one: &Path, other: &Path) -> bool {
    one.starts_with(other) || other.starts_with(one)
}
