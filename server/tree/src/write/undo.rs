//! Reverts what one task changed.

use std::fs;
use std::path::{Path, PathBuf};

use ocmcp_base::lock::Access;

use super::inspect::Inspector;
use super::record::Record;
use crate::changes::Changes;
use crate::content::Version;
use crate::delta::{Delta, Edit};
use crate::disk::{self, LEASE, is_real_folder, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::objects::Objects;
use crate::rel_path::RelPath;
use crate::scan::walk_all;
use crate::store::{RECORDS, Store};

const REPLACED: &str = "replaced";

/// What an undo did. Paths are relative to `root`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Undone {
    pub root: PathBuf,
    /// Files that have their earlier content again.
    pub restored: Vec<String>,
    /// Files and packages that the task had added.
    pub removed: Vec<String>,
    /// A folder with the files as they were just before the undo, if it replaced or removed any.
    pub copies: Option<PathBuf>,
}

impl Store {
    /// Keeps what is needed to undo `changes`, which were made in the project itself, under any `id`. Replaces an earlier
    /// record of that id.
    pub fn save_undo(&self, id: &str, changes: &Changes) -> Result<()> {
        let project = changes.project.clone();
        let record =
            Record { project, delta: changes.delta(), packages: Default::default(), undone: false };
        self.with_record_folder(id, &record, &changes.objects, |folder| {
            record.save(&Record::file(folder))
        })
    }

    /// The project that `id` changed, to lock before [`Store::undo`].
    pub fn undo_root(&self, id: &str) -> Result<PathBuf> {
        Ok(self.record(id)?.project.root().to_owned())
    }

    /// Whether `id` has a record and was not undone. With the project's lock in hand, this tells if a landing happened.
    pub fn can_undo(&self, id: &str) -> Result<bool> {
        Ok(Record::load(&self.folder_of(RECORDS, id))?.is_some_and(|record| !record.undone))
    }

    /// Restores every file that `id` changed, or none. A file that is already back as it was is no obstacle.
    pub fn undo(&self, id: &str) -> Result<Undone> {
        let _gate = self.pause_collection()?;
        let folder = self.folder_of(RECORDS, id);
        // Reading first keeps a mistyped id from leaving a folder behind.
        self.record(id)?;
        let _only_one = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
        let mut record = self.record(id)?;
        if std::mem::replace(&mut record.undone, true) {
            return Err(Error::AlreadyUndone { id: id.into() });
        }

        let Record { project, packages, .. } = &record;
        let (top, objects) = (project.top(), Objects::inside(&folder));
        let mut wanted = record.delta.reversed();
        wanted.extend(self.bytecode_in_packages(&record)?);
        let plan = Inspector::new(top)?.plan(wanted)?;
        let plan = plan.map_err(|paths| Error::EditedSince { files: project.show_all(&paths) })?;
        let (of_packages, own): (Vec<_>, Vec<_>) =
            plan.edits.iter().partition(|it| it.path.is_within_any(packages));
        let copies = keep_copies(top, &own, folder.join(REPLACED))?;
        self.commit(project, &plan, &objects, Some((&folder, &record)))?;
        objects.prune(|_| false);

        let paths =
            |exists| own.iter().filter(move |it| it.after.is_some() == exists).map(|it| &it.path);
        let packages = packages
            .iter()
            .filter(|package| of_packages.iter().any(|it| it.path.is_within(package)));
        Ok(Undone {
            root: project.root().to_owned(),
            restored: project.show_all(paths(true)),
            removed: project.show_all(paths(false).chain(packages)),
            copies,
        })
    }

    /// Removes what Python compiled in the landed packages. A folder left with only that could still be imported.
    fn bytecode_in_packages(&self, record: &Record) -> Result<Delta> {
        let top = record.project.top();
        let folders =
            record.delta.created_folders.keys().filter(|it| it.is_within_any(&record.packages));
        let caches = folders
            .map(|folder| folder.join(b"__pycache__"))
            .filter(|cache| is_real_folder(top, cache));
        let mut removal = Delta::default();
        for cache in caches.collect::<Vec<RelPath>>() {
            for listing in walk_all(top, &cache, self.limits.files)? {
                removal.edits.extend(listing.files.iter().map(|(name, stamp)| Edit {
                    path: listing.path.join(name),
                    before: Some(Version::unread(stamp)),
                    after: None,
                }));
                removal.removed_folders.insert(listing.path, listing.mode);
            }
        }
        Ok(removal)
    }

    /// Gives the folder for `record` its own copy of the earlier content, so that it depends on neither git nor a cache,
    /// and lets `save` put the record there.
    pub(super) fn with_record_folder(
        &self,
        id: &str,
        record: &Record,
        source: &Objects,
        save: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let _gate = self.pause_collection()?;
        let folder = self.folder_of(RECORDS, id);
        let _only_one = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
        // One that is newer or damaged is not ours to replace.
        Record::load(&folder)?;
        let objects = Objects::inside(&folder);
        record
            .delta
            .edits
            .iter()
            .filter_map(|edit| edit.before)
            .try_for_each(|it| objects.adopt(source, &it))?;
        save(&folder)
    }

    fn record(&self, id: &str) -> Result<Record> {
        Record::load(&self.folder_of(RECORDS, id))?.ok_or_else(|| Error::NoRecord { id: id.into() })
    }
}

/// A person's edit made during the task can be part of its changes, so an undo discards nothing.
fn keep_copies(top: &Path, edits: &[&Edit], folder: PathBuf) -> Result<Option<PathBuf>> {
    let mut has_copied = false;
    for edit in edits.iter().filter(|edit| edit.before.is_some_and(|now| !now.is_link())) {
        let path = edit.path.under(top);
        write_atomically(&edit.path.under(&folder), fs::File::open(&path).cannot("read", &path)?)?;
        has_copied = true;
    }
    Ok(has_copied.then_some(folder))
}
