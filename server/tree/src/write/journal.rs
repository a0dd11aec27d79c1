//! Makes a transaction all or nothing even when its process is killed.
//!
//! A journal's folder holds the transaction, and a file `pending` with the undo record that it will lead to. Moving that
//! file into place is the one step that commits. Whoever finds a journal rolls it back if `pending` is still there.

use std::fs;
use std::io;
use std::path::Path;

use ocmcp_base::lock::Access;

use super::record::Record;
use super::transaction::{Transaction, step};
use crate::delta::Delta;
use crate::disk::{self, LEASE, write_atomically};
use crate::error::{Error, IoContext, Result};
use crate::format::Format;
use crate::objects::Objects;
use crate::platform::remove_any;
use crate::project::Project;
use crate::store::{JOURNALS, RESCUED, Store};

const FORMAT: Format = Format { kind: "ocmcp-journal", version: 1 };
const FILE: &str = "journal";
const PENDING: &str = "pending";

impl Store {
    /// Carries out a plan from [`super::Inspector::plan`] and puts `record` in its folder, or does neither.
    pub(super) fn commit(
        &self,
        project: &Project,
        plan: &Delta,
        objects: &Objects,
        record: Option<(&Path, &Record)>,
    ) -> Result<()> {
        let lost = plan
            .edits
            .iter()
            .filter(|edit| edit.after.is_some_and(|version| !objects.has(&version)));
        let files = project.show_all(lost.map(|edit| &edit.path));
        if !files.is_empty() {
            return Err(Error::ContentNotKept { files });
        }

        let _gate = self.pause_collection()?;
        let transaction = Transaction::new(project, plan);
        let folder = self.area(JOURNALS).join(transaction.name());
        let _lease = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
        let pending = folder.join(PENDING);
        let run = || {
            match record {
                Some((_, record)) => record.save(&pending)?,
                None => write_atomically(&pending, io::empty())?,
            }
            step();
            FORMAT.save(&folder.join(FILE), &transaction)?;
            transaction.run(objects)?;
            step();
            match record {
                Some((home, _)) => {
                    fs::rename(&pending, Record::file(home)).cannot("write in", home)
                }
                None => fs::remove_file(&pending).cannot("remove", &pending),
            }
        };
        match (run(), self.close(&folder, &transaction)) {
            (Err(cause), Err(Error::RollbackFailed { kept, .. })) => {
                Err(Error::RollbackFailed { cause: cause.into(), kept })
            }
            // A journal that could not be tidied away is found again later.
            (outcome, _) => outcome,
        }
    }

    /// Closes the journals of dead processes whose top is wanted, and returns how many there were.
    pub(crate) fn recover(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<usize> {
        let mut count = 0;
        for folder in disk::list(&self.area(JOURNALS)) {
            let load = || FORMAT.load::<Transaction>(&folder.join(FILE)).ok().flatten();
            // A project that is missing may be on a drive that comes back.
            if !load().is_some_and(|(it, _)| is_wanted(it.top()) && it.top().is_dir()) {
                continue;
            }
            let _lease = disk::lock(&folder.join(LEASE), Access::Exclusive)?;
            match load() {
                Some((transaction, _)) => self.close(&folder, &transaction).map(|()| count += 1)?,
                None => remove_any(&folder).cannot("remove", &folder)?,
            }
        }
        Ok(count)
    }

    /// Whether the process of the journal in `folder` died before it wrote down anything to do.
    pub(crate) fn is_blank_journal(folder: &Path) -> Result<bool> {
        Ok(FORMAT.load::<Transaction>(&folder.join(FILE))?.is_none())
    }

    fn close(&self, folder: &Path, transaction: &Transaction) -> Result<()> {
        let remove = |path: &Path| {
            step();
            remove_any(path).cannot("remove", path)
        };
        if folder.join(PENDING).exists() {
            if let Err(cause) = transaction.roll_back(&self.area(RESCUED).join(transaction.name()))
            {
                // The user is told once and takes over. Otherwise the project could never be locked again.
                remove(folder)?;
                return Err(Error::RollbackFailed {
                    cause: cause.into(),
                    kept: transaction.staging(),
                });
            }
            remove(&folder.join(PENDING))?;
        }
        remove(&transaction.staging())?;
        remove(folder)
    }
}
