//! Work in a copy of the project, which reaches the project only by landing.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ocmcp_tree::{Change, Changes, Lease, Scope, Store as Trees, TreeLock};

use crate::{
    error::{Code, Error, Result},
    task::Report,
};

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
    /// What the project's setup command made for the worker's turn, which is no part of the work.
    set_up: Option<Changes>,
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
            set_up: None,
            dropped: Vec::new(),
            lock: None,
        })
    }

    pub(super) fn begin_turn(&mut self) -> Result<()> {
        (self.lock, self.has_caught_up) = (None, false);
        if self.is_dirty {
            self.restore(&|_| false)?;
        }
        (self.work, self.is_unwalked) = (None, false);
        // From here on the copy is ahead of what was held, so it is where a crash leaves the work.
        Ok(self.trees.drop_held(&self.id)?)
    }

    /// After the project's setup command has run for a turn. `earlier` is the work from before that.
    pub fn note_setup(&mut self, earlier: &Changes) -> Result<()> {
        let mut made = self.lease.changes()?;
        made.subtract(earlier);
        (self.set_up, self.work, self.edited) = (Some(made), None, None);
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

    /// After a run of the check that passed, takes up the lock files that it made or brought up to date.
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
        let new =
            LOCK_FILES.iter().flat_map(|name| [name.to_string(), project.name_of(name.as_ref())]);
        let mut files: Vec<String> = existing
            .chain(new)
            .chain(work.paths())
            .filter(|path| is_lock_file(path.as_ref()))
            .collect();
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
        // A running application writes during every check, so its database, or a log that git does not ignore, earns only one more.
        let is_by_product = |path: &String| BY_PRODUCTS.iter().any(|end| path.ends_with(end));
        let has_caught_up = std::mem::replace(&mut self.has_caught_up, true);
        let is_beside_the_point = match caught_up.moved.iter().all(is_by_product) {
            true => caught_up.is_all_ignored || has_caught_up,
            false => caught_up.is_all_ignored && has_caught_up,
        };
        Ok((!is_beside_the_point).then_some(caught_up.changes))
    }

    /// `id` is the one to undo it by.
    pub fn land(&mut self, id: &str, report: &mut Report) -> Result<()> {
        let work = self.work()?;
        land(&self.trees, id, &work, report)
    }

    pub fn work(&mut self) -> Result<Changes> {
        if let Some(work) = &self.work {
            return Ok(work.clone());
        }
        let mut work = self.lease.changes()?;
        self.set_up.iter().for_each(|made| work.subtract(made));
        Ok(self.work.insert(work).clone())
    }

    fn restore(&mut self, sets_aside: &dyn Fn(&Change) -> bool) -> Result<()> {
        let work = self.work()?;
        let mut wanted = work.clone();
        wanted.retain(|change| !sets_aside(change));
        // Once the copy is rewritten or a check writes in it, a crash would not leave just the work there.
        self.trees.hold_without_patch(&self.id, &work)?;
        if std::mem::take(&mut self.is_unwalked) {
            // A plugin of the user's may have written too, and the check must not see what will not land.
            let found = self.lease.changes()?;
            self.is_dirty |=
                found.paths() != work.paths() || !found.ignored_folders_created.is_empty();
            if !self.is_dirty && wanted.files().len() == work.files().len() {
                self.lease.mark_as_new(&work);
                return Ok(());
            }
        }
        self.lease.take_back_withheld()?;
        let has_extras = std::mem::take(&mut self.is_dirty) | self.set_up.take().is_some();
        if has_extras || wanted.files().len() < work.files().len() {
            self.lease.set(&wanted)?;
        }
        Ok(self.lease.reset_layers(Some(&work))?)
    }
}

/// Keeps work that did not land.
pub fn hold(trees: &Trees, id: &str, work: &Changes, report: &mut Report) -> Result<()> {
    report.applied = Some(false);
    if work.is_empty() {
        return Ok(trees.drop_held(id)?);
    }
    let patch = trees.hold(id, work)?;
    if !patch.is_plain {
        report.warn(format!(
            "The patch reaches outside the project's folder, so only this applies it: {}",
            patch.command
        ));
    }
    // Packages are held too, but are in no patch.
    (report.patch, report.is_held) = ((!work.files().is_empty()).then_some(patch.path), true);
    Ok(())
}

/// The caller holds the project's lock.
pub fn land(trees: &Trees, id: &str, work: &Changes, report: &mut Report) -> Result<()> {
    let landed = trees.land(id, work)?;
    (report.applied, report.can_undo) = (Some(true), true);
    report.warn_of("These were merged with edits that were made meanwhile", &landed.merged);
    Ok(())
}

pub fn already_applied() -> Error {
    Code::Conflict
        .error("That job's work is in the project already.")
        .next("There is nothing left to do.")
}
