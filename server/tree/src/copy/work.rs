//! Reads and arranges the work in a leased copy.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use super::contents::Contents;
use super::lease::Lease;
use super::packages::is_small_cache;
use crate::changes::Changes;
use crate::delta::Delta;
use crate::disk::{self, stamp_in};
use crate::error::{Error, Result};
use crate::guard::locate;
use crate::platform;
use crate::rel_path::RelPath;
use crate::scan::{apply, compare};
use crate::snapshot::Snapshot;
use crate::write::{Fitted, Inspector, fit};

#[derive(Clone, Debug)]
pub struct CaughtUp {
    /// The work, as changes to the project as it is now.
    pub changes: Changes,
    /// What had changed in the project.
    pub moved: Vec<String>,
    /// Whether git ignores all of that, as it does a log or a development database.
    pub is_all_ignored: bool,
}

impl Lease {
    /// All that changed in the copy since it was last brought up to date, with the packages that were added.
    pub fn changes(&mut self) -> Result<Changes> {
        let (watched, layout) = self.look()?;
        let mut seen = std::mem::take(&mut self.packages_seen);
        let changes = self.reader().changes(&watched, &layout, &mut seen);
        self.packages_seen = seen;
        changes
    }

    /// What [`Lease::changes`] would give, without its walk, if nothing but `files` was written since the lease began. They
    /// are full paths. `None` unless each is now a plain file in a folder that the copy had from the start.
    pub fn changes_in(&self, files: &BTreeSet<PathBuf>) -> Result<Option<Changes>> {
        let Contents { base, absent, .. } = &self.contents;
        let mut edits = Vec::new();
        for file in files {
            let path = RelPath::between(&self.top, file).filter(|path| {
                base.contains_key(&path.parent())
                    && !absent.contains(path)
                    && path.name() != b".git"
                    && stamp_in(&self.top, path).is_some_and(|stamp| stamp.is_file())
                    // Some filesystems accept a name in another case.
                    && disk::list(&path.parent().under(&self.top)).contains(file)
            });
            let Some(path) = path else { return Ok(None) };
            edits.push(self.reader().edit_at(path, &self.table)?);
        }
        self.reader().complete(&mut edits)?;
        self.snapshot().describe(Delta { edits, ..Delta::default() }).map(Some)
    }

    /// `changes`, with the files at `paths` as they are in the copy now. Paths that are not watched are passed over.
    pub fn pick_up(&mut self, changes: &Changes, paths: &[impl AsRef<str>]) -> Result<Changes> {
        let snapshot = self.snapshot();
        let paths =
            paths.iter().filter_map(|path| locate(&snapshot.project, path.as_ref().as_ref()));
        let paths: BTreeSet<_> =
            paths.filter(|path| !path.is_root() && is_watched(&self.contents, path)).collect();
        let edits = paths.iter().map(|path| self.reader().edit_at(path.clone(), &self.table));
        let mut edits = edits.collect::<Result<Vec<_>>>()?;
        self.reader().complete(&mut edits)?;

        self.adopt(changes)?;
        let mut delta = changes.delta();
        delta.edits.retain(|edit| !paths.contains(&edit.path));
        delta.edits.extend(edits);
        let Changes { files, objects, .. } = snapshot.describe(delta)?;
        Ok(Changes { files, objects, ..changes.clone() })
    }

    /// Makes the copy's watched files those of its base with `changes`, which came from this lease.
    pub fn set(&mut self, changes: &Changes) -> Result<()> {
        self.adopt(changes)?;
        let (watched, layout) = self.look()?;
        let writer = self.writer(platform::now());
        // Python would take a file of the same size, written in the same second, for the one that it has compiled.
        layout
            .ignored
            .iter()
            .filter(|it| is_small_cache(it))
            .try_for_each(|cache| writer.remove(cache))?;
        let watched = writer.sync(&watched, &apply(&self.contents.base, &changes.delta()))?;
        self.table = self.contents.part_of(&self.table, false);
        self.table.extend(watched);
        self.add_missing_packages(changes)
    }

    /// If the project has changed since the copy was brought up to date, makes the copy the project as it is now with
    /// `changes` merged in, and with its ignored folders reset. On [`Error::Conflict`] the copy is untouched. Hold the
    /// project's lock.
    pub fn catch_up(&mut self, changes: &Changes) -> Result<Option<CaughtUp>> {
        let (old, new) = (self.snapshot(), self.store.snapshot(self.snapshot().root())?);
        let delta = compare(&old.folders, &new.folders, &BTreeSet::new());
        let files = delta
            .edits
            .iter()
            .map(|edit| &edit.path)
            .filter(|path| !self.contents.layered.contains(path));
        let ignored = old
            .layout
            .ignored
            .symmetric_difference(&new.layout.ignored)
            .filter(|it| !is_small_cache(it));
        let mut moved: Vec<_> = files.chain(ignored).collect();
        let mut project = Inspector::new(old.project.top())?;
        for package in changes.packages.iter() {
            moved.extend((!project.is_free(&package.path)?).then_some(&package.path));
        }
        if moved.is_empty() {
            moved.extend(delta.created_folders.keys().chain(delta.removed_folders.keys()));
        }
        let is_all_ignored = moved.iter().all(|path| old.layout.ignores_file(path));
        let moved = old.project.show_all(moved);
        if moved.is_empty() {
            return Ok(None);
        }
        Ok(Some(CaughtUp { changes: self.rebuild(new, changes)?, moved, is_all_ignored }))
    }

    /// Makes the copy the project as it is now with earlier `work` merged in, and returns that work as changes to it. On
    /// [`Error::Conflict`] the copy is untouched. Hold the project's lock.
    pub fn start_from(&mut self, work: &Changes) -> Result<Changes> {
        self.rebuild(self.store.snapshot(self.snapshot().root())?, work)
    }

    fn rebuild(&mut self, snapshot: Snapshot, work: &Changes) -> Result<Changes> {
        let top = self.snapshot().project.top();
        if let Some(other) =
            [&snapshot.project, &work.project].into_iter().find(|it| it.top() != top)
        {
            return Err(Error::OtherProject {
                copied: top.to_owned(),
                other: other.top().to_owned(),
            });
        }
        let contents = Contents::choose(snapshot, &self.options)?;
        let snapshot = &contents.snapshot;
        self.adopt(work)?;
        let Fitted { plan, packages, .. } =
            fit(&Changes { objects: snapshot.objects.clone(), ..work.clone() })?;
        // The copy could not show such work, so it would be lost without a word.
        let hidden =
            plan.edits.iter().map(|edit| &edit.path).filter(|path| !is_watched(&contents, path));
        let files = snapshot.project.show_all(hidden);
        if !files.is_empty() {
            return Err(Error::Conflict { files });
        }
        let watched = apply(&contents.base, &plan);
        let changes = Changes { packages: Arc::new(packages), ..snapshot.describe(plan)? };

        self.scrub()?;
        self.contents = contents;
        self.bring_to(watched, platform::now())?;
        self.restore_extras(Some(&changes))?;
        Ok(changes)
    }

    fn adopt(&self, work: &Changes) -> Result<()> {
        work.versions()
            .try_for_each(|version| self.snapshot().objects.adopt(&work.objects, &version))
    }
}

/// Whether a change to the file at `path` would be seen.
fn is_watched(contents: &Contents, path: &RelPath) -> bool {
    let Snapshot { layout, project, .. } = &contents.snapshot;
    let mut new_folders = path.folders().filter(|folder| !contents.base.contains_key(folder));
    !contents.absent.contains(path)
        && !new_folders.any(|folder| layout.skips_folder(project.top(), &folder))
}
