//! Locks that hold across threads and processes, and that the system releases after a crash.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::SystemTime;

use super::with_parent;
use crate::error::{IoContext, Result};

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Shared,
    Exclusive,
}

#[derive(Debug)]
pub(crate) struct FileLock(File);

impl FileLock {
    pub fn wait(path: &Path, access: Access) -> Result<Self> {
        let file = open(path)?;
        match access {
            Access::Shared => file.lock_shared(),
            Access::Exclusive => file.lock(),
        }
        .cannot("lock", path)?;
        Ok(Self(file))
    }

    /// `None` when someone else holds it.
    pub fn attempt(path: &Path, access: Access) -> Result<Option<Self>> {
        let file = open(path)?;
        let outcome = match access {
            Access::Shared => file.try_lock_shared(),
            Access::Exclusive => file.try_lock(),
        };
        match outcome {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).cannot("lock", path),
        }
    }

    /// Tells garbage collection that the locked thing is still wanted. Failing only costs a cache.
    pub fn mark_used(&self) {
        let _ = self.0.set_modified(SystemTime::now());
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, forked but not yet started, shares the descriptor.
        let _ = self.0.unlock();
    }
}

fn open(path: &Path) -> Result<File> {
    with_parent(path, |_| {
        File::options().read(true).write(true).create(true).truncate(false).open(path)
    })
    .cannot("open", path)
}
