//! Reverts what one task changed.

use std::fs;
use std::path::{Path, PathBuf};

use ocmcp_base::lock::Access;

use super::inspect::Inspector;
use super::record::{self, Record};
use super::transaction;
use crate::changes::Changes;
use crate::delta::Delta;
use crate::disk::{self, LEASE, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::objects::Objects;
use crate::store::{RECORDS, Store};

const REPLACED: &str = "replaced";

/// What an undo did. Paths are relative to `root`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undone {
    pub root: PathBuf,
    /// Files that have their earlier content again.
    pub restored: Vec<String>,
    /// Files that the task had added.
    pub removed: Vec<String>,
    /// A folder with the files as they were just before the undo, if it replaced or removed any.
    pub copies: Option<PathBuf>,
}

impl Store {
    /// Keeps what is needed to undo `changes`, under any `id`. Replaces an earlier record of that id.
    pub fn save_undo(&self, id: &str, changes: &Changes) -> Result<()> {
        let record = Record::new(changes.project.top(), changes.delta());
        self.save_record(id, &record, &changes.objects)
    }

    /// The tree that `id` changed, to lock before [`Store::undo`].
    pub fn undo_root(&self, id: &str) -> Result<PathBuf> {
        Ok(self.record(id)?.root())
    }

    /// Restores every file that `id` changed, or none. A file that is already back as it was is no obstacle.
    pub fn undo(&self, id: &str) -> Result<Undone> {
        let _gate = self.pause_collection()?;
        let folder = self.record_folder(id);
        // Reading first keeps a mistyped id from leaving a folder behind.
        self.record(id)?;
        let _only_one = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
        let record = self.record(id)?;
        if record.undone {
            return Err(Error::AlreadyUndone { id: id.into() });
        }

        let (root, objects) = (record.root(), Objects::inside(&folder));
        let plan = Inspector::new(&root)?.plan(record.delta.reversed())?;
        let plan = plan.map_err(|files| Error::EditedSince { files })?;
        let copies = keep_copies(&root, &plan, folder.join(REPLACED))?;
        transaction::commit(&root, &plan, &objects, || {
            record::save(&folder, &Record { undone: true, ..record })
        })?;
        objects.prune(|_| false);

        let paths = |exists| {
            plan.edits
                .iter()
                .filter(move |it| it.after.is_some() == exists)
                .map(|it| it.path.to_string())
        };
        Ok(Undone {
            restored: paths(true).collect(),
            removed: paths(false).collect(),
            root,
            copies,
        })
    }

    /// Gives the record its own copy of the earlier content, so that it depends on neither git nor a cache.
    pub(crate) fn save_record(&self, id: &str, record: &Record, source: &Objects) -> Result<()> {
        let _gate = self.pause_collection()?;
        let folder = self.record_folder(id);
        let _only_one = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
        // One that is newer or damaged is not ours to replace.
        record::load(&folder)?;
        let objects = Objects::inside(&folder);
        for version in record
            .delta
            .edits
            .iter()
            .filter_map(|edit| edit.before)
            .filter(|version| source.has(version))
        {
            objects.adopt(source, &version)?;
        }
        record::save(&folder, record)
    }

    pub(crate) fn record_folder(&self, id: &str) -> PathBuf {
        self.folder_of(RECORDS, id)
    }

    fn record(&self, id: &str) -> Result<Record> {
        record::load(&self.record_folder(id))?.ok_or_else(|| Error::NoRecord { id: id.into() })
    }
}

/// A person's edit made during the task can be part of its changes, so an undo discards nothing.
fn keep_copies(root: &Path, plan: &Delta, folder: PathBuf) -> Result<Option<PathBuf>> {
    let mut has_copied = false;
    for edit in plan.edits.iter().filter(|edit| edit.before.is_some_and(|now| !now.is_link())) {
        let path = edit.path.under(root);
        write_atomically(&edit.path.under(&folder), fs::File::open(&path).cannot("read", &path)?)?;
        has_copied = true;
    }
    Ok(has_copied.then_some(folder))
}
