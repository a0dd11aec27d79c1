//! A place for one copy in the state folder, and what is stored about the copy.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ocmcp_base::lock::FileLock;
use serde::{Deserialize, Serialize};

use super::git_folders::GitFolders;
use crate::disk::{self, LEASE, write_atomically};
use crate::error::Result;
use crate::format::Format;
use crate::platform::{Stamp, os_name};
use crate::scan::{Difference, Folders, Saved};
use crate::store::Store;

const FORMAT: Format = Format { kind: "ocmcp-copy", version: 1 };
const STATE: &str = "state";
const TABLE: &str = "table";
/// Exists while the copy is known to hold what its table says and nothing else.
const CLEAN: &str = "clean";
/// Holds the path of a baseline. While that exists, the copy has work that someone will come for.
const RESERVED: &str = "reserved";
/// Locked while the copy is being cleaned, which is sooner over than making another.
const CLEANING: &str = "cleaning";

#[derive(Serialize, Deserialize)]
struct State {
    difference: Difference,
    git: GitFolders,
}

#[derive(Clone, PartialEq, Eq)]
pub(super) struct Slot(pub PathBuf);

impl Slot {
    /// Holds the copy, under the name of the project's top. Some tools name a package after its folder.
    pub fn tree(&self) -> PathBuf {
        self.0.join("tree")
    }

    pub fn copy_of(&self, top: &Path) -> PathBuf {
        self.tree().join(top.file_name().unwrap_or("project".as_ref()))
    }

    pub fn copies(&self) -> Vec<PathBuf> {
        disk::list(&self.tree())
    }

    pub fn lease_file(&self) -> PathBuf {
        self.0.join(LEASE)
    }

    pub fn cleaning_file(&self) -> PathBuf {
        self.0.join(CLEANING)
    }

    pub fn is_being_cleaned(&self) -> bool {
        FileLock::is_held(&self.cleaning_file())
    }

    pub fn last_use(&self) -> i64 {
        Stamp::at(&self.lease_file()).map_or(0, |stamp| stamp.modified)
    }

    pub fn mark_clean(&self) -> Result<()> {
        write_atomically(&self.0.join(CLEAN), io::empty())
    }

    /// Returns whether the copy was clean.
    pub fn mark_dirty(&self) -> bool {
        let _ = std::fs::remove_file(self.0.join(RESERVED));
        std::fs::remove_file(self.0.join(CLEAN)).is_ok()
    }

    pub fn reserve(&self, baseline: &Path) -> Result<()> {
        write_atomically(&self.0.join(RESERVED), baseline.as_os_str().as_encoded_bytes())
    }

    pub fn is_reserved(&self) -> bool {
        std::fs::read(self.0.join(RESERVED))
            .is_ok_and(|baseline| Path::new(&os_name(&baseline)).exists())
    }

    /// The copy's table and git folders as they were last saved; `None` if that cannot be used.
    pub fn load(&self, store: &Store) -> Option<(Folders, GitFolders)> {
        let (State { difference, git }, _) = FORMAT.load(&self.0.join(STATE)).ok()??;
        let remembered = store.copies.get(&self.0).filter(Saved::is_current);
        let saved = remembered.or_else(|| Saved::load(&self.0.join(TABLE)).ok()?)?;
        store.copies.put(&self.0, saved.clone());
        Some((saved.with(difference)?, git))
    }

    pub fn save(&self, store: &Store, table: &Folders, git: &GitFolders) -> Result<()> {
        let saved = Saved::refresh(
            store.copies.get(&self.0),
            &self.0.join(TABLE),
            &Arc::new(table.clone()),
        )?;
        FORMAT.save(
            &self.0.join(STATE),
            &State { difference: saved.difference(table), git: git.clone() },
        )?;
        store.copies.put(&self.0, saved);
        Ok(())
    }
}
