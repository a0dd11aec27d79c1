//! Makes write tasks on overlapping folders take turns, across processes.

use std::path::Path;
use std::time::Duration;

use crate::content::Id;
use crate::error::Result;
use crate::guard::resolve_folder;
use crate::state::{Access, FileLock, LOCKS, Store};

/// The right to change a folder and everything in it, until dropped.
#[derive(Debug)]
#[must_use]
pub struct TreeLock {
    _held: Vec<FileLock>,
}

impl Store {
    /// Waits until no task holds `root`, a folder in it, or a folder above it. Waiters are served in no set order.
    pub async fn lock(&self, root: &Path) -> Result<TreeLock> {
        // A blocking wait could not be cancelled.
        let mut pause = Duration::from_millis(2);
        loop {
            if let Some(lock) = self.try_lock(root)? {
                return Ok(lock);
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(50));
        }
    }

    /// Like [`Store::lock`], but returns `None` instead of waiting.
    pub fn try_lock(&self, root: &Path) -> Result<Option<TreeLock>> {
        let root = resolve_folder(root)?;
        let Some(_gate) = FileLock::attempt(&self.gate(), Access::Shared)? else { return Ok(None) };
        // Sharing every ancestor shuts out a task on one of them, but not a task on a sibling.
        let mut held = Vec::new();
        for folder in root.ancestors().collect::<Vec<_>>().into_iter().rev() {
            let access = if folder == root { Access::Exclusive } else { Access::Shared };
            match FileLock::attempt(
                &self.area(LOCKS).join(Id::of_path(folder).to_string()),
                access,
            )? {
                Some(lock) => held.push(lock),
                None => return Ok(None),
            }
        }
        Ok(Some(TreeLock { _held: held }))
    }
}
