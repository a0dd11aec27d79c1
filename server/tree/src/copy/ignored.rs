//! The parts of a leased copy that are not watched: ignored folders, and files that it lacks.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::lease::Lease;
use super::options::IgnoredFolders;
use super::packages::{is_in_small_cache, is_small_cache};
use super::read::Reader;
use crate::changes::Changes;
use crate::disk::{self, is_real_folder, stamp_in};
use crate::error::{IoContext, Result};
use crate::platform;
use crate::rel_path::RelPath;
use crate::scan::{Entry, Folders, Layout, Rules, walk, walk_all};

impl Lease {
    /// The ignored folders and large ignored files that a sandbox should show, relative to the top.
    pub fn layered(&self) -> Vec<PathBuf> {
        self.contents.layered.iter().map(RelPath::to_path).collect()
    }

    /// The files that were kept from the copy, relative to the top.
    pub fn withheld(&self) -> Vec<PathBuf> {
        self.contents.withheld.iter().map(|(path, _)| path.to_path()).collect()
    }

    /// What is ignored or unreadable in the project, and neither cloned nor layered.
    pub fn left_out(&self) -> Vec<String> {
        self.snapshot().project.show_all(&self.contents.left_out)
    }

    /// Puts the withheld files in the copy, for a check that needs them.
    pub fn lend_withheld(&mut self) -> Result<()> {
        self.has_lent = true;
        let writer = self.writer(0);
        let mut files = self
            .contents
            .withheld
            .iter()
            .filter(|(path, _)| is_real_folder(&self.top, &path.parent()));
        files.try_for_each(|(path, entry)| writer.write(path, entry, false).map(drop))
    }

    pub fn take_back_withheld(&mut self) -> Result<()> {
        self.contents.withheld.iter().try_for_each(|(path, _)| self.writer(0).remove(path))?;
        self.has_lent = false;
        Ok(())
    }

    /// Makes the ignored folders and git's as they were at the start, except that they hold the packages of `keep`.
    pub fn reset_layers(&mut self, keep: Option<&Changes>) -> Result<()> {
        // The user may have built since the worker wrote, and that build would pass for one of the work.
        keep.into_iter().for_each(|work| work.mark_as_new(&self.top));
        self.git.forget_changed(&self.top);
        self.look()?;
        self.scrub()?;
        let watched = self.contents.part_of(&self.table, true);
        self.bring_to(watched, platform::now())?;
        self.restore_extras(keep)
    }

    /// Writes what no table lists, and a scrub has therefore removed.
    pub(super) fn restore_extras(&mut self, work: Option<&Changes>) -> Result<()> {
        work.into_iter().try_for_each(|work| self.add_missing_packages(work))?;
        if self.has_lent { self.lend_withheld() } else { Ok(()) }
    }

    pub(super) fn add_missing_packages(&self, work: &Changes) -> Result<()> {
        let writer = self.writer(platform::now());
        let is_cloned = self.options.ignored == IgnoredFolders::Cloned;
        for package in
            work.packages.iter().filter(|package| stamp_in(&self.top, &package.path).is_none())
        {
            writer.make_folders(&package.path.parent())?;
            for (folder, mode) in &package.delta.created_folders {
                let path = folder.under(&self.top);
                std::fs::create_dir(&path)
                    .and_then(|()| platform::set_mode(&path, mode | 0o700))
                    .cannot("create", &path)?;
            }
            for (path, version) in
                package.delta.edits.iter().filter_map(|edit| Some((&edit.path, edit.after?)))
            {
                self.snapshot().objects.adopt(&work.objects, &version)?;
                writer.write(path, &Entry::in_objects(path, version), is_cloned)?;
            }
        }
        Ok(())
    }

    /// The ignored folders, and the files that the copy lacks, that are not as at the start. Nothing there lands but added
    /// packages, so a check may pass only because of them. Small caches are not named.
    pub fn written_ignored(&self) -> Result<Vec<String>> {
        let contents = &self.contents;
        let rules = Rules::Frozen(&contents.snapshot.layout, &contents.base);
        let (_, layout) = walk(&self.top, rules, self.store.limits.files)?;
        let is_lent = |path: &RelPath| {
            self.has_lent && contents.withheld.iter().any(|(lent, _)| lent == path)
        };
        let places =
            layout.ignored.iter().chain(&contents.snapshot.layout.ignored).chain(&contents.absent);
        let mut written = BTreeSet::new();
        for path in
            places.filter(|path| !is_small_cache(path) && !is_lent(path)).collect::<BTreeSet<_>>()
        {
            let is_written = match stamp_in(&self.top, path) {
                _ if contents.cloned.contains_key(path) => {
                    self.differs_from_clone(path, is_lent)?
                }
                Some(stamp) => !stamp.is_folder() || !disk::list(&path.under(&self.top)).is_empty(),
                None => false,
            };
            written.extend(is_written.then_some(path));
        }
        Ok(contents.snapshot.project.show_all(written))
    }

    fn differs_from_clone(
        &self,
        folder: &RelPath,
        is_lent: impl Fn(&RelPath) -> bool,
    ) -> Result<bool> {
        let listings = walk_all(&self.top, folder, self.store.limits.files)?;
        let found = listings
            .iter()
            .flat_map(|it| it.files.iter().map(|(name, stamp)| (it.path.join(name), *stamp)));
        let known = self.table.iter().filter(|(path, _)| path.is_within(folder));
        let known = known
            .flat_map(|(path, it)| it.files.iter().map(|file| (path.join(&file.name), file.stamp)));
        let counts = |(path, _): &(RelPath, _)| !is_in_small_cache(path) && !is_lent(path);
        let found: std::collections::BTreeMap<_, _> = found.filter(counts).collect();
        Ok(found != known.filter(counts).collect())
    }

    pub(super) fn reader(&self) -> Reader<'_> {
        let contents = &self.contents;
        let (base, absent, cloned) = (&contents.base, &contents.absent, &contents.cloned);
        Reader { top: &self.top, snapshot: &contents.snapshot, base, absent, cloned }
    }

    /// Brings the table's watched part up to date, and returns that part and what else is in the copy.
    pub(super) fn look(&mut self) -> Result<(Folders, Layout)> {
        let (watched, layout) = self.reader().look(&self.table)?;
        self.table = self.contents.part_of(&self.table, false);
        self.table.extend(watched.clone());
        Ok((watched, layout))
    }
}
