//! Makes a copy hold a given table of files, and writes only what differs.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::contents::Contents;
use super::turn::{may_name_its_tree, turn_link, turn_text};
use crate::content::{Version, is_forbidden, read_small};
use crate::disk::{clone_file, is_real_folder};
use crate::error::{Error, IoContext, Result, is_absent};
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;
use crate::scan::{Entry, Folder, Folders, Kept};
use crate::store::Store;

pub(super) struct Writer<'a> {
    pub store: &'a Store,
    pub top: &'a Path,
    pub contents: &'a Contents,
    /// A written file keeps the project's modification time, but gets none before this one. Any build cache that saw
    /// other content in this copy is older, and so cannot take the file for fresh. The project's ignored files are
    /// exempt: they may be such a cache, and would seem to be built from the newest sources.
    pub earliest: i64,
}

impl Writer<'_> {
    /// Turns the copy, which holds `have`, into `want`. Returns `want` with the copy's stamps.
    pub fn sync(&self, have: &Folders, want: &Folders) -> Result<Folders> {
        let is_current = |path: &RelPath, wanted: &Folder| {
            have.get(path).is_some_and(|had| {
                had.mode == wanted.mode | 0o700
                    && had.files.len() == wanted.files.len()
                    && had
                        .files
                        .iter()
                        .zip(&wanted.files)
                        .all(|(had, wanted)| is_up_to_date(had, wanted))
            })
        };
        let (current, outdated): (Vec<_>, Vec<_>) =
            want.par_iter().partition(|(path, it)| is_current(path, it));
        for path in
            have.keys().filter(|path| !want.contains_key(path) && want.contains_key(&path.parent()))
        {
            self.remove(path)?;
        }
        for (path, wanted) in &outdated {
            self.prepare(path, have.get(path), wanted)?;
        }
        let written =
            outdated.par_iter().map(|(path, wanted)| self.fill(path, have.get(path), wanted));
        let written = written.collect::<Result<Vec<_>>>()?;

        // Nobody else writes in the copy before this returns, so that is when a stamp must have settled.
        let now = platform::now();
        let mut table: Folders =
            current.into_iter().map(|(path, _)| (path.clone(), have[path].clone())).collect();
        for ((path, wanted), files) in outdated.into_iter().zip(written) {
            let settle = |(entry, is_new): (Entry, bool)| Entry {
                // A link cannot be written to, and the hash of a turned one would not match.
                is_settled: if is_new {
                    entry.version.is_link() || entry.stamp.is_settled(now)
                } else {
                    entry.is_settled
                },
                ..entry
            };
            let folder = Folder {
                mode: wanted.mode | 0o700,
                files: files.into_iter().map(settle).collect(),
            };
            table.insert(path.clone(), Arc::new(folder));
        }
        Ok(table)
    }

    fn require_folder(&self, path: &RelPath) -> Result<()> {
        if is_real_folder(self.top, path) {
            return Ok(());
        }
        Err(io::Error::from(io::ErrorKind::NotADirectory)).cannot("write in", &path.under(self.top))
    }

    pub fn remove(&self, path: &RelPath) -> Result<()> {
        if is_real_folder(self.top, &path.parent()) {
            self.store.discard(&path.under(self.top))
        } else {
            Ok(())
        }
    }

    /// Makes the folder exist with its mode, and without the files that must go.
    fn prepare(&self, path: &RelPath, had: Option<&Arc<Folder>>, wanted: &Folder) -> Result<()> {
        let folder = path.under(self.top);
        match had {
            Some(_) => self.require_folder(path)?,
            None if path.is_root() => fs::create_dir_all(&folder).cannot("create", &folder)?,
            None => self.create(&folder, || fs::create_dir(&folder).cannot("create", &folder))?,
        }
        platform::set_mode(&folder, wanted.mode | 0o700).cannot("write in", &folder)?;
        let mut surplus =
            had.iter().flat_map(|had| &had.files).filter(|file| wanted.file(&file.name).is_none());
        surplus.try_for_each(|file| self.store.discard(&path.join(&file.name).under(self.top)))
    }

    /// Creates the folders up to `path` that are missing, in place of whatever is there.
    pub fn make_folders(&self, path: &RelPath) -> Result<()> {
        self.require_folder(&RelPath::default())?;
        for folder in path.folders().chain([path.clone()]).map(|folder| folder.under(self.top)) {
            if !Stamp::at(&folder).is_ok_and(|stamp| stamp.is_folder()) {
                self.create(&folder, || fs::create_dir(&folder).cannot("create", &folder))?;
            }
        }
        Ok(())
    }

    /// Runs `create`, which must fail if anything is at `path`, and again after removing that.
    fn create<T>(&self, path: &Path, create: impl Fn() -> Result<T>) -> Result<T> {
        match create() {
            Err(Error::Io { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists => {
                self.store.discard(path)?;
                create()
            }
            other => other,
        }
    }

    /// The folder's entries, each with whether it was written.
    fn fill(
        &self,
        path: &RelPath,
        had: Option<&Arc<Folder>>,
        wanted: &Folder,
    ) -> Result<Vec<(Entry, bool)>> {
        let is_cloned = self.contents.cloned.contains_key(path);
        let mut files = Vec::with_capacity(wanted.files.len());
        for entry in &wanted.files {
            match had.and_then(|had| had.file(&entry.name)).filter(|had| is_up_to_date(had, entry))
            {
                Some(had) => files.push((had.clone(), false)),
                None => {
                    let stamp = match self.write(&path.join(&entry.name), entry, is_cloned) {
                        // A package's file that the user cannot read is of no use to a command either.
                        Err(Error::Io { source, .. }) if is_cloned && is_forbidden(&source) => None,
                        other => other?,
                    };
                    files.extend(stamp.map(|stamp| (Entry { stamp, ..entry.clone() }, true)));
                }
            }
        }
        // Cargo's `rerun-if-changed` looks at the times of folders too.
        if self.earliest == 0
            && let Ok(original) = Stamp::at(&path.under(self.project()))
        {
            let _ =
                platform::set_modified(&path.under(self.top), platform::time(original.modified));
        }
        Ok(files)
    }

    fn project(&self) -> &Path {
        self.contents.snapshot.project.top()
    }

    /// Writes one file or link into a folder that is known to be real. `entry` has the project's stamp, if any. With
    /// `is_installed`, a package's mentions of the project are turned to the copy. `None` if an unkept file has gone.
    pub fn write(
        &self,
        path: &RelPath,
        entry: &Entry,
        is_installed: bool,
    ) -> Result<Option<Stamp>> {
        let file = path.under(self.top);
        let is_written = self.create(&file, || {
            if self.copy_from_project(path, entry, &file)? {
                return Ok(true);
            }
            if entry.kept == Kept::Nowhere {
                return Ok(false);
            }
            let snapshot = &self.contents.snapshot;
            snapshot.fetch(&[(path, entry.version)])?;
            if !snapshot.objects.has(&entry.version) {
                return Err(Error::ContentNotKept { files: vec![snapshot.project.show(path)] });
            }
            snapshot.objects.write_out(&entry.version, &file).map(|()| true)
        })?;
        let finish = || {
            self.turn(path, &entry.version, is_installed)?;
            platform::set_modified(&file, platform::time(self.time_for(path, entry)))?;
            Stamp::at(&file)
        };
        is_written.then(finish).transpose().cannot("write", &file)
    }

    fn time_for(&self, path: &RelPath, entry: &Entry) -> i64 {
        let Contents { cloned, snapshot, .. } = self.contents;
        let is_exempt = || {
            entry.stamp != Stamp::default()
                && (cloned.contains_key(&path.parent()) || snapshot.layout.ignores_file(path))
        };
        let own = entry.stamp.modified;
        if own >= self.earliest || is_exempt() { own } else { self.earliest }
    }

    /// Copies the project's file if its stamp shows that it is still the wanted version. That saves hashing the copy.
    fn copy_from_project(&self, path: &RelPath, entry: &Entry, file: &Path) -> Result<bool> {
        if !entry.is_proved_by(&entry.stamp) {
            return Ok(false);
        }
        let original = path.under(self.project());
        let copy = || {
            if entry.version.is_link() {
                platform::symlink(&platform::link_target(&original)?, file)?;
            } else {
                clone_file(&mut platform::open_plain(&original)?, file)?;
                platform::set_mode(file, entry.version.mode)?;
            }
            // Of a file that was not kept there is no other version to be had.
            Ok::<_, io::Error>(entry.kept == Kept::Nowhere || Stamp::at(&original)? == entry.stamp)
        };
        match copy() {
            Ok(true) => Ok(true),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Err(error).cannot("write", file)
            }
            Err(error)
                if !is_absent(&error)
                    && Stamp::at(&original).is_ok_and(|now| now == entry.stamp) =>
            {
                Err(error).cannot("copy", &original)
            }
            _ => self.store.discard(file).map(|()| false),
        }
    }

    fn turn(&self, path: &RelPath, version: &Version, is_installed: bool) -> io::Result<()> {
        let file = path.under(self.top);
        if version.is_link() {
            if let Some(target) = turn_link(&platform::link_target(&file)?, path, self.project()) {
                platform::remove_any(&file)?;
                platform::symlink(&target, &file)?;
            }
        } else if is_installed
            && may_name_its_tree(path)
            && let Some(text) = read_small(&file, &Stamp::at(&file)?)?
            && let Some(turned) = turn_text(&text, self.project(), self.top)
        {
            fs::remove_file(&file)?;
            fs::File::create_new(&file)?.write_all(&turned)?;
            platform::set_mode(&file, version.mode)?;
        }
        Ok(())
    }
}

/// A file that is older than the project's could look fresh to the project's build cache, which saw other content.
fn is_up_to_date(had: &Entry, wanted: &Entry) -> bool {
    const SECOND: i64 = 1_000_000_000;
    let has_whole_seconds = had.stamp.modified % SECOND == 0;
    let slack = if has_whole_seconds { SECOND - 1 } else { 0 };
    had.name == wanted.name
        && had.version == wanted.version
        && had.stamp.modified.saturating_add(slack) >= wanted.stamp.modified
}
