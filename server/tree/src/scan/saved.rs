//! Tables on disk. Writing a whole one is slow, so a later table is stored as its difference from an earlier one.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::table::Folders;
use crate::error::Result;
use crate::format::{self, Checksum, Format};
use crate::rel_path::RelPath;

const FORMAT: Format = Format { kind: "ocmcp-stat-cache", version: 1 };
/// A table is written anew once more than one of this many files lies in a folder that differs.
const DRIFT: usize = 16;

/// A table, and the file that it was written to or read from.
#[derive(Clone)]
pub(crate) struct Saved {
    file: PathBuf,
    checksum: Checksum,
    pub folders: Arc<Folders>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Difference {
    from: Checksum,
    changed: Folders,
    removed: Vec<RelPath>,
}

impl Saved {
    pub fn load(file: &Path) -> Result<Option<Self>> {
        Ok(FORMAT.load(file)?.map(|(folders, checksum)| Self {
            file: file.into(),
            checksum,
            folders,
        }))
    }

    /// Keeps `old` if `file` still holds it and it is close to `folders`. Otherwise writes `folders` there.
    pub fn refresh(old: Option<Self>, file: &Path, folders: &Arc<Folders>) -> Result<Self> {
        let count =
            |folders: &Folders| folders.values().map(|it| it.files.len() + 1).sum::<usize>();
        let is_close = |old: &Self| {
            let Difference { changed, removed, .. } = old.difference(folders);
            (count(&changed) + removed.len()) * DRIFT <= count(folders)
        };
        match old.filter(|old| old.is_current() && is_close(old)) {
            Some(old) => Ok(old),
            None => Ok(Self {
                file: file.into(),
                checksum: FORMAT.save(file, folders)?,
                folders: folders.clone(),
            }),
        }
    }

    pub fn is_current(&self) -> bool {
        format::checksum(&self.file) == Some(self.checksum)
    }

    /// Gives the file a second name, unless another process has replaced it. Tables are never changed in place.
    pub fn link(&self, file: &Path) -> Option<Self> {
        fs::hard_link(&self.file, file).ok()?;
        Some(Self { file: file.into(), ..self.clone() }).filter(Self::is_current)
    }

    pub fn difference(&self, later: &Folders) -> Difference {
        let changed = later
            .iter()
            .filter(|(path, new)| !self.folders.get(path).is_some_and(|old| Arc::ptr_eq(old, new)));
        Difference {
            from: self.checksum,
            changed: changed.map(|(path, folder)| (path.clone(), folder.clone())).collect(),
            removed: self
                .folders
                .keys()
                .filter(|path| !later.contains_key(path))
                .cloned()
                .collect(),
        }
    }

    /// The later table, or `None` if `difference` belongs to another file.
    pub fn with(&self, difference: Difference) -> Option<Folders> {
        (difference.from == self.checksum).then(|| {
            let mut folders = Folders::clone(&self.folders);
            difference.removed.iter().for_each(|path| _ = folders.remove(path));
            folders.extend(difference.changed);
            folders
        })
    }
}
