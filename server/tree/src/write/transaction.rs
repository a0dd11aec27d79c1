//! Writes a set of changes to a tree, all or nothing.
//!
//! New content is staged first and replaced files are moved aside, so that every step and its reversal is a rename.
//! That needs a folder on the tree's own filesystem, which exists only while this runs.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::delta::{Delta, Edit};
use crate::error::{Error, IoContext, Result};
use crate::objects::Objects;
use crate::platform;

/// Carries out a plan from [`super::inspect::Inspector::plan`], then `finish`. If either fails, the tree is put back.
pub(crate) fn commit(
    root: &Path,
    plan: &Delta,
    objects: &Objects,
    finish: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let lost =
        plan.edits.iter().filter(|edit| edit.after.is_some_and(|version| !objects.has(&version)));
    let files: Vec<_> = lost.map(|edit| edit.path.to_string()).collect();
    if !files.is_empty() {
        return Err(Error::ContentNotKept { files });
    }

    let staging =
        tempfile::Builder::new().prefix(".ocmcp-").tempdir_in(root).cannot("write in", root)?;
    let mut transaction = Transaction { root, staging: staging.path(), done: Vec::new() };
    let Err(cause) = transaction.run(plan, objects).and_then(|()| finish()) else { return Ok(()) };
    if transaction.roll_back() {
        Err(cause)
    } else {
        Err(Error::RollbackFailed { cause: cause.into(), kept: staging.keep() })
    }
}

enum Step {
    MovedAside { path: PathBuf, aside: PathBuf },
    Added(PathBuf),
    CreatedFolder(PathBuf),
    RemovedFolder(PathBuf, u32),
}

struct Transaction<'a> {
    root: &'a Path,
    staging: &'a Path,
    done: Vec<Step>,
}

impl Transaction<'_> {
    fn run(&mut self, plan: &Delta, objects: &Objects) -> Result<()> {
        let written =
            || plan.edits.iter().enumerate().filter_map(|(at, edit)| Some((at, edit, edit.after?)));
        for (at, edit, version) in written() {
            let path = edit.path.under(self.root);
            objects.write_out(&version, &self.staged(at))?;
            platform::copy_owner(
                path.ancestors().find(|it| it.exists()).unwrap_or(self.root),
                &self.staged(at),
            );
        }
        for edit in plan.edits.iter().filter(|edit| edit.after.is_none()) {
            self.move_aside(edit, |path, aside| fs::rename(path, aside))
                .cannot("remove", &edit.path.under(self.root))?;
        }
        for (folder, mode) in plan.removed_folders.iter().rev() {
            let path = folder.under(self.root);
            fs::remove_dir(&path).cannot("remove", &path)?;
            self.done.push(Step::RemovedFolder(path, *mode));
        }
        for (folder, mode) in &plan.created_folders {
            let path = folder.under(self.root);
            fs::create_dir(&path).cannot("create", &path)?;
            self.done.push(Step::CreatedFolder(path.clone()));
            platform::copy_owner(self.root, &path);
            platform::set_mode(&path, mode | 0o700).cannot("create", &path)?;
        }
        for (at, edit, _) in written() {
            self.place(at, edit).cannot("write", &edit.path.under(self.root))?;
        }
        Ok(())
    }

    fn staged(&self, at: usize) -> PathBuf {
        self.staging.join(at.to_string())
    }

    fn place(&mut self, at: usize, edit: &Edit) -> io::Result<()> {
        let path = edit.path.under(self.root);
        if edit.before.is_some() {
            // With a second link to the old file, the path is never empty.
            self.move_aside(edit, |path, aside| {
                fs::hard_link(path, aside).or_else(|_| fs::rename(path, aside))
            })?;
            return fs::rename(self.staged(at), path);
        }
        if fs::symlink_metadata(&path).is_ok() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        fs::rename(self.staged(at), &path)?;
        self.done.push(Step::Added(path));
        Ok(())
    }

    /// Keeps the file's own path, so that a person can find it after a crash.
    fn move_aside(
        &mut self,
        edit: &Edit,
        how: impl Fn(&Path, &Path) -> io::Result<()>,
    ) -> io::Result<()> {
        let replaced = self.staging.join("replaced");
        let (path, aside) = (edit.path.under(self.root), edit.path.under(&replaced));
        fs::create_dir_all(edit.path.parent().under(&replaced))?;
        how(&path, &aside)?;
        self.done.push(Step::MovedAside { path, aside });
        Ok(())
    }

    /// Reverts as much as it can, and returns whether that was everything.
    fn roll_back(self) -> bool {
        let revert = |step| match step {
            Step::MovedAside { path, aside } => fs::rename(aside, path),
            Step::Added(path) => fs::remove_file(path),
            Step::CreatedFolder(path) => fs::remove_dir(path),
            Step::RemovedFolder(path, mode) => {
                fs::create_dir(&path).and_then(|()| platform::set_mode(&path, mode))
            }
        };
        self.done.into_iter().rev().map(revert).filter(Result::is_err).count() == 0
    }
}
