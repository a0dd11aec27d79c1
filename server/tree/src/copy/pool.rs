//! The slots of all projects, shared by all processes.

use std::path::{Path, PathBuf};
use std::time::Duration;

use ocmcp_base::lock::{Access, FileLock};

use super::slot::Slot;
use crate::content::Id;
use crate::disk;
use crate::error::Result;
use crate::platform;
use crate::store::{COPIES, Store};

impl Store {
    /// The free slot of `top` that was used last, once it is cleaned, or else a new one, also beyond the bound.
    pub(super) fn take_slot(&self, top: &Path) -> Result<(Slot, FileLock)> {
        let prefix = Id::of_path(top).to_string()[..12].to_owned();
        loop {
            let pool = self.lock_pool()?;
            let mut slots = self.slots();
            slots.retain(|slot| {
                slot.0.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix))
            });
            let mut is_cleaning = false;
            for slot in slots.into_iter().rev() {
                // Looked at first, since a cleaning may end at any moment.
                is_cleaning = slot.is_being_cleaned();
                if is_cleaning {
                    break;
                }
                if let Some(lease) = lease_if_free(&slot)? {
                    return Ok((slot, lease));
                }
            }
            if !is_cleaning {
                // A path is never used for a second copy, since a build cache elsewhere may remember the first.
                let slot = Slot(
                    self.area(COPIES)
                        .join(format!("{prefix}-{}", &ocmcp_base::stamps::random()[..6])),
                );
                let lease = disk::lock(&slot.lease_file(), Access::Exclusive)?;
                return Ok((slot, lease));
            }
            drop(pool);
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Brings the pool back to its bound as far as free slots and `own` allow, the least recently used first. Returns the
    /// copies that went.
    pub(super) fn evict_surplus(&self, own: &Slot) -> Result<Vec<PathBuf>> {
        let _pool = self.lock_pool()?;
        let slots = self.slots();
        let mut surplus = slots.len().saturating_sub(self.limits.copies);
        let mut gone = Vec::new();
        for slot in slots.iter().filter(|slot| *slot != own).chain([own]) {
            if surplus > 0 && (slot == own || lease_if_free(slot)?.is_some()) {
                gone.extend(self.evict(slot)?);
                surplus -= 1;
            }
        }
        Ok(gone)
    }

    /// Removes the free slots that were not used for `max_age`, and returns their copies.
    pub(crate) fn evict_old_copies(&self, max_age: Duration) -> Result<Vec<PathBuf>> {
        let _pool = self.lock_pool()?;
        let mut gone = Vec::new();
        for slot in self.slots() {
            let is_old = platform::time(slot.last_use()).elapsed().unwrap_or_default() >= max_age;
            if is_old && lease_if_free(&slot)?.is_some() {
                gone.extend(self.evict(&slot)?);
            }
        }
        Ok(gone)
    }

    fn evict(&self, slot: &Slot) -> Result<Vec<PathBuf>> {
        let copies = slot.copies();
        self.discard(&slot.0).map(|()| copies)
    }

    /// Slots are leased, made and removed only under this lock.
    fn lock_pool(&self) -> Result<FileLock> {
        disk::lock(&self.area(COPIES).with_extension("lock"), Access::Exclusive)
    }

    /// The least recently used comes first.
    fn slots(&self) -> Vec<Slot> {
        let mut slots: Vec<_> = disk::list(&self.area(COPIES)).into_iter().map(Slot).collect();
        slots.sort_by_cached_key(Slot::last_use);
        slots
    }
}

fn lease_if_free(slot: &Slot) -> Result<Option<FileLock>> {
    Ok(disk::try_lock(&slot.lease_file(), Access::Exclusive)?.filter(|_| !slot.is_reserved()))
}
