//! The files that git tracks in one folder.

use std::path::Path;

use super::repo::{Repo, run};
use crate::content::Id;
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;

#[derive(Debug)]
pub(crate) struct Index {
    /// Sorted by path. An id that is not SHA-1 is left at its default, and so matches no content.
    files: Vec<(RelPath, Id)>,
    listing: Id,
    stamp: Option<Stamp>,
    is_settled: bool,
}

impl Index {
    /// Lists `folder`, which the project calls `at`. When git cannot, nothing counts as tracked.
    pub fn read(repo: &Repo, folder: &Path, at: &RelPath) -> Self {
        let now = platform::now();
        let stamp = Stamp::at(&repo.git_dir.join("index")).ok();
        let listing = run(&repo.top, folder, &["ls-files", "--stage", "-z"]);
        let is_settled = listing.is_ok() && stamp.is_none_or(|stamp| stamp.is_settled(now));
        let listing = listing.unwrap_or_default();
        let parse = |line: &[u8]| {
            let tab = line.iter().position(|&byte| byte == b'\t')?;
            let id = line[..tab].split(|&byte| byte == b' ').nth(1).and_then(Id::parse);
            Some((at.join(&line[tab + 1..]), id.unwrap_or_default()))
        };
        let files = listing.split(|&byte| byte == 0).filter_map(parse).collect();
        Self { files, listing: Id::of(&listing), stamp, is_settled }
    }

    pub fn is_current(&self, repo: &Repo) -> bool {
        self.is_settled && self.stamp == Stamp::at(&repo.git_dir.join("index")).ok()
    }

    pub fn lists_the_same_as(&self, other: &Self) -> bool {
        self.listing == other.listing
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn id(&self, path: &RelPath) -> Option<Id> {
        self.files
            .binary_search_by(|(file, _)| file.cmp(path))
            .ok()
            .map(|found| self.files[found].1)
    }

    /// Whether `folder` is a submodule or has tracked files in it.
    pub fn tracks_folder(&self, folder: &RelPath) -> bool {
        let prefix = folder.join(b"");
        let next = self.files.partition_point(|(file, _)| *file < prefix);
        self.files.get(next).is_some_and(|(file, _)| file.is_within(folder))
            || self.id(folder).is_some()
    }
}
