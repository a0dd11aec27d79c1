//! The state of a tree before a task, and its comparison with the state after.

mod cache;
mod capture;
mod compare;
mod ignores;
pub(crate) mod walk;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cache::Cached;
pub(crate) use cache::{RecentTrees, prune_objects};
use capture::{Capture, Folders};
use rayon::prelude::*;
use walk::{Layout, Rules, walk};

use crate::changes::Changes;
use crate::content::{Id, Objects};
use crate::error::Result;
use crate::git::{Repo, RepoState};
use crate::platform;
use crate::rel_path::RelPath;
use crate::state::{Access, FileLock, LEASE, Limits, SNAPSHOTS, Store};

type RepoStates = BTreeMap<RelPath, RepoState>;

/// A tree as it was. Clones are cheap, and its content is safe from garbage collection while one lives.
#[derive(Clone)]
pub struct Snapshot(Arc<Taken>);

struct Taken {
    root: PathBuf,
    folders: Arc<Folders>,
    layout: Layout,
    repo_states: RepoStates,
    objects: Objects,
    limits: Limits,
    _lease: Arc<dyn Send + Sync>,
}

impl Store {
    /// Records `root` as it is now. Hold its [`Store::lock`] from here until the last [`Snapshot::changes`].
    pub fn snapshot(&self, root: &Path) -> Result<Snapshot> {
        let root = self.project(root)?;
        let folder = self.area(SNAPSHOTS).join(Id::of_path(&root).to_string());
        let lease = self
            .pause_collection()
            .and_then(|_gate| FileLock::wait(&folder.join(LEASE), Access::Shared))?;
        lease.mark_used();
        let cached = self.recent.load(&folder);
        let snapshot =
            Snapshot::take(root, &cached, Objects::inside(&folder), self.limits, Arc::new(lease))?;
        self.recent.save(
            &folder,
            &cached,
            snapshot.0.folders.clone(),
            snapshot.0.layout.indexes.clone(),
        )?;
        Ok(snapshot)
    }
}

impl Snapshot {
    /// For a tree that is seen once. `lease` keeps `objects` alive.
    pub(crate) fn uncached(
        root: PathBuf,
        objects: Objects,
        limits: Limits,
        lease: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        Self::take(root, &Cached::default(), objects, limits, lease)
    }

    fn take(
        root: PathBuf,
        cached: &Cached,
        objects: Objects,
        limits: Limits,
        lease: Arc<dyn Send + Sync>,
    ) -> Result<Self> {
        let started = platform::now();
        let (listings, layout, repo_states) =
            survey(&root, Rules::Current(&cached.indexes), limits)?;
        let [old_index, index] =
            [&cached.indexes, &layout.indexes].map(|indexes| indexes.get(&RelPath::default()));
        let capture = Capture {
            root: &root,
            previous: &cached.folders,
            objects: &objects,
            index: index.map(Arc::as_ref),
            index_is_new: !old_index
                .zip(index)
                .is_some_and(|(old, new)| old.lists_the_same_as(new)),
            limits,
            started,
        };
        let folders = Arc::new(capture.run(listings)?);
        Ok(Self(Arc::new(Taken {
            root,
            folders,
            layout,
            repo_states,
            objects,
            limits,
            _lease: lease,
        })))
    }

    /// The resolved folder that this is a snapshot of.
    pub fn root(&self) -> &Path {
        &self.0.root
    }

    /// Looks at the tree again, and returns all that changed since this snapshot. May be called many times.
    pub fn changes(&self) -> Result<Changes> {
        let Taken { root, folders: previous, objects, limits, .. } = &*self.0;
        let started = platform::now();
        let (listings, layout, repo_states) = survey(root, Rules::Frozen(&self.0.layout), *limits)?;
        let capture = Capture {
            root,
            previous,
            objects,
            index: None,
            index_is_new: false,
            limits: *limits,
            started,
        };
        compare::compare(self, &capture.run(listings)?, &layout, &repo_states)
    }

    pub(crate) fn objects(&self) -> &Objects {
        &self.0.objects
    }
}

fn survey(
    root: &Path,
    rules: Rules,
    limits: Limits,
) -> Result<(Vec<walk::Listing>, Layout, RepoStates)> {
    let (outermost, walked) = rayon::join(
        || Repo::enclosing(root).map(|repo| RepoState::read(&repo)),
        || walk(root, rules, limits.files),
    );
    let (listings, layout) = walked?;
    let nested = layout.repos.par_iter().filter(|(path, _)| !path.is_root());
    let mut states: RepoStates =
        nested.map(|(path, repo)| (path.clone(), RepoState::read(repo))).collect();
    states.extend(outermost.map(|state| (RelPath::default(), state)));
    Ok((listings, layout, states))
}
