//! Notes which files a worker's tools may have written, which saves a walk of a large copy.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use parking_lot::Mutex;

use crate::opencode::{Access, Supervisor};

/// A supervised host asks before each edit and each command, also those of subagents.
pub(super) struct EditLog {
    supervisor: Arc<dyn Supervisor>,
    /// `None` once a command was allowed, since that can write anywhere.
    files: Mutex<Option<BTreeSet<PathBuf>>>,
}

impl EditLog {
    /// `earlier` are the files that were written before this turn, if those are known.
    pub fn new(supervisor: Arc<dyn Supervisor>, earlier: Option<BTreeSet<PathBuf>>) -> Self {
        Self { supervisor, files: earlier.into() }
    }

    pub fn take(&self) -> Option<BTreeSet<PathBuf>> {
        self.files.lock().take()
    }
}

impl Supervisor for EditLog {
    fn ticket(&self) -> Result<String, String> {
        self.take();
        self.supervisor.ticket()
    }

    fn locate(&self, path: &Path, access: Access) -> Result<PathBuf, String> {
        let located = self.supervisor.locate(path, access)?;
        if let (Access::Edit, Some(files)) = (access, &mut *self.files.lock()) {
            files.insert(located.clone());
        }
        Ok(located)
    }

    fn hides(&self, path: &Path) -> bool {
        self.supervisor.hides(path)
    }

    fn mask(&self, text: &str) -> String {
        self.supervisor.mask(text)
    }
}
