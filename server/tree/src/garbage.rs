//! Removes what no task, record or process needs any more.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ocmcp_base::lock::{Access, FileLock};

use crate::baseline::baseline_home;
use crate::disk::{self, LEASE};
use crate::error::{Error, Result};
use crate::held::check_held;
use crate::scan::prune_objects;
use crate::store::{
    BASELINES, HELD, HOLDERS, JOURNALS, LOCKS, PATCHES, RECORDS, RESCUED, SNAPSHOTS, Store,
};
use crate::write::Record;

/// Where the first release made a copy for each task. A crash may have left some there.
const SINGLE_USE_COPIES: &str = "worktrees-v1";

/// How much a collection removed.
#[derive(Debug, Default)]
pub struct Collected {
    pub records: usize,
    pub patches: usize,
    pub held: usize,
    pub baselines: usize,
    /// Landings and undos of killed processes that were finished or rolled back.
    pub journals: usize,
    /// The tops of the copies that went.
    pub copies: Vec<PathBuf>,
    /// Trees whose whole cache went.
    pub trees: usize,
    /// Outdated copies of files, in the caches that stay.
    pub contents: usize,
    /// What was left alone: newer or damaged files, and whatever could not be removed.
    pub problems: Vec<Error>,
}

impl Store {
    /// Removes records, held work and baselines older than `max_age`, caches and copies unused for that long, and outdated
    /// content. Closes the journals of dead processes. Safe while tasks run.
    pub fn collect_garbage(&self, max_age: Duration) -> Result<Collected> {
        let mut done = Collected::default();
        let problems = &mut done.problems;
        let is_old = |path: &Path| {
            fs::metadata(path)
                .and_then(|it| it.modified())
                .is_ok_and(|at| at.elapsed().unwrap_or_default() >= max_age)
        };
        let is_unused = |folder: &Path| is_free(&folder.join(LEASE));

        let gate = disk::lock(&self.gate(), Access::Exclusive)?;
        done.journals = self.recover(|_| true).unwrap_or_else(|error| note(problems, error));
        self.sweep(JOURNALS, problems, |it| Ok(Self::is_blank_journal(it)? || is_old(it)));
        self.sweep(RESCUED, problems, |folder| Ok(is_old(folder)));
        done.records =
            self.sweep(RECORDS, problems, |it| Ok(is_old(it) && Record::load(it).map(|_| true)?));
        done.patches = self.sweep(PATCHES, problems, |file| Ok(is_old(file)));
        done.held = self.sweep(HELD, problems, |it| {
            Ok(is_old(it) && check_held(it).and_then(|()| is_unused(it))?)
        });
        done.baselines = self
            .sweep(BASELINES, problems, |it| Ok(is_old(it) && baseline_home(it).map(|_| true)?));
        let needed = self.needed_by_baselines();
        done.trees = self.sweep(SNAPSHOTS, problems, |folder| {
            Ok(!needed.iter().any(|it| it == folder)
                && is_unused(folder)?
                && is_old(&folder.join(LEASE)))
        });
        self.sweep(SINGLE_USE_COPIES, problems, is_unused);
        self.sweep(LOCKS, problems, is_free);
        self.sweep(HOLDERS, problems, |file| {
            Ok(!FileLock::is_held(&self.area(LOCKS).join(file.file_name().unwrap_or_default())))
        });
        drop(gate);

        done.copies = self.evict_old_copies(max_age).unwrap_or_else(|error| note(problems, error));
        for home in disk::list(&self.area(SNAPSHOTS)) {
            done.contents += self.prune(&home).unwrap_or_else(|error| note(problems, error));
        }
        problems.extend(self.empty_trash());
        Ok(done)
    }

    fn prune(&self, home: &Path) -> Result<usize> {
        let lease = self
            .pause_collection()
            .and_then(|_gate| disk::try_lock(&home.join(LEASE), Access::Exclusive))?;
        // Baselines are read with the lease in hand, since a task may have kept one and died just now.
        if lease.is_none() || self.needed_by_baselines().iter().any(|it| it == home) {
            return Ok(0);
        }
        prune_objects(home)
    }

    fn needed_by_baselines(&self) -> Vec<PathBuf> {
        disk::list(&self.area(BASELINES))
            .iter()
            .filter_map(|folder| baseline_home(folder).ok().flatten())
            .collect()
    }

    /// Only moves things aside, since new tasks wait at the gate meanwhile.
    fn sweep(
        &self,
        area: &str,
        problems: &mut Vec<Error>,
        is_garbage: impl Fn(&Path) -> Result<bool>,
    ) -> usize {
        let sweep =
            |path: &Path| Ok(if is_garbage(path)? { self.discard(path).map(|()| 1)? } else { 0 });
        let entries = disk::list(&self.area(area));
        entries.iter().map(|path| sweep(path).unwrap_or_else(|error| note(problems, error))).sum()
    }
}

fn note<T: Default>(problems: &mut Vec<Error>, error: Error) -> T {
    problems.push(error);
    T::default()
}

fn is_free(lock: &Path) -> Result<bool> {
    Ok(disk::try_lock(lock, Access::Exclusive)?.is_some())
}
