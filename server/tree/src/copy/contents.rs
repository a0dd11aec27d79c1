//! Decides what a copy gets of a project.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::cloned::{Included, choose_clones, holds_packages};
use super::options::{CopyOptions, IgnoredFolders};
use super::packages::is_small_cache;
use crate::error::{Error, Result};
use crate::rel_path::RelPath;
use crate::scan::{Entry, Folders, Kept, remove};
use crate::snapshot::Snapshot;

pub(super) struct Contents {
    pub snapshot: Snapshot,
    /// The watched files that the copy gets. Work is the difference from these.
    pub base: Folders,
    /// Files of the snapshot that the copy lacks. Whatever happens at their paths is no change.
    pub absent: BTreeSet<RelPath>,
    /// What the copy gets of the ignored folders. These files are known by their stamps alone.
    pub cloned: Folders,
    pub withheld: Vec<(RelPath, Entry)>,
    pub layered: BTreeSet<RelPath>,
    pub left_out: BTreeSet<RelPath>,
}

impl Contents {
    pub fn choose(snapshot: Snapshot, options: &CopyOptions) -> Result<Self> {
        let Snapshot { project, layout, limits, .. } = &snapshot;
        let mut base = Folders::clone(&snapshot.folders);
        let mut withheld = take_out(&mut base, |path, _| (options.withhold)(&path.to_path()));
        let is_layered = options.ignored == IgnoredFolders::Layered;
        let included = if is_layered { Included::default() } else { Included::read(project) };
        let is_large = |entry: &Entry| entry.version.size > limits.file_bytes;
        let lacking = take_out(&mut base, |path, entry| {
            entry.kept == Kept::Nowhere
                && (!is_large(entry) || (layout.ignores_file(path) && !included.names(path, false)))
        });
        let absent = withheld.iter().chain(&lacking).map(|(path, _)| path.clone()).collect();

        let bytes: u64 =
            base.values().flat_map(|folder| &folder.files).map(|file| file.version.size).sum();
        if bytes > limits.copied_bytes {
            let reason = format!("it has more than {} MiB", limits.copied_bytes >> 20);
            return Err(Error::TooLargeToCopy { root: project.top().to_owned(), reason });
        }

        let (large, unreadable): (Vec<_>, Vec<_>) =
            lacking.into_iter().partition(|(_, entry)| is_large(entry));
        let folders = layout.ignored.iter().filter(|folder| !is_small_cache(folder));
        let mut cloned =
            if is_layered { Folders::new() } else { choose_clones(&snapshot, &included)? };
        // A package's own files are public, however they are named. Python, for one, needs its `cacert.pem`.
        withheld.extend(take_out(&mut cloned, |path, _| {
            (options.withhold)(&path.to_path())
                && !path.folders().any(|it| holds_packages(project.top(), &it))
        }));
        let rest = folders.filter(|folder| !cloned.contains_key(folder)).cloned();
        let rest: BTreeSet<_> = rest.chain(large.into_iter().map(|(path, _)| path)).collect();
        let (layered, mut left_out) =
            if is_layered { (rest, BTreeSet::new()) } else { (BTreeSet::new(), rest) };
        left_out.extend(
            unreadable.into_iter().map(|(path, _)| path).chain(layout.unreadable.iter().cloned()),
        );
        Ok(Self { snapshot, base, absent, cloned, withheld, layered, left_out })
    }

    /// The folders of `table` that are watched, or with `watched` false those that were cloned.
    pub fn part_of(&self, table: &Folders, watched: bool) -> Folders {
        let part = table.iter().filter(|(path, _)| self.cloned.contains_key(path) != watched);
        part.map(|(path, folder)| (path.clone(), Arc::clone(folder))).collect()
    }

    /// Adds to `watched` the cloned folders that still have a place in it.
    pub fn with_clones(&self, mut watched: Folders) -> Folders {
        for (path, folder) in &self.cloned {
            if watched.get(&path.parent()).is_some_and(|parent| parent.file(path.name()).is_none())
            {
                watched.insert(path.clone(), folder.clone());
            }
        }
        watched
    }
}

fn take_out(
    folders: &mut Folders,
    unwanted: impl Fn(&RelPath, &Entry) -> bool + Sync,
) -> Vec<(RelPath, Entry)> {
    let taken: Vec<_> = (folders.par_iter())
        .flat_map_iter(|(path, folder)| {
            folder.files.iter().map(|entry| (path.join(&entry.name), entry))
        })
        .filter(|(path, entry)| unwanted(path, entry))
        .map(|(path, entry)| (path, entry.clone()))
        .collect();
    taken.iter().for_each(|(path, _)| remove(folders, path));
    taken
}
