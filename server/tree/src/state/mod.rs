//! The state folder. A subfolder's name carries the version of its layout; a file's first line, that of its format.

mod file_lock;
pub(crate) mod format;
mod garbage;

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use file_lock::{Access, FileLock};
pub use garbage::Collected;

use crate::error::{Error, IoContext, Result};
use crate::guard::resolve_folder;
use crate::platform::create_private_folder;
use crate::snapshot::RecentTrees;

pub(crate) const LOCKS: &str = "locks-v1";
pub(crate) const PATCHES: &str = "patches-v1";
pub(crate) const RECORDS: &str = "undo-v1";
pub(crate) const SNAPSHOTS: &str = "snapshots-v1";
pub(crate) const WORKTREES: &str = "worktrees-v1";
/// The file that is locked while its folder is in use.
pub(crate) const LEASE: &str = "lease";

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A tree with more files and folders, not counting what is in ignored folders, is refused.
    pub files: usize,
    /// A larger file is watched by its size and times alone, and no copy of it is kept.
    pub file_bytes: u64,
    /// A snapshot or worktree that would copy more is refused.
    pub copied_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { files: 500_000, file_bytes: 64 << 20, copied_bytes: 4 << 30 }
    }
}

/// A handle on the state folder. Clones share their caches, so keep one for the life of the process.
#[derive(Clone)]
pub struct Store {
    folder: Arc<Path>,
    pub(crate) limits: Limits,
    pub(crate) recent: Arc<RecentTrees>,
}

impl Store {
    /// Creates `folder` if needed, for its owner alone. Any number of processes may share it.
    pub fn open(folder: &Path) -> Result<Self> {
        create_private_folder(folder).cannot("create", folder)?;
        Ok(Self {
            folder: resolve_folder(folder)?.into(),
            limits: Limits::default(),
            recent: Arc::default(),
        })
    }

    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    pub(crate) fn area(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Resolves a project's folder, which must not hold the state folder.
    pub(crate) fn project(&self, root: &Path) -> Result<PathBuf> {
        let root = resolve_folder(root)?;
        if self.folder.starts_with(&root) {
            return Err(Error::StateInsideProject { state: self.folder.to_path_buf(), root });
        }
        Ok(root)
    }

    /// The lock that keeps garbage collection away from whatever is created but not yet leased.
    pub(crate) fn gate(&self) -> PathBuf {
        self.area("gate-v1")
    }

    pub(crate) fn pause_collection(&self) -> Result<FileLock> {
        FileLock::wait(&self.gate(), Access::Shared)
    }
}

/// Runs `create`, and again after making the parent of `path` if that was missing.
fn with_parent<T>(path: &Path, create: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let parent = path.parent().unwrap_or(path);
    match create(parent) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            create_private_folder(parent)?;
            create(parent)
        }
        other => other,
    }
}

/// Writes a private file so that readers see all of it or none.
pub(crate) fn write_atomically(path: &Path, mut content: impl Read) -> Result<()> {
    let mut file = with_parent(path, |parent| tempfile::NamedTempFile::new_in(parent))
        .cannot("write", path)?;
    io::copy(&mut content, file.as_file_mut()).cannot("write", path)?;
    file.persist(path).map(drop).map_err(io::Error::from).cannot("write", path)
}
