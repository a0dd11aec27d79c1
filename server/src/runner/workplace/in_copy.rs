//! Work in a copy of the project, which reaches the project only by landing.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ocmcp_tree::{Change, Changes, Lease, Scope, Store as Trees, TreeLock};

use crate::{error::Result, task::Report};

/// Tools bring these up to date by themselves, so the check's version is the one to land.
const LOCK_FILES: [&str; 13] = [
    "Cargo.lock",
    "Gemfile.lock",
    "Pipfile.lock",
    "bun.lock",
    "composer.lock",
    "deno.lock",
    "go.sum",
    "package-lock.json",
    "pdm.lock",
    "pnpm-lock.yaml",
    "poetry.lock",
    "uv.lock",
    "yarn.lock",
];

/// The endings of ignored files that no check reads.
const BY_PRODUCTS: [&str; 6] = [".DS_Store", ".log", ".pid", ".swp", ".tsbuildinfo", "~"];

pub struct InCopy {
    trees: Trees,
    id: String,
    pub lease: Lease,
    /// What would land. `None` while a turn may have added to it.
    work: Option<Changes>,
    /// Whether the copy holds anything but that, such as what a check wrote.
    is_dirty: bool,
    has_caught_up: bool,
    /// Every file that was written since the lease began, for as long as that is known.
    pub edited: Option<BTreeSet<PathBuf>>,
    /// Whether `work` was read from those files alone.
    is_unwalked: bool,
    /// The ignored folders in which the worker's last changes were thrown away.
    pub dropped: Vec<String>,
    /// From catching up until landing, so that no other task moves the project again.
    pub lock: Option<TreeLock>,
}

impl InCopy {
    pub fn open(trees: Trees, id: &str, mut lease: Lease, held: Option<&str>) -> Result<Self> {
        if let Some(held) = held {
            lease.start_from(&trees.held(held)?.changes)?;
        }
        lease.keep_baseline(id)?;
        Ok(Self {
            trees,
            id: id.into(),
            lease,
            work: None,
            is_dirty: false,
            has_caught_up: false,
            edited: held.is_none().then(BTreeSet::new),
            is_unwalked: false,
            dropped: Vec::new(),
            lock: None,
        })
    }

    pub(super) fn begin_turn(&mut self) -> Result<()> {
        self.lock = None;
        if self.is_dirty {
            self.restore(&|_| false)?;
        }
        (self.work, self.is_unwalked) = (None, false);
        Ok(())
    }

    pub(super) fn inspect(&mut self) -> Result<Changes> {
        if let Some(files) = self.edited.take()
            && let Some(work) = self.lease.changes_in(&files)?
        {
            self.is_unwalked = true;
            return Ok(self.work.insert(work).clone());
        }
        self.dropped = self.lease.written_ignored()?;
        self.work()
    }

    /// The check sees exactly what would land, over the user's own ignored folders.
    pub(super) fn begin_check(&mut self, sets_aside: impl Fn(&Change) -> bool) -> Result<()> {
        self.restore(&sets_aside)?;
        self.is_dirty = true;
        Ok(self.lease.lend_withheld()?)
    }

    /// After a run of the check that passed, takes up the lock files that it brought up to date.
    pub fn keep_lock_files(&mut self, scope: &Scope, report: &mut Report) -> Result<()> {
        let work = self.work()?;
        let is_lock_file = |path: &Path| LOCK_FILES.iter().any(|name| path.ends_with(name));
        let project = self.lease.snapshot().project().clone();
        let existing = self
            .lease
            .snapshot()
            .files_where(is_lock_file)
            .into_iter()
            .map(|file| project.name_of(&file));
        let mut files: Vec<String> =
            existing.chain(work.paths()).filter(|path| is_lock_file(path.as_ref())).collect();
        files.retain(|path| !scope.protects(path) && self.lease.path().join(path).is_file());
        if !files.is_empty() {
            let (before, updated) = (work.paths(), self.lease.pick_up(&work, &files)?);
            report
                .changed_by_check
                .extend(updated.paths().into_iter().filter(|path| !before.contains(path)));
            self.work = Some(updated);
        }
        Ok(())
    }

    /// Gives the work on top of the project as it now is, if that has moved in a way that needs another check.
    pub fn catch_up(&mut self) -> Result<Option<Changes>> {
        let work = self.work()?;
        let Some(caught_up) = self.lease.catch_up(&work)? else { return Ok(None) };
        self.lease.keep_baseline(&self.id)?;
        (self.work, self.is_dirty) = (Some(caught_up.changes.clone()), false);
        // A running application writes to its database during every check, so that earns only one more.
        let is_by_product = |path: &String| BY_PRODUCTS.iter().any(|end| path.ends_with(end));
        let has_caught_up = std::mem::replace(&mut self.has_caught_up, true);
        let is_beside_the_point = caught_up.is_all_ignored
            && (has_caught_up || caught_up.moved.iter().all(is_by_product));
        Ok((!is_beside_the_point).then_some(caught_up.changes))
    }

    /// `id` is the one to undo it by.
    pub fn land(&mut self, id: &str, report: &mut Report) -> Result<()> {
        let work = self.work()?;
        land(&self.trees, id, &work, report)
    }

    pub fn work(&mut self) -> Result<Changes> {
        let work = self.work.take().map_or_else(|| self.lease.changes(), Ok)?;
        Ok(self.work.insert(work).clone())
    }

    fn restore(&mut self, sets_aside: &dyn Fn(&Change) -> bool) -> Result<()> {
        let work = self.work()?;
        let mut wanted = work.clone();
        wanted.retain(|change| !sets_aside(change));
        if std::mem::take(&mut self.is_unwalked) {
            // A plugin of the user's may have written too, and the check must not see what will not land.
            let found = self.lease.changes()?;
            self.is_dirty |=
                found.paths() != work.paths() || !found.ignored_folders_created.is_empty();
            if !self.is_dirty && wanted.files().len() == work.files().len() {
                return Ok(());
            }
        }
        self.lease.take_back_withheld()?;
        if std::mem::take(&mut self.is_dirty) || wanted.files().len() < work.files().len() {
            // While the copy is being rewritten, it alone would not have the work after a crash.
            self.trees.hold(&self.id, &work)?;
            self.lease.set(&wanted)?;
        }
        Ok(self.lease.reset_layers(Some(&work))?)
    }
}

/// Keeps work that did not land.
pub fn hold(trees: &Trees, id: &str, work: &Changes, report: &mut Report) -> Result<()> {
    report.applied = Some(false);
    if !work.is_empty() {
        (report.patch, report.is_held) = (Some(trees.hold(id, work)?.path), true);
    }
    Ok(())
}

/// The caller holds the project's lock.
pub fn land(trees: &Trees, id: &str, work: &Changes, report: &mut Report) -> Result<()> {
    let landed = trees.land(id, work)?;
    (report.applied, report.can_undo) = (Some(true), true);
    report.warn_of("These were merged with edits that were made meanwhile", &landed.merged);
    Ok(())
}
