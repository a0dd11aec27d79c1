//! Locks that hold across threads and processes, and that the system releases after a crash.

use std::{
    fs::{File, TryLockError},
    io,
    path::Path,
    time::Duration,
};

use crate::private;

#[derive(Clone, Copy)]
pub enum Access {
    Shared,
    Exclusive,
}

/// Taking a lock creates its file and the folders above it.
#[derive(Debug)]
pub struct FileLock(File);

impl FileLock {
    /// Blocks the thread until the lock is free.
    pub fn wait(path: &Path, access: Access) -> io::Result<Self> {
        let file = open(path)?;
        match access {
            Access::Shared => file.lock_shared()?,
            Access::Exclusive => file.lock()?,
        }
        Ok(Self(file))
    }

    /// `None` when someone else holds it.
    pub fn attempt(path: &Path, access: Access) -> io::Result<Option<Self>> {
        let file = open(path)?;
        let outcome = match access {
            Access::Shared => file.try_lock_shared(),
            Access::Exclusive => file.try_lock(),
        };
        match outcome {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Whether someone holds the exclusive lock. It creates nothing.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| {
            matches!(Self(file).0.try_lock_shared(), Err(TryLockError::WouldBlock))
        })
    }

    pub fn file(&self) -> &File {
        &self.0
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        // Closing is not enough while another thread's child, forked but not yet started, shares the descriptor.
        _ = self.0.unlock();
    }
}

/// Repeats `attempt` until it gets its lock. Unlike a blocking wait, this ends when it is dropped.
pub async fn keep_trying<T, E>(mut attempt: impl FnMut() -> Result<Option<T>, E>) -> Result<T, E> {
    let mut pause = Duration::from_millis(2);
    loop {
        if let Some(lock) = attempt()? {
            return Ok(lock);
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_millis(50));
    }
}

fn open(path: &Path) -> io::Result<File> {
    let open = || private::file().read(true).write(true).truncate(false).open(path);
    match (open(), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == io::ErrorKind::NotFound => {
            private::create_folder(folder)?;
            open()
        }
        (opened, _) => opened,
    }
}
