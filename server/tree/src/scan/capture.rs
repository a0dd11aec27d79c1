//! Turns listings into hashes and kept content, reading only the files whose stamps prove nothing.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::table::{Entry, Folder, Folders, Kept, find};
use super::walk::Listing;
use crate::content::{Version, is_forbidden, read_small};
use crate::error::{Error, IoContext, Result, is_absent};
use crate::git::Index;
use crate::limits::Limits;
use crate::objects::Objects;
use crate::platform::Stamp;
use crate::rel_path::RelPath;

#[derive(Clone, Copy)]
pub(crate) enum Look<'a> {
    /// Before a task. What git holds, and what is too large, is not copied.
    Before {
        /// Of the outermost repository only: a nested one can be deleted together with its files.
        index: Option<&'a Index>,
        /// Git may drop a blob that left its index, so the previous table must be checked against any other index.
        index_is_new: bool,
    },
    /// After a task in the project. Keeps what changed, unless its earlier content is lost anyway.
    After,
    /// At a copy. Keeps all that changed, since the earlier content is still in the project.
    AtCopy,
}

pub(crate) struct Capture<'a> {
    pub root: &'a Path,
    pub previous: &'a Folders,
    pub objects: &'a Objects,
    pub look: Look<'a>,
    pub limits: Limits,
    /// When the walk began.
    pub started: i64,
}

impl Capture<'_> {
    pub fn run(&self, listings: Vec<Listing>) -> Result<Folders> {
        let listings: Vec<_> =
            listings.into_par_iter().map(|listing| (self.unchanged(&listing), listing)).collect();
        let changed = listings.iter().filter(|(unchanged, _)| unchanged.is_none());
        let limit = self.limits.copied_bytes;
        if changed.map(|(_, listing)| self.bytes_to_copy(listing)).sum::<u64>() > limit {
            return Err(Error::TooMuchContent { root: self.root.to_owned(), limit });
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
                entry.name == *name
                    && entry.is_proved_by(stamp)
                    && self.is_still_kept(&listing.path, entry)
            });
        is_same.then(|| old.clone())
    }

    fn is_still_kept(&self, folder: &RelPath, entry: &Entry) -> bool {
        entry.kept != Kept::InGit
            || !matches!(self.look, Look::Before { index_is_new: true, .. })
            || self.is_in_git(&folder.join(&entry.name), &entry.version)
    }

    fn is_in_git(&self, path: &RelPath, version: &Version) -> bool {
        matches!(self.look, Look::Before { index: Some(index), .. } if index.id(path) == Some(version.id))
    }

    fn known(&self, folder: &RelPath, name: &[u8], stamp: &Stamp) -> Option<&Entry> {
        let entry = self.previous.get(folder)?.file(name)?;
        (entry.is_proved_by(stamp) && self.is_still_kept(folder, entry)).then_some(entry)
    }

    /// Leaves out tracked files, which git mostly holds already. A task's own work is kept whatever its size.
    fn bytes_to_copy(&self, listing: &Listing) -> u64 {
        let Look::Before { index, .. } = self.look else { return 0 };
        (listing.files.iter())
            .filter(|(name, stamp)| {
                stamp.size <= self.limits.file_bytes
                    && self.known(&listing.path, name, stamp).is_none()
                    && index.is_none_or(|index| index.id(&listing.path.join(name)).is_none())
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

    /// `None` when the file has gone meanwhile.
    pub fn read(&self, path: &RelPath, stamp: &Stamp) -> Result<Option<Entry>> {
        let previous = find(self.previous, path);
        let keeps_large = match self.look {
            Look::Before { .. } => false,
            Look::AtCopy => true,
            Look::After => previous.is_none_or(|entry| entry.kept != Kept::Nowhere),
        };
        let unread = || (Version::unread(stamp), Kept::Nowhere);
        let is_kept = keeps_large || stamp.size <= self.limits.file_bytes;
        let (version, kept) = match is_kept.then(|| self.keep(path, stamp, previous)) {
            Some(Err(Error::Io { action: "read", source, .. })) if is_absent(&source) => {
                return Ok(None);
            }
            Some(Err(Error::Io { action: "read", source, .. })) if is_forbidden(&source) => {
                unread()
            }
            Some(other) => other?,
            None => unread(),
        };
        let is_settled = stamp.is_settled(self.started);
        Ok(Some(Entry { name: path.name().to_vec(), version, kept, stamp: *stamp, is_settled }))
    }

    /// Hashes even what git calls clean: line-ending rules and filters make its blob differ from the file.
    fn keep(
        &self,
        path: &RelPath,
        stamp: &Stamp,
        previous: Option<&Entry>,
    ) -> Result<(Version, Kept)> {
        let file = path.under(self.root);
        let content = read_small(&file, stamp).cannot("read", &file)?;
        let version = match &content {
            Some(content) => Version::of(content, stamp.mode),
            None => Version::of_file(&file, stamp.mode).cannot("read", &file)?,
        };
        let was_in_git = previous.is_some_and(|old| {
            old.version == version
                && old.kept == Kept::InGit
                && self.is_still_kept(&path.parent(), old)
        });
        if was_in_git || self.is_in_git(path, &version) {
            return Ok((version, Kept::InGit));
        }
        let version = match content {
            Some(content) => self.objects.put(&version, &content).map(|()| version)?,
            None if self.objects.has(&version) => version,
            None => self.objects.put_file(&file, stamp.mode)?,
        };
        Ok((version, Kept::InObjects))
    }
}
