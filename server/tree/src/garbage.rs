//! Removes what no task, record or process needs any more.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;

use crate::disk::{self, LEASE};
use crate::error::{Error, IoContext, Result};
use crate::platform::remove_any;
use crate::scan::prune_objects;
use crate::snapshot::baseline_home;
use crate::store::{BASELINES, HOLDERS, LOCKS, PATCHES, RECORDS, SNAPSHOTS, Store, WORKTREES};
use crate::write::record;

const TRASH: &str = "trash-v1";

/// How much a collection removed.
#[derive(Debug, Default)]
pub struct Collected {
    pub records: usize,
    pub patches: usize,
    pub baselines: usize,
    pub worktrees: usize,
    /// Trees whose whole cache went.
    pub trees: usize,
    /// Outdated copies of files, in the caches that stay.
    pub contents: usize,
    /// What was left alone: newer or damaged files, and whatever could not be removed.
    pub problems: Vec<Error>,
}

impl Store {
    /// Removes undo records and conflict patches older than `max_age`, caches unused for that long,
    /// outdated content, and the worktrees of dead processes. Safe while tasks run.
    pub fn collect_garbage(&self, max_age: Duration) -> Result<Collected> {
        let mut done = Collected::default();
        let problems = &mut done.problems;
        let is_old = |path: &Path| {
            fs::metadata(path)
                .and_then(|it| it.modified())
                .is_ok_and(|at| at.elapsed().unwrap_or_default() >= max_age)
        };

        let gate = disk::lock(&self.gate(), Access::Exclusive)?;
        done.records = self.discard(RECORDS, problems, |folder| {
            Ok(is_old(folder) && record::load(folder).map(|_| true)?)
        });
        done.patches = self.discard(PATCHES, problems, |file| Ok(is_old(file)));
        done.baselines = self.discard(BASELINES, problems, |folder| {
            Ok(is_old(folder) && baseline_home(folder).map(|_| true)?)
        });
        let needed = self.needed_by_baselines();
        let is_unused = |folder: &Path| {
            Ok(!needed.iter().any(|it| it == folder) && is_free(&folder.join(LEASE))?)
        };
        done.worktrees = self.discard(WORKTREES, problems, is_unused);
        done.trees = self.discard(SNAPSHOTS, problems, |folder| {
            Ok(is_unused(folder)? && is_old(&folder.join(LEASE)))
        });
        self.discard(LOCKS, problems, is_free);
        self.discard(HOLDERS, problems, |file| {
            Ok(!FileLock::is_held(&self.area(LOCKS).join(file.file_name().unwrap_or_default())))
        });
        drop(gate);

        for folder in self.list(SNAPSHOTS) {
            let lease = self
                .pause_collection()
                .and_then(|_gate| disk::try_lock(&folder.join(LEASE), Access::Exclusive));
            // Asked with the lease in hand, since a task may have kept a baseline and died just now.
            let lease =
                lease.map(|lease| lease.filter(|_| !self.needed_by_baselines().contains(&folder)));
            match lease.and_then(|lease| lease.map_or(Ok(0), |_held| prune_objects(&folder))) {
                Ok(count) => done.contents += count,
                Err(error) => problems.push(error),
            }
        }
        self.empty_trash(problems);
        Ok(done)
    }

    fn needed_by_baselines(&self) -> Vec<PathBuf> {
        self.list(BASELINES)
            .iter()
            .filter_map(|folder| baseline_home(folder).ok().flatten())
            .collect()
    }

    /// Only moves things aside, since new tasks wait at the gate meanwhile.
    fn discard(
        &self,
        area: &str,
        problems: &mut Vec<Error>,
        is_garbage: impl Fn(&Path) -> Result<bool>,
    ) -> usize {
        let trash = self.area(TRASH);
        let remove = |path: &Path| {
            if !path.is_dir() {
                return fs::remove_file(path);
            }
            private::create_folder(&trash)?;
            fs::rename(path, trash.join(ocmcp_base::stamps::random()))
        };
        let mut count = 0;
        for path in self.list(area) {
            match is_garbage(&path) {
                Ok(false) => {}
                Ok(true) => match remove(&path).cannot("remove", &path) {
                    Ok(()) => count += 1,
                    Err(error) => problems.push(error),
                },
                Err(error) => problems.push(error),
            }
        }
        count
    }

    fn empty_trash(&self, problems: &mut Vec<Error>) {
        problems.extend(
            self.list(TRASH)
                .iter()
                .filter_map(|path| remove_any(path).cannot("remove", path).err()),
        );
    }

    fn list(&self, area: &str) -> Vec<PathBuf> {
        disk::list(&self.area(area))
    }
}

fn is_free(lock: &Path) -> Result<bool> {
    Ok(disk::try_lock(lock, Access::Exclusive)?.is_some())
}
