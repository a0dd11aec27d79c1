//! The state folder. A subfolder's name carries the version of its layout; a file's first line, that of its format.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;

use crate::content::Id;
use crate::disk::{self, LEASE};
use crate::error::{Error, IoContext, Result};
use crate::git::{Index, Repo};
use crate::guard::{Guard, resolve_folder};
use crate::limits::Limits;
use crate::objects::Objects;
use crate::platform::{self, remove_any};
use crate::project::Project;
use crate::recent::Recent;
use crate::rel_path::RelPath;
use crate::scan::{RecentTrees, Saved};

pub(crate) const BASELINES: &str = "baselines-v1";
pub(crate) const COPIES: &str = "copies-v1";
pub(crate) const HELD: &str = "held-v1";
pub(crate) const HOLDERS: &str = "holders-v1";
pub(crate) const JOURNALS: &str = "journals-v1";
pub(crate) const LOCKS: &str = "locks-v1";
pub(crate) const PATCHES: &str = "patches-v1";
pub(crate) const RECORDS: &str = "undo-v1";
pub(crate) const RESCUED: &str = "rescued-v1";
pub(crate) const SNAPSHOTS: &str = "snapshots-v1";
pub(crate) const TRASH: &str = "trash-v1";

/// A handle on the state folder. Clones share their caches, so keep one for the life of the process.
#[derive(Clone)]
pub struct Store {
    folder: Arc<Path>,
    pub(crate) limits: Limits,
    pub(crate) trees: Arc<RecentTrees>,
    /// The stored tables of copies, by their slots.
    pub(crate) copies: Arc<Recent<Saved>>,
    /// What the repository around a project tracks in it.
    tracked: Arc<Recent<Arc<Index>>>,
}

impl Store {
    /// Creates `folder` if needed, for its owner alone. Any number of processes may share it.
    pub fn open(folder: &Path) -> Result<Self> {
        private::create_folder(folder).cannot("create", folder)?;
        Ok(Self {
            folder: resolve_folder(folder)?.into(),
            limits: Limits::default(),
            trees: Arc::default(),
            copies: Arc::default(),
            tracked: Arc::default(),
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
        Ok(Project::new(root.clone(), self.top_of(root)))
    }

    /// A package needs the repository around it to build, unless it merely lies in one, such as a home folder's.
    pub(crate) fn top_of(&self, root: PathBuf) -> PathBuf {
        let tracks_project = |repo: &Repo| {
            let known = self.tracked.get(&root).filter(|index| index.is_current(repo));
            let index =
                known.unwrap_or_else(|| Arc::new(Index::read(repo, &root, &RelPath::default())));
            self.tracked.put(&root, index.clone());
            !index.is_empty()
        };
        Repo::enclosing(&root)
            .filter(|repo| repo.top != root && !self.folder.starts_with(&repo.top))
            .filter(|repo| {
                Guard::new(Vec::new()).write_root(&repo.top).is_ok() && tracks_project(repo)
            })
            .map_or(root, |repo| repo.top)
    }

    /// Removes whatever is at `path` in the state folder. A folder is only moved to the trash, since deleting it is slow.
    pub(crate) fn discard(&self, path: &Path) -> Result<()> {
        if !fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
            return remove_any(path).cannot("remove", path);
        }
        let trash = self.area(TRASH);
        let moved = || {
            disk::in_folder(&trash, || fs::rename(path, trash.join(ocmcp_base::stamps::random())))
        };
        // A folder can be moved only by one who may write in it.
        moved()
            .or_else(|_| platform::set_mode(path, 0o700).and_then(|()| moved()))
            .cannot("remove", path)
    }

    /// Returns what could not be removed.
    pub(crate) fn empty_trash(&self) -> Vec<Error> {
        let trash = disk::list(&self.area(TRASH));
        trash.iter().filter_map(|path| remove_any(path).cannot("remove", path).err()).collect()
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
