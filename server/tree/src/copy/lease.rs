//! The life of a leased copy: brought up to date, used, cleaned and given back.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;

use super::contents::Contents;
use super::git_folders::{GitFolders, ORIGINS};
use super::mounts::mount_inside;
use super::options::{CopyOptions, IgnoredFolders};
use super::scrub::scrub;
use super::slot::Slot;
use super::sync::Writer;
use crate::disk;
use crate::error::{Error, IoContext, Result};
use crate::platform;
use crate::rel_path::RelPath;
use crate::scan::Folders;
use crate::snapshot::Snapshot;
use crate::store::Store;

/// A copy of a project that is the holder's alone. No command may be running in it while a method is called.
///
/// Dropping it does what [`Lease::release`] does.
pub struct Lease {
    pub(crate) store: Store,
    pub(super) slot: Slot,
    /// `None` once released.
    lock: Option<FileLock>,
    /// Held from when the release is announced.
    cleaning: Option<FileLock>,
    pub(super) options: CopyOptions,
    pub(super) contents: Contents,
    pub(super) top: PathBuf,
    path: PathBuf,
    scratch: PathBuf,
    /// What the copy held when it was last written or looked at.
    pub(super) table: Folders,
    pub(super) git: GitFolders,
    /// The files of the packages that were seen last, which need not be read again.
    pub(super) packages_seen: Folders,
    pub(super) has_lent: bool,
}

impl Store {
    /// Leases a copy of `root` and the repository around it, with uncommitted and untracked files. Hold the project's lock
    /// during this call only, so that the copy has no half-done work of another task.
    pub fn lease(&self, root: &Path, options: CopyOptions) -> Result<Lease> {
        let snapshot = self.snapshot(root)?;
        let project = snapshot.project.clone();
        if options.ignored == IgnoredFolders::Layered
            && let Some(mount) = mount_inside(project.top())
        {
            return Err(Error::MountInside { root: project.top().to_owned(), mount });
        }
        let contents = Contents::choose(snapshot, &options)?;
        let (slot, lock) = self.take_slot(project.top())?;
        let top = slot.copy_of(project.top());
        let mut lease = Lease {
            store: self.clone(),
            path: project.folder().under(&top),
            scratch: slot.0.join("scratch"),
            lock: Some(lock),
            cleaning: None,
            table: Folders::new(),
            git: GitFolders::default(),
            packages_seen: Folders::new(),
            has_lent: false,
            slot,
            options,
            contents,
            top,
        };
        let Err(error) = lease.start() else { return Ok(lease) };
        let _ = self.discard(&lease.slot.0);
        lease.lock = None;
        self.empty_trash();
        Err(match error {
            Error::Io { source, .. }
                if matches!(source.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded) =>
            {
                Error::TooLargeToCopy {
                    root: project.top().to_owned(),
                    reason: "the state folder's disk is full".into(),
                }
            }
            other => other,
        })
    }
}

impl Lease {
    fn start(&mut self) -> Result<()> {
        let (last_use, is_clean) = (self.slot.last_use(), self.slot.mark_dirty());
        let earliest = match self.slot.tree().exists() {
            false => 0,
            true if is_clean => last_use,
            true => platform::now(),
        };
        let is_reused = self.slot.load(&self.store).is_some_and(|stored| {
            (self.table, self.git) = stored;
            (is_clean || self.clean().is_ok())
                && self.bring_to(self.contents.base.clone(), earliest).is_ok()
        });
        if !is_reused {
            self.store.discard(&self.slot.tree())?;
            (self.table, self.git) = Default::default();
            self.bring_to(self.contents.base.clone(), earliest)?;
        }
        private::create_folder(&self.scratch).cannot("create", &self.scratch)
    }

    /// Makes the copy, which holds just what its table says, hold `watched`, the clones and git folders.
    pub(super) fn bring_to(&mut self, watched: Folders, earliest: i64) -> Result<()> {
        self.table =
            self.writer(earliest).sync(&self.table, &self.contents.with_clones(watched))?;
        self.refresh_git_and_save()
    }

    fn refresh_git_and_save(&mut self) -> Result<()> {
        self.git.refresh(&self.store, &self.slot.0, &self.top, &self.contents, &self.table)?;
        self.slot.save(&self.store, &self.table, &self.git)
    }

    pub(super) fn writer(&self, earliest: i64) -> Writer<'_> {
        Writer { store: &self.store, top: &self.top, contents: &self.contents, earliest }
    }

    /// Leaves only what the table vouches for, and the git folders.
    pub(super) fn scrub(&mut self) -> Result<()> {
        self.table = scrub(&self.store, &self.top, &self.table, |path| self.git.has(path))?;
        let above_layers = self.contents.layered.iter().flat_map(RelPath::folders);
        above_layers
            .filter(|it| self.table.contains_key(it))
            .for_each(|it| platform::clear_overlay_mark(&it.under(&self.top)));
        Ok(())
    }

    fn clean(&mut self) -> Result<()> {
        self.git.forget_changed(&self.top);
        self.store.discard(&self.scratch)?;
        let mut beside = self.slot.copies().into_iter().filter(|path| *path != self.top);
        beside.try_for_each(|path| self.store.discard(&path))?;
        self.scrub()
    }

    /// Makes the project's next lease wait for this copy, which is far quicker than making another. Release it next.
    pub fn announce_release(&mut self) {
        if let (Some(lock), None) = (&self.lock, &self.cleaning) {
            disk::mark_used(lock);
            self.cleaning = disk::lock(&self.slot.cleaning_file(), Access::Exclusive).ok();
        }
    }

    /// Cleans the copy for its next lease, which takes a walk and deleting what was left in it. A copy whose baseline
    /// still stands is left as it is. Returns the tops of the copies that were removed to keep the pool's bound.
    pub fn release(mut self) -> Vec<PathBuf> {
        self.give_back()
    }

    /// Whatever fails here leaves the slot dirty, and its next lease repairs it.
    fn give_back(&mut self) -> Vec<PathBuf> {
        self.announce_release();
        let (cleaning, Some(lock)) = (self.cleaning.take(), self.lock.take()) else {
            return Vec::new();
        };
        if self.slot.is_reserved() {
            return Vec::new();
        }
        let evicted = self.store.evict_surplus(&self.slot).unwrap_or_default();
        if self.slot.0.exists() {
            let _ = self
                .clean()
                .and_then(|()| self.refresh_git_and_save())
                .and_then(|()| self.slot.mark_clean());
        }
        drop(lock);
        drop(cleaning);
        self.store.empty_trash();
        evicted
    }

    /// The copy of the project's folder, where the worker and the check run.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The copy of the project's top.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// A folder beside the copy, which is emptied on release.
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// The project as it was when the copy was last brought up to date.
    pub fn snapshot(&self) -> &Snapshot {
        &self.contents.snapshot
    }

    /// Links to the user's git folders, which git in the copy must be able to read through.
    pub fn readable(&self) -> Vec<PathBuf> {
        disk::list(&self.slot.0.join(ORIGINS))
    }

    /// Keeps the copy from being cleaned, reused or collected while the file `baseline` exists. Returns its slot, and the
    /// files that it lacks.
    pub(crate) fn reserve(
        &self,
        baseline: &Path,
    ) -> Result<(PathBuf, std::collections::BTreeSet<RelPath>)> {
        self.slot.reserve(baseline).map(|()| (self.slot.0.clone(), self.contents.absent.clone()))
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.give_back();
    }
}
