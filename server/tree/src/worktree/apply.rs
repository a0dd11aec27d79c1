//! Brings a worktree's changes into the user's tree.

use std::fs;
use std::path::PathBuf;

use super::Worktree;
use crate::changes::{Changes, Edit};
use crate::content::{Id, Objects, Version};
use crate::error::{Error, IoContext, Result};
use crate::git;
use crate::state::{PATCHES, Store, write_atomically};
use crate::undo::inspect::Inspector;
use crate::undo::record::Record;
use crate::undo::transaction;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    /// Files that the user had changed too, and that now hold both changes. No verify command saw them like this.
    pub merged: Vec<String>,
}

impl Worktree {
    /// Applies `changes`, which came from [`Worktree::changes`], to the project and saves an undo record under `id`.
    /// Hold the project's [`Store::lock`]. On any error, [`Error::Conflict`] included, the project is as it was.
    pub fn apply(&self, id: &str, changes: &Changes) -> Result<Applied> {
        let objects = changes.snapshot.objects();
        let mut inspector = Inspector::new(&self.project, self.store.limits)?;
        let mut wanted = changes.delta();
        let mut merged = Vec::new();
        for edit in &mut wanted.edits {
            let Some((current, Some(content))) = inspector.file(&edit.path)? else { continue };
            objects.put(&current, &content)?;
            if let Some(both) = self.merge(edit, current, objects)? {
                merged.push(edit.path.to_string());
                (edit.before, edit.after) = (Some(current), Some(both));
            }
        }
        let plan = match inspector.plan(wanted)? {
            Ok(plan) => plan,
            Err(files) => {
                return Err(Error::Conflict { files, patch: self.store.save_patch(id, changes)? });
            }
        };
        let record = Record::new(&self.project, plan);
        transaction::commit(&self.project, &record.delta, objects, || {
            self.store.save_record(id, &record, objects)
        })?;
        Ok(Applied { merged })
    }

    /// The file with both sides' changes, if both changed it and they do not collide.
    fn merge(&self, edit: &Edit, ours: Version, objects: &Objects) -> Result<Option<Version>> {
        let (Some(base), Some(theirs)) = (edit.before, edit.after) else { return Ok(None) };
        let versions = [ours, base, theirs];
        if ours == base
            || ours == theirs
            || versions.iter().any(|it| it.is_link() || !objects.has(it))
        {
            return Ok(None);
        }
        let Some(mode) = only_change(versions.map(|it| it.mode)) else { return Ok(None) };
        if let Some((id, size)) = only_change(versions.map(|it| (it.id, it.size))) {
            return Ok(Some(Version { id, mode, size }));
        }

        let scratch = objects.scratch_folder().cannot("merge", &edit.path.under(&self.project))?;
        let names = ["ours", "base", "theirs"];
        for (name, version) in names.iter().zip(&versions) {
            fs::write(scratch.path().join(name), objects.get(version)?)
                .cannot("write in", scratch.path())?;
        }
        // Fails on a collision, on binary files and without git; each of them is a conflict.
        let arguments = [&["merge-file", "--stdout", "--quiet"][..], &names].concat();
        let Ok(content) = git::run(scratch.path(), scratch.path(), &arguments) else {
            return Ok(None);
        };
        let both = Version::of(&content, mode);
        objects.put(&both, &content)?;
        Ok(Some(both))
    }
}

/// The value to keep, unless both sides changed it in different ways.
fn only_change<T: PartialEq>([ours, base, theirs]: [T; 3]) -> Option<T> {
    if ours == base || ours == theirs { Some(theirs) } else { (theirs == base).then_some(ours) }
}

impl Store {
    /// Writes `changes` to a file for `git apply`, binary and ignored files included, and returns its path.
    /// Garbage collection treats it like the undo record of `id`.
    pub fn save_patch(&self, id: &str, changes: &Changes) -> Result<PathBuf> {
        let (path, patch) = (self.patch_path(id), changes.full_patch()?);
        let _gate = self.pause_collection()?;
        write_atomically(&path, &patch[..])?;
        Ok(path)
    }

    fn patch_path(&self, id: &str) -> PathBuf {
        self.area(PATCHES).join(format!("{}.patch", Id::of(id.as_bytes())))
    }
}
