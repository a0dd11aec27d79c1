//! Removes what no task, record or process needs any more.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Access, FileLock, LEASE, LOCKS, PATCHES, RECORDS, SNAPSHOTS, Store, WORKTREES};
use crate::error::{Error, IoContext, Result};
use crate::platform::{create_private_folder, remove_tree};
use crate::snapshot::prune_objects;
use crate::undo::record;

const TRASH: &str = "trash-v1";

/// How much a collection removed.
#[derive(Debug, Default)]
pub struct Collected {
    pub records: usize,
    pub patches: usize,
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

        let gate = FileLock::wait(&self.gate(), Access::Exclusive)?;
        done.records = self.discard(RECORDS, problems, |folder| {
            Ok(is_old(folder) && record::load(folder).map(|_| true)?)
        });
        done.patches = self.discard(PATCHES, problems, |file| Ok(is_old(file)));
        done.worktrees = self.discard(WORKTREES, problems, |folder| is_free(&folder.join(LEASE)));
        done.trees = self.discard(SNAPSHOTS, problems, |folder| {
            Ok(is_free(&folder.join(LEASE))? && is_old(&folder.join(LEASE)))
        });
        self.discard(LOCKS, problems, is_free);
        drop(gate);

        for folder in self.list(SNAPSHOTS) {
            let lease = self
                .pause_collection()
                .and_then(|_gate| FileLock::attempt(&folder.join(LEASE), Access::Exclusive));
            match lease.and_then(|lease| lease.map_or(Ok(0), |_held| prune_objects(&folder))) {
                Ok(count) => done.contents += count,
                Err(error) => problems.push(error),
            }
        }
        self.empty_trash(problems);
        Ok(done)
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
            create_private_folder(&trash)?;
            let unique =
                format!("{}-{}", crate::platform::now(), crate::content::Id::of_path(path));
            fs::rename(path, trash.join(unique))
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
                .filter_map(|path| remove_tree(path).cannot("remove", path).err()),
        );
    }

    fn list(&self, area: &str) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.area(area)).into_iter().flatten().flatten();
        entries.filter(|entry| entry.file_name() != ".DS_Store").map(|entry| entry.path()).collect()
    }
}

fn is_free(lock: &Path) -> Result<bool> {
    Ok(FileLock::attempt(lock, Access::Exclusive)?.is_some())
}
