//! Tells living processes from dead ones. Each locks a file of its own, and the system drops the
//! lock however the process ends; a process id could be reused.

use std::{
    fs::{self, File, TryLockError},
    io,
    path::PathBuf,
};

use crate::{private, stamps};

const GATE: &str = "gate";

pub struct Owner {
    pub id: String,
    /// Without a folder there is no other process.
    folder: Option<PathBuf>,
    lock: Option<File>,
}

impl Owner {
    pub(super) fn claim(folder: Option<PathBuf>) -> io::Result<Self> {
        let mut owner = Self { id: stamps::random(), folder: folder.clone(), lock: None };
        if let Some(folder) = folder {
            private::create_folder(&folder)?;
            let lock = owner.alone(|| -> io::Result<File> {
                for entry in fs::read_dir(&folder)?.flatten() {
                    if entry
                        .file_name()
                        .to_str()
                        .is_some_and(|id| id != GATE && !owner.is_alive(id))
                    {
                        _ = fs::remove_file(entry.path());
                    }
                }
                let file = private::file().write(true).open(folder.join(&owner.id))?;
                file.lock().map(|()| file)
            });
            owner.lock = Some(lock??);
        }
        Ok(owner)
    }

    /// Runs `work` while no other process is opening the store.
    pub(super) fn alone<T>(&self, work: impl FnOnce() -> T) -> io::Result<T> {
        let gate = self
            .folder
            .as_ref()
            .map(|folder| private::file().write(true).open(folder.join(GATE)))
            .transpose()?;
        gate.iter().try_for_each(File::lock)?;
        Ok(work())
    }

    pub fn is_alive(&self, id: &str) -> bool {
        let file = self.folder.as_ref().and_then(|folder| File::open(folder.join(id)).ok());
        id == self.id
            || file
                .is_some_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
