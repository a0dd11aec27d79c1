//! Reads the work out of a copy.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::packages::{Search, is_in_small_cache, is_small_cache};
use super::slot::Slot;
use super::turn::{may_name_its_tree, turn_text};
use crate::changes::Changes;
use crate::content::Version;
use crate::delta::{Delta, Edit, Package};
use crate::disk::stamp_in;
use crate::error::{Error, Result};
use crate::platform;
use crate::rel_path::RelPath;
use crate::scan::{
    Capture, Folders, Kept, Layout, Look, Rules, compare, find, remove, walk, walk_all,
};
use crate::snapshot::Snapshot;
use crate::store::Store;

pub(super) struct Reader<'a> {
    pub top: &'a Path,
    pub snapshot: &'a Snapshot,
    pub base: &'a Folders,
    pub absent: &'a BTreeSet<RelPath>,
    pub cloned: &'a Folders,
}

impl Reader<'_> {
    fn capture<'a>(&'a self, previous: &'a Folders) -> Capture<'a> {
        let Snapshot { objects, limits, .. } = self.snapshot;
        Capture {
            root: self.top,
            previous,
            objects,
            look: Look::AtCopy,
            limits: *limits,
            started: platform::now(),
        }
    }

    /// The watched files of the copy, and what else is in it. Only files that differ from `table` are read.
    pub fn look(&self, table: &Folders) -> Result<(Folders, Layout)> {
        let capture = self.capture(table);
        let rules = Rules::Frozen(&self.snapshot.layout, self.base);
        let (mut listings, layout) = walk(self.top, rules, self.snapshot.limits.files)?;
        if listings.is_empty() {
            return Err(Error::NotAFolder { path: self.top.to_owned() });
        }
        let with_absent: BTreeSet<_> = self.absent.iter().map(RelPath::parent).collect();
        for listing in listings.iter_mut().filter(|listing| with_absent.contains(&listing.path)) {
            listing.files.retain(|(name, _)| !self.absent.contains(&listing.path.join(name)));
        }
        Ok((capture.run(listings)?, layout))
    }

    /// The work that a look found. `packages_seen` is a stat cache, and is renewed.
    pub fn changes(
        &self,
        watched: &Folders,
        layout: &Layout,
        packages_seen: &mut Folders,
    ) -> Result<Changes> {
        let Snapshot { project, layout: before, .. } = self.snapshot;
        let mut delta = compare(self.base, watched, &layout.unreadable);
        self.complete(&mut delta.edits)?;
        let mut changes = self.snapshot.describe(delta)?;

        let search = Search { project: project.top(), copy: self.top, cloned: self.cloned };
        let earlier = std::mem::take(packages_seen);
        let mut packages = Vec::new();
        for folder in layout.ignored.iter().filter(|folder| !is_small_cache(folder)) {
            for path in search.added_in(folder, !before.ignored.contains(folder))? {
                packages.extend(self.package(path, &earlier, packages_seen)?);
            }
        }
        let repos: Vec<_> = layout
            .with_git
            .difference(&before.with_git)
            .filter(|it| !it.is_root())
            .map(|it| it.join(b".git"))
            .collect();
        let created = layout
            .ignored
            .difference(&before.ignored)
            .filter(|it| !packages.iter().any(|package| package.path == **it));
        changes.ignored_folders_created = project.show_all(created.chain(&repos));
        changes.unreadable = project.show_all(&layout.unreadable);
        changes.packages = Arc::new(packages);
        Ok(changes)
    }

    /// The edit that the copy holds at `path` now, which may change nothing.
    pub fn edit_at(&self, path: RelPath, table: &Folders) -> Result<Edit> {
        let stamp = stamp_in(self.top, &path)
            .filter(|stamp| stamp.is_file() || stamp.mode == platform::LINK_MODE);
        let after = match (stamp, find(table, &path)) {
            (Some(stamp), Some(known)) if known.is_proved_by(&stamp) => Some(known.version),
            (Some(stamp), _) => self.capture(table).read(&path, &stamp)?.map(|entry| entry.version),
            (None, _) => None,
        };
        Ok(Edit { before: find(self.base, &path).map(|entry| entry.version), after, path })
    }

    /// Makes edits fit for the project, gets hold of their earlier content, and drops those that change nothing.
    pub fn complete(&self, edits: &mut Vec<Edit>) -> Result<()> {
        let (project, objects) = (self.snapshot.project.top(), &self.snapshot.objects);
        edits.retain(|edit| edit.before != edit.after);
        for edit in edits.iter_mut() {
            // A file that was too large to keep is still in the project, and is kept now that it matters.
            if let Some(entry) =
                find(self.base, &edit.path).filter(|entry| entry.kept == Kept::Nowhere)
                && stamp_in(project, &edit.path) == Some(entry.stamp)
            {
                edit.before = Some(objects.put_file(&edit.path.under(project), entry.stamp.mode)?);
            }
            self.fit_for_project(edit, false)?;
        }
        edits.retain(|edit| edit.before != edit.after);
        self.snapshot.fetch(&Vec::from_iter(
            edits.iter().filter_map(|edit| Some((&edit.path, edit.before?))),
        ))
    }

    /// Turns mentions of the copy back to the project, and takes away a new right to run as the file's owner.
    fn fit_for_project(&self, edit: &mut Edit, is_installed: bool) -> Result<()> {
        let Some(after) = &mut edit.after else { return Ok(()) };
        let objects = &self.snapshot.objects;
        after.mode &= !0o6000 | edit.before.map_or(0, |before| before.mode);
        if (after.is_link() || (is_installed && may_name_its_tree(&edit.path)))
            && let Some(text) = objects.get(after)?
            && let Some(turned) = turn_text(&text, self.top, self.snapshot.project.top())
        {
            *after = Version::of(&turned, after.mode);
            objects.put(after, &turned)?;
        }
        Ok(())
    }

    /// `None` when `path` is no file, link or folder, as when an overlay has marked it as deleted.
    fn package(
        &self,
        path: RelPath,
        earlier: &Folders,
        seen: &mut Folders,
    ) -> Result<Option<Package>> {
        let mut listings = walk_all(self.top, &path, self.snapshot.limits.files)?;
        listings.retain(|listing| !is_in_small_cache(&listing.path));
        let folders = self.capture(earlier).run(listings)?;
        let mut delta = compare(&Folders::new(), &folders, &BTreeSet::new());
        if folders.is_empty() {
            delta.edits.extend(
                Some(self.edit_at(path.clone(), earlier)?).filter(|edit| edit.after.is_some()),
            );
        }
        seen.extend(folders);
        delta.edits.iter_mut().try_for_each(|edit| self.fit_for_project(edit, true))?;
        Ok((!Delta::is_empty(&delta)).then_some(Package { path, delta }))
    }
}

/// The work in the copy in `slot`, whose holder has gone. The copy was made from `snapshot`, without the files `absent`.
pub(crate) fn changes_in_abandoned_copy(
    store: &Store,
    slot: &Path,
    snapshot: &Snapshot,
    absent: &BTreeSet<RelPath>,
) -> Result<Changes> {
    let slot = Slot(slot.to_owned());
    let (table, _) = slot.load(store).ok_or_else(|| Error::Damaged { path: slot.0.clone() })?;
    let mut base = Folders::clone(&snapshot.folders);
    absent.iter().for_each(|path| remove(&mut base, path));
    let reader = Reader {
        top: &slot.copy_of(snapshot.project.top()),
        snapshot,
        base: &base,
        absent,
        cloned: &table,
    };
    let (watched, layout) = reader.look(&table)?;
    reader.changes(&watched, &layout, &mut Folders::new())
}
