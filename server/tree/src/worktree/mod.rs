//! Private copies of a project, so that write tasks can run side by side.
//!
//! Not `git worktree`, which registers itself in the user's repository and shares its branches, stash and hooks.

mod apply;
mod copy;
mod dependencies;
mod repository;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use apply::Applied;

use crate::changes::Changes;
use crate::content::Objects;
use crate::error::{IoContext, Result};
use crate::platform::{create_private_folder, remove_tree};
use crate::snapshot::Snapshot;
use crate::state::{Access, FileLock, LEASE, Store, WORKTREES};

/// Removed from disk once it and its [`Changes`] are dropped. That blocks for as long as deleting the files takes.
pub struct Worktree {
    store: Store,
    project: PathBuf,
    base: Snapshot,
    missing_folders: Vec<String>,
}

/// A folder that exists as long as this value, or until a sweep finds its process dead.
struct Leased {
    folder: PathBuf,
    _lease: FileLock,
}

impl Drop for Leased {
    fn drop(&mut self) {
        // The next sweep takes whatever this cannot remove.
        let _ = remove_tree(&self.folder);
    }
}

impl Store {
    /// Copies `root` with its uncommitted and untracked files. Hold its [`Store::lock`] during this call only, so
    /// that the copy has no half-done work of another task.
    pub fn worktree(&self, root: &Path) -> Result<Worktree> {
        let project = self.project(root)?;
        let leased = Arc::new(self.lease_new_folder()?);
        let copied = copy::copy_project(self, &project, &leased.folder.join("tree"))?;
        let base = Snapshot::uncached(
            copied.project,
            Objects::inside(&leased.folder),
            self.limits,
            leased,
        )?;
        Ok(Worktree { store: self.clone(), project, base, missing_folders: copied.missing_folders })
    }

    fn lease_new_folder(&self) -> Result<Leased> {
        let _gate = self.pause_collection()?;
        let area = self.area(WORKTREES);
        create_private_folder(&area).cannot("create", &area)?;
        let folder = tempfile::Builder::new()
            .prefix("")
            .rand_bytes(10)
            .tempdir_in(&area)
            .cannot("write in", &area)?;
        let lease = FileLock::wait(&folder.path().join(LEASE), Access::Exclusive)?;
        Ok(Leased { folder: folder.keep(), _lease: lease })
    }
}

impl Worktree {
    /// The copy of the project's folder, where the worker and the verify command run.
    pub fn path(&self) -> &Path {
        self.base.root()
    }

    /// The project's ignored or unreadable folders that the copy lacks, such as `target` or `.venv`.
    pub fn missing_folders(&self) -> &[String] {
        &self.missing_folders
    }

    /// The copy as it was made.
    pub fn snapshot(&self) -> &Snapshot {
        &self.base
    }

    /// All that changed under [`Worktree::path`] since the copy was made.
    pub fn changes(&self) -> Result<Changes> {
        self.base.changes()
    }
}
