//! A tree as it was.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::error::Result;
use crate::git::{Repo, RepoState};
use crate::limits::Limits;
use crate::objects::Objects;
use crate::platform;
use crate::project::Project;
use crate::rel_path::RelPath;
use crate::scan::{Cached, Capture, Entry, Folders, Layout, Look, Rules, Saved, walk};

pub(crate) type RepoStates = BTreeMap<RelPath, RepoState>;

/// Clones are cheap, and its content is safe from garbage collection while one lives.
#[derive(Clone)]
pub struct Snapshot {
    pub(crate) project: Project,
    pub(crate) folders: Arc<Folders>,
    pub(crate) layout: Arc<Layout>,
    pub(crate) repo_states: Arc<RepoStates>,
    pub(crate) objects: Objects,
    pub(crate) limits: Limits,
    /// A table on disk that differs little from `folders`.
    pub(crate) saved: Option<Saved>,
}

impl Snapshot {
    pub(crate) fn take(
        project: Project,
        cached: &Cached,
        objects: Objects,
        limits: Limits,
    ) -> Result<Self> {
        let (root, started) = (project.top(), platform::now());
        let (listings, layout) = walk(root, Rules::Current(&cached.indexes), limits.files)?;
        let [old_index, index] =
            [&cached.indexes, &layout.indexes].map(|indexes| indexes.get(&RelPath::default()));
        let look = Look::Before {
            index: index.map(Arc::as_ref),
            index_is_new: !old_index
                .zip(index)
                .is_some_and(|(old, new)| old.lists_the_same_as(new)),
        };
        let capture =
            Capture { root, previous: &cached.folders, objects: &objects, look, limits, started };
        let (folders, repo_states) = rayon::join(
            || capture.run(listings),
            || read_states(&layout.repos, &cached.repo_states),
        );
        Ok(Self {
            folders: Arc::new(folders?),
            layout: Arc::new(layout),
            repo_states: Arc::new(repo_states),
            saved: cached.saved.clone(),
            project,
            objects,
            limits,
        })
    }

    /// A new snapshot of the same tree. It reads only what changed since this one, and stores no cache.
    pub fn again(&self) -> Result<Self> {
        Self::take(self.project.clone(), &self.as_cache(), self.objects.clone(), self.limits)
    }

    pub(super) fn as_cache(&self) -> Cached {
        Cached {
            folders: self.folders.clone(),
            indexes: self.layout.indexes.clone(),
            repo_states: RepoStates::clone(&self.repo_states),
            saved: self.saved.clone(),
        }
    }

    /// The resolved folder of the project.
    pub fn root(&self) -> &Path {
        self.project.root()
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// The folders whose content is not watched, relative to the top.
    pub fn ignored_folders(&self) -> Vec<PathBuf> {
        self.layout.ignored.iter().map(RelPath::to_path).collect()
    }

    /// The files, relative to the top, of which no copy is kept. A change to one in place cannot be undone.
    pub fn too_large(&self) -> Vec<PathBuf> {
        self.files()
            .filter(|(_, entry)| entry.version.size > self.limits.file_bytes)
            .map(|(path, _)| path)
            .collect()
    }

    /// The files and links that `wanted` accepts. It gets, and this returns, paths relative to the top.
    pub fn files_where(&self, wanted: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.files().map(|(path, _)| path).filter(|path| wanted(path)).collect()
    }

    fn files(&self) -> impl Iterator<Item = (PathBuf, &Entry)> {
        self.folders.iter().flat_map(|(path, folder)| {
            folder.files.iter().map(|it| (path.join(&it.name).to_path(), it))
        })
    }

    /// The full paths of every `.git` in the top, and of the folders that their repositories use, wherever those are.
    pub fn git_folders(&self) -> Vec<PathBuf> {
        let entries =
            self.layout.with_git.iter().map(|folder| folder.under(self.project.top()).join(".git"));
        let used = self
            .layout
            .repos
            .values()
            .flat_map(|repo| [repo.git_dir.clone(), repo.common_dir.clone()]);
        entries.chain(used).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}

pub(super) fn read_states(repos: &BTreeMap<RelPath, Repo>, earlier: &RepoStates) -> RepoStates {
    repos
        .par_iter()
        .map(|(path, repo)| (path.clone(), RepoState::read(repo, earlier.get(path))))
        .collect()
}
