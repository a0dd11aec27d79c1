//! Releases the idle directories of a host that we started: 1.x keeps about 40 MB for each.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

/// The most recently used stay loaded, since loading one again costs a task about a second.
const KEPT_WARM: usize = 4;
pub(super) const IDLE_AFTER: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Directories {
    loaded: Loaded,
    releasing: AtomicBool,
}

type Loaded = Arc<Mutex<HashMap<String, Usage>>>;

struct Usage {
    users: Arc<RwLock<()>>,
    last_used: Instant,
    pinned: bool,
}

/// The directory is not released while this lives.
pub(super) struct Lease {
    loaded: Loaded,
    directory: String,
    _shared: OwnedRwLockReadGuard<()>,
}

impl Directories {
    pub async fn lease(&self, directory: &str) -> Lease {
        loop {
            let fresh =
                || Usage { users: Arc::default(), last_used: Instant::now(), pinned: false };
            let users =
                self.loaded.lock().entry(directory.into()).or_insert_with(fresh).users.clone();
            let shared = users.clone().read_owned().await;
            // A release that we waited for has removed its entry.
            if self
                .loaded
                .lock()
                .get(directory)
                .is_some_and(|usage| Arc::ptr_eq(&usage.users, &users))
            {
                return Lease {
                    loaded: self.loaded.clone(),
                    directory: directory.into(),
                    _shared: shared,
                };
            }
        }
    }

    pub fn pin(&self, directory: &str) {
        self.loaded.lock().entry(directory.into()).and_modify(|usage| usage.pinned = true);
    }

    /// True for the one caller who should start releasing, once too many are loaded.
    pub fn start_releasing(&self) -> bool {
        let loaded = self.loaded.lock();
        loaded.len() > KEPT_WARM && !self.releasing.swap(true, Relaxed)
    }

    /// True when that caller is done.
    pub fn stop_releasing(&self) -> bool {
        let loaded = self.loaded.lock();
        loaded.len() <= KEPT_WARM && self.releasing.swap(false, Relaxed)
    }

    /// The directories to release now. Nobody can lease one until its guard is dropped.
    pub fn idle(&self) -> Vec<(String, OwnedRwLockWriteGuard<()>)> {
        let all = self.loaded.lock();
        let mut by_age: Vec<_> = all.iter().collect();
        by_age.sort_by_key(|(_, usage)| std::cmp::Reverse(usage.last_used));
        let old = by_age
            .into_iter()
            .skip(KEPT_WARM)
            .filter(|(_, usage)| !usage.pinned && usage.last_used.elapsed() >= IDLE_AFTER);
        old.filter_map(|(directory, usage)| {
            Some((directory.clone(), usage.users.clone().try_write_owned().ok()?))
        })
        .collect()
    }

    pub fn forget(&self, directory: &str) {
        self.loaded.lock().remove(directory);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some(usage) = self.loaded.lock().get_mut(&self.directory) {
            usage.last_used = Instant::now();
        }
    }
}
