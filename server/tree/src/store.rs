//! The state folder. A subfolder's name carries the version of its layout; a file's first line, that of its format.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;

use crate::content::Id;
use crate::disk::{self, LEASE};
use crate::error::{Error, IoContext, Result};
use crate::guard::resolve_folder;
use crate::limits::Limits;
use crate::objects::Objects;
use crate::project::Project;
use crate::scan::RecentTrees;

pub(crate) const BASELINES: &str = "baselines-v1";
pub(crate) const HOLDERS: &str = "holders-v1";
pub(crate) const LOCKS: &str = "locks-v1";
pub(crate) const PATCHES: &str = "patches-v1";
pub(crate) const RECORDS: &str = "undo-v1";
pub(crate) const SNAPSHOTS: &str = "snapshots-v1";
pub(crate) const WORKTREES: &str = "worktrees-v1";

/// A handle on the state folder. Clones share their caches, so keep one for the life of the process.
#[derive(Clone)]
pub struct Store {
    folder: Arc<Path>,
    pub(crate) limits: Limits,
    pub(crate) trees: Arc<RecentTrees>,
}

impl Store {
    /// Creates `folder` if needed, for its owner alone. Any number of processes may share it.
    pub fn open(folder: &Path) -> Result<Self> {
        private::create_folder(folder).cannot("create", folder)?;
        Ok(Self {
            folder: resolve_folder(folder)?.into(),
            limits: Limits::default(),
            trees: Arc::default(),
        })
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Resolves a project's folder, which must not hold the state folder.
    pub fn project(&self, root: &Path) -> Result<Project> {
        let root = resolve_folder(root)?;
        if self.folder.starts_with(&root) {
            return Err(Error::StateInsideProject { state: self.folder.to_path_buf(), root });
        }
        Ok(Project::new(root.clone(), root))
    }

    pub(crate) fn area(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Where `area` keeps what belongs to `id`, which may be any text.
    pub(crate) fn folder_of(&self, area: &str, id: &str) -> PathBuf {
        self.area(area).join(Id::of(id.as_bytes()).to_string())
    }

    /// The lock that keeps garbage collection away from whatever is created but not yet leased.
    pub(crate) fn gate(&self) -> PathBuf {
        self.area("gate-v1")
    }

    pub(crate) fn pause_collection(&self) -> Result<FileLock> {
        disk::lock(&self.gate(), Access::Shared)
    }

    /// The content in `home`, which is safe from garbage collection while the result lives.
    pub(crate) fn lease_objects(&self, home: &Path) -> Result<Objects> {
        let _gate = self.pause_collection()?;
        let lease = disk::lock(&home.join(LEASE), Access::Shared)?;
        disk::mark_used(&lease);
        Ok(Objects::leased(home, lease))
    }
}
