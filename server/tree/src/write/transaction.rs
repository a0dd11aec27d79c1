//! Writes a set of changes to a project in steps that can each be taken back, also by another process.
//!
//! New content is staged first and replaced files are moved aside, so that every step and its reversal is a rename.
//! That needs a folder on the project's own filesystem. What is in that folder shows how far the steps got.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::delta::{Delta, Edit};
use crate::disk::{is_real_folder, stamp_in, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::objects::Objects;
use crate::platform::{self, Stamp};
use crate::project::Project;

#[derive(Serialize, Deserialize)]
pub(super) struct Transaction {
    project: Project,
    name: String,
    plan: Delta,
}

impl Transaction {
    pub fn new(project: &Project, plan: &Delta) -> Self {
        Self { project: project.clone(), name: ocmcp_base::stamps::random(), plan: plan.clone() }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn top(&self) -> &Path {
        self.project.top()
    }

    pub fn staging(&self) -> PathBuf {
        self.top().join(format!(".ocmcp-{}", self.name))
    }

    fn staged(&self, at: usize) -> PathBuf {
        self.staging().join(at.to_string())
    }

    /// Exists once all new content is staged. From then on, a staged file that is missing is in the project.
    fn replaced(&self) -> PathBuf {
        self.staging().join("replaced")
    }

    /// Keeps the file's own path, so that a person can find it.
    fn aside(&self, edit: &Edit) -> PathBuf {
        edit.path.under(&self.replaced())
    }

    pub fn run(&self, objects: &Objects) -> Result<()> {
        let (top, plan) = (self.top(), &self.plan);
        self.stage(objects)?;
        for edit in plan.edits.iter().filter(|edit| edit.after.is_none()) {
            self.move_aside(edit, |path, aside| fs::rename(path, aside))
                .cannot("remove", &edit.path.under(top))?;
        }
        for path in plan.removed_folders.keys().rev().map(|folder| folder.under(top)) {
            step();
            fs::remove_dir(&path).cannot("remove", &path)?;
        }
        for (folder, mode) in &plan.created_folders {
            let path = folder.under(top);
            step();
            fs::create_dir(&path).cannot("create", &path)?;
            platform::copy_owner(top, &path);
            platform::set_mode(&path, mode | 0o700).cannot("create", &path)?;
        }
        for (at, edit) in plan.edits.iter().enumerate().filter(|(_, edit)| edit.after.is_some()) {
            self.place(at, edit).cannot("write", &edit.path.under(top))?;
        }
        Ok(())
    }

    fn stage(&self, objects: &Objects) -> Result<()> {
        let top = self.top();
        step();
        ocmcp_base::private::create_folder(&self.staging()).cannot("write in", top)?;
        step();
        self.plan.edits.par_iter().enumerate().try_for_each(|(at, edit)| {
            let Some(version) = edit.after else { return Ok(()) };
            let path = edit.path.under(top);
            objects.write_out(&version, &self.staged(at))?;
            platform::copy_owner(
                path.ancestors().find(|it| it.exists()).unwrap_or(top),
                &self.staged(at),
            );
            Ok(())
        })?;
        // Staging can take long, and the user's editor does not heed the lock.
        let edited = self.plan.edits.iter().filter(|edit| {
            let is_there = |version| {
                stamp_in(top, &edit.path).is_some_and(|now| self.is_at(edit, version, &now))
            };
            edit.before.is_some_and(|version| !is_there(version))
        });
        let files = self.project.show_all(edited.map(|edit| &edit.path));
        if !files.is_empty() {
            return Err(Error::Conflict { files });
        }
        step();
        fs::create_dir(self.replaced()).cannot("write in", top)
    }

    fn is_at(&self, edit: &Edit, version: crate::content::Version, stamp: &Stamp) -> bool {
        version.is_at(&edit.path.under(self.top()), stamp).unwrap_or(false)
    }

    fn place(&self, at: usize, edit: &Edit) -> io::Result<()> {
        let path = edit.path.under(self.top());
        let old = Stamp::at(&path).ok();
        if edit.before.is_some() {
            // With a second link to the old file, the path is never empty.
            self.move_aside(edit, |path, aside| {
                fs::hard_link(path, aside).or_else(|_| fs::rename(path, aside))
            })?;
        } else if old.is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        replace(&self.staged(at), &path, old)
    }

    fn move_aside(
        &self,
        edit: &Edit,
        how: impl Fn(&Path, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        fs::create_dir_all(edit.path.parent().under(&self.replaced()))?;
        step();
        how(&edit.path.under(self.top()), &self.aside(edit))
    }

    /// Takes back whatever steps were made. A file that the user has edited since stays, and its earlier content goes to
    /// the folder `rescued`. This can itself be interrupted and run again.
    pub fn roll_back(&self, rescued: &Path) -> Result<()> {
        let (top, plan) = (self.top(), &self.plan);
        if !self.replaced().exists() {
            return Ok(());
        }
        let is_placed =
            |at: usize, edit: &Edit| edit.after.is_some() && Stamp::at(&self.staged(at)).is_err();
        let is_ours = |at: usize, edit: &Edit, now: &Stamp| {
            is_placed(at, edit) && edit.after.is_some_and(|version| self.is_at(edit, version, now))
        };
        for (at, edit) in plan.edits.iter().enumerate().filter(|(_, edit)| edit.before.is_none()) {
            if stamp_in(top, &edit.path).is_some_and(|now| is_ours(at, edit, &now)) {
                step();
                fs::rename(edit.path.under(top), self.staged(at))
                    .cannot("remove", &edit.path.under(top))?;
            }
        }
        for folder in plan.created_folders.keys().rev().filter(|folder| is_real_folder(top, folder))
        {
            step();
            // A folder stays if the user has put something in it.
            let _ = fs::remove_dir(folder.under(top));
        }
        for (folder, mode) in &plan.removed_folders {
            let path = folder.under(top);
            if is_real_folder(top, &folder.parent()) && Stamp::at(&path).is_err() {
                step();
                fs::create_dir(&path).cannot("create", &path)?;
            }
            if is_real_folder(top, folder) {
                step();
                platform::set_mode(&path, *mode).cannot("create", &path)?;
            }
        }
        for (at, edit) in plan.edits.iter().enumerate() {
            let Some(old) = stamp_in(&self.replaced(), &edit.path).filter(|old| !old.is_folder())
            else {
                continue;
            };
            let (path, aside) = (edit.path.under(top), self.aside(edit));
            match stamp_in(top, &edit.path) {
                None if is_real_folder(top, &edit.path.parent()) => {
                    replace(&aside, &path, None).cannot("restore", &path)?
                }
                Some(now) if is_ours(at, edit, &now) => {
                    replace(&aside, &path, Some(now)).cannot("restore", &path)?
                }
                Some(now)
                    if now.inode == old.inode && edit.after.is_some() && !is_placed(at, edit) => {}
                _ if old.mode == platform::LINK_MODE => {}
                _ => write_atomically(
                    &edit.path.under(rescued),
                    File::open(&aside).cannot("read", &aside)?,
                )?,
            }
        }
        Ok(())
    }
}

/// Renames `from` to `to` with a modification time that no build cache has seen there.
fn replace(from: &Path, to: &Path, old: Option<Stamp>) -> io::Result<()> {
    let mut time = SystemTime::now();
    // Python tells versions of a file apart by their size and whole second alone.
    if let Some(old) = old.filter(|old| Stamp::at(from).is_ok_and(|new| new.size == old.size)) {
        let next_second = SystemTime::UNIX_EPOCH
            + Duration::from_secs(old.modified.max(0) as u64 / 1_000_000_000 + 1);
        time = time.max(next_second).min(time + Duration::from_secs(10));
    }
    // Only a file of another owner, restored by a rollback, can refuse.
    let _ = platform::set_modified(from, time);
    step();
    fs::rename(from, to)
}

/// Marks a point between two writes. Tests stop here, as a kill would.
pub(super) fn step() {
    #[cfg(test)]
    if STEPS_LEFT.replace(STEPS_LEFT.get().wrapping_sub(1)) == 0 {
        std::panic::resume_unwind(Box::new(()));
    }
}

#[cfg(test)]
thread_local!(pub(super) static STEPS_LEFT: std::cell::Cell<usize> = const { std::cell::Cell::new(usize::MAX) });
