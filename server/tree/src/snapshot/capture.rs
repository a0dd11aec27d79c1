//! Turns listings into hashes and kept content, reading only the files whose stamps prove nothing.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::walk::Listing;
use crate::content::{Objects, Version};
use crate::error::{Error, IoContext, Result, is_absent};
use crate::git::Index;
use crate::platform::Stamp;
use crate::rel_path::RelPath;
use crate::state::Limits;

/// A folder that did not change is shared between snapshots, so comparing it costs nothing.
pub(crate) type Folders = BTreeMap<RelPath, Arc<Folder>>;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Folder {
    pub mode: u32,
    /// Sorted by name.
    pub files: Vec<Entry>,
}

impl Folder {
    pub fn file(&self, name: &[u8]) -> Option<&Entry> {
        self.files
            .binary_search_by(|file| file.name[..].cmp(name))
            .ok()
            .map(|found| &self.files[found])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: Vec<u8>,
    pub version: Version,
    pub kept: Kept,
    stamp: Stamp,
    is_settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Kept {
    InObjects,
    InGit,
    Nowhere,
}

pub(super) struct Capture<'a> {
    pub root: &'a Path,
    pub previous: &'a Folders,
    pub objects: &'a Objects,
    /// Of the outermost repository only: a nested one can be deleted together with its files.
    pub index: Option<&'a Index>,
    /// Git may drop a blob that left its index, so `previous` must be checked against any other index.
    pub index_is_new: bool,
    pub limits: Limits,
    /// When the walk began.
    pub started: i64,
}

impl Capture<'_> {
    pub fn run(&self, listings: Vec<Listing>) -> Result<Folders> {
        let listings: Vec<_> =
            listings.into_par_iter().map(|listing| (self.unchanged(&listing), listing)).collect();
        let changed = listings.iter().filter(|(unchanged, _)| unchanged.is_none());
        if changed.map(|(_, listing)| self.bytes_to_copy(listing)).sum::<u64>()
            > self.limits.copied_bytes
        {
            return Err(Error::TooMuchContent {
                root: self.root.to_owned(),
                limit: self.limits.copied_bytes,
            });
        }
        listings
            .into_par_iter()
            .map(|(unchanged, listing)| {
                let folder = unchanged.map_or_else(|| self.folder(&listing), Ok)?;
                Ok((listing.path, folder))
            })
            .collect()
    }

    fn unchanged(&self, listing: &Listing) -> Option<Arc<Folder>> {
        let old = self.previous.get(&listing.path)?;
        let is_same = old.mode == listing.mode
            && old.files.len() == listing.files.len()
            && (old.files.iter().zip(&listing.files)).all(|(entry, (name, stamp))| {
                entry.name == *name && self.still_holds(&listing.path, entry, stamp)
            });
        is_same.then(|| old.clone())
    }

    fn still_holds(&self, folder: &RelPath, entry: &Entry, stamp: &Stamp) -> bool {
        let is_kept = match entry.kept {
            Kept::InGit => {
                !self.index_is_new || self.is_in_git(&folder.join(&entry.name), &entry.version)
            }
            Kept::InObjects | Kept::Nowhere => true,
        };
        entry.is_settled && entry.stamp == *stamp && is_kept
    }

    fn is_in_git(&self, path: &RelPath, version: &Version) -> bool {
        self.index.and_then(|index| index.id(path)) == Some(version.id)
    }

    fn known(&self, folder: &RelPath, name: &[u8], stamp: &Stamp) -> Option<&Entry> {
        self.previous.get(folder)?.file(name).filter(|entry| self.still_holds(folder, entry, stamp))
    }

    /// Leaves out tracked files, which git mostly holds already.
    fn bytes_to_copy(&self, listing: &Listing) -> u64 {
        (listing.files.iter())
            .filter(|(name, stamp)| {
                stamp.size <= self.limits.file_bytes
                    && self.known(&listing.path, name, stamp).is_none()
            })
            .filter(|(name, _)| {
                self.index.is_none_or(|index| index.id(&listing.path.join(name)).is_none())
            })
            .map(|(_, stamp)| stamp.size)
            .sum()
    }

    fn folder(&self, listing: &Listing) -> Result<Arc<Folder>> {
        let files = listing.files.par_iter().filter_map(|(name, stamp)| {
            match self.known(&listing.path, name, stamp) {
                Some(entry) => Some(Ok(entry.clone())),
                None => self.read(&listing.path.join(name), stamp).transpose(),
            }
        });
        Ok(Arc::new(Folder { mode: listing.mode, files: files.collect::<Result<_>>()? }))
    }

    /// Hashes even what git calls clean: line-ending rules and filters make its blob differ from the file.
    fn read(&self, path: &RelPath, stamp: &Stamp) -> Result<Option<Entry>> {
        let file = path.under(self.root);
        let (version, content) = match Version::read(&file, stamp, self.limits.file_bytes) {
            Err(error) if is_absent(&error) => return Ok(None),
            other => other.cannot("read", &file)?,
        };
        let kept = match content {
            None => Kept::Nowhere,
            Some(_) if self.is_in_git(path, &version) => Kept::InGit,
            Some(content) => self.objects.put(&version, &content).map(|()| Kept::InObjects)?,
        };
        let is_settled = stamp.is_settled(self.started);
        Ok(Some(Entry { name: path.name().to_vec(), version, kept, stamp: *stamp, is_settled }))
    }
}
