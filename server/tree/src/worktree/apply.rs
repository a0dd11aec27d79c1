//! Brings a worktree's changes into the user's tree.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use super::leased::Worktree;
use crate::changes::{Changes, merge};
use crate::disk::fill_atomically;
use crate::error::{Error, IoContext, Result};
use crate::store::{PATCHES, Store};
use crate::write::inspect::Inspector;
use crate::write::record::Record;
use crate::write::transaction;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Applied {
    /// Files that the user had changed too, and that now hold both changes. No verify command saw them like this.
    pub merged: Vec<String>,
}

impl Worktree {
    /// Applies `changes`, which came from [`Worktree::changes`], to the project and saves an undo record under `id`.
    /// Hold the project's [`Store::lock`]. On any error, [`Error::Conflict`] included, the project is as it was.
    pub fn apply(&self, id: &str, changes: &Changes) -> Result<Applied> {
        let objects = &changes.objects;
        let mut inspector = Inspector::new(&self.project)?;
        let mut wanted = changes.delta();
        let mut merged = Vec::new();
        for edit in &mut wanted.edits {
            let (Some(base), Some(theirs)) = (edit.before, edit.after) else { continue };
            let Some(stamp) = inspector.file(&edit.path)? else { continue };
            let current = objects.put_file(&edit.path.under(&self.project), stamp.mode)?;
            if current != base
                && current != theirs
                && let Some(both) = merge(base, current, theirs, objects)?
            {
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
}

impl Store {
    /// Writes `changes` to a file for `git apply`, binary and ignored files included, and returns its path.
    /// Garbage collection treats it like the undo record of `id`.
    pub fn save_patch(&self, id: &str, changes: &Changes) -> Result<PathBuf> {
        let path = self.folder_of(PATCHES, id).with_extension("patch");
        let _gate = self.pause_collection()?;
        fill_atomically(&path, |file| {
            let mut out = BufWriter::new(file);
            changes.write_full_patch(&mut out)?;
            out.flush().cannot("write", &path)
        })?;
        Ok(path)
    }
}
