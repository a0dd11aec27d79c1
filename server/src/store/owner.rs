//! Tells living processes from dead ones. Each locks a file of its own, and the system drops the
//! lock however the process ends; a process id could be reused.

use std::{fs, io, path::PathBuf};

use ocmcp_base::lock::{Access, FileLock};

use crate::stamps;

const GATE: &str = "gate";

pub struct Owner {
    pub id: String,
    /// Without a folder there is no other process.
    folder: Option<PathBuf>,
    _lock: Option<FileLock>,
}

impl Owner {
    pub(super) fn claim(folder: Option<PathBuf>) -> io::Result<Self> {
        let owner = Self { id: stamps::random(), folder: folder.clone(), _lock: None };
        let Some(folder) = folder else { return Ok(owner) };
        let lock = owner.alone(|| {
            for entry in fs::read_dir(&folder)?.flatten() {
                if entry.file_name() != GATE && !FileLock::is_held(&entry.path()) {
                    _ = fs::remove_file(entry.path());
                }
            }
            FileLock::wait(&folder.join(&owner.id), Access::Exclusive)
        })??;
        Ok(Self { _lock: Some(lock), ..owner })
    }

    /// Runs `work` while no other process is opening the store.
    pub(super) fn alone<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let gate = |folder: &PathBuf| FileLock::wait(&folder.join(GATE), Access::Exclusive);
        let _gate = self.folder.as_ref().map(gate).transpose()?;
        Ok(work())
    }

    pub fn is_alive(&self, id: &str) -> bool {
        id == self.id
            || self.folder.as_ref().is_some_and(|folder| FileLock::is_held(&folder.join(id)))
    }
}
