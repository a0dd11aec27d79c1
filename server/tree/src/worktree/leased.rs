//! Private copies of a project, so that write tasks can run side by side.
//!
//! Not `git worktree`, which registers itself in the user's repository and shares its branches, stash and hooks.

use std::path::{Path, PathBuf};

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;

use super::copy;
use crate::changes::Changes;
use crate::disk::{self, LEASE};
use crate::error::{IoContext, Result};
use crate::objects::Objects;
use crate::platform::remove_any;
use crate::project::Project;
use crate::scan::Cached;
use crate::snapshot::Snapshot;
use crate::store::{Store, WORKTREES};

/// Removed from disk once it and its [`Changes`] are dropped. That blocks for as long as deleting the files takes.
pub struct Worktree {
    pub(super) store: Store,
    pub(super) project: PathBuf,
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
        let _ = remove_any(&self.folder);
    }
}

impl Store {
    /// Copies `root` with its uncommitted and untracked files. Hold its [`Store::lock`] during this call only, so
    /// that the copy has no half-done work of another task.
    pub fn worktree(&self, root: &Path) -> Result<Worktree> {
        let project = self.project(root)?.root().to_owned();
        let leased = self.lease_new_folder()?;
        let copied = copy::copy_project(self, &project, &leased.folder.join("tree"))?;
        let objects = Objects::leased(&leased.folder.clone(), leased);
        let copy = Project::new(copied.project.clone(), copied.project);
        let base = Snapshot::take(copy, &Cached::default(), objects, self.limits)?;
        Ok(Worktree { store: self.clone(), project, base, missing_folders: copied.missing_folders })
    }

    fn lease_new_folder(&self) -> Result<Leased> {
        let _gate = self.pause_collection()?;
        let area = self.area(WORKTREES);
        private::create_folder(&area).cannot("create", &area)?;
        let folder = tempfile::Builder::new()
            .prefix("")
            .rand_bytes(10)
            .tempdir_in(&area)
            .cannot("write in", &area)?;
        let lease = disk::lock(&folder.path().join(LEASE), Access::Shared)?;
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
