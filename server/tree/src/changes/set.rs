//! All that one task changed.

use std::collections::BTreeMap;
use std::fmt;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use super::change::{Change, FileDiff, Side};
use super::describe::{content, describe};
use super::{patch, stat};
use crate::content::Version;
use crate::delta::{Delta, Edit, Package};
use crate::disk::stamp_in;
use crate::error::Result;
use crate::git::{GitEvent, Head};
use crate::guard::Scope;
use crate::objects::Objects;
use crate::platform;
use crate::project::Project;
use crate::rel_path::RelPath;

/// The commit that each repository was at, by its folder.
pub(crate) type Heads = BTreeMap<RelPath, Head>;

/// Holds its own content, so it outlives the snapshot or copy that it came from.
#[derive(Clone)]
pub struct Changes {
    /// What happened to the repositories themselves. What happens to those of a copy does not count.
    pub git: Vec<GitEvent>,
    /// Ignored folders that appeared. Their content is not watched, undone or applied.
    pub ignored_folders_created: Vec<String>,
    /// Ignored folders that disappeared. Undo cannot bring them back.
    pub ignored_folders_removed: Vec<String>,
    /// Folders and repositories that could not be read, so that changes in them are unknown.
    pub unreadable: Vec<String>,
    pub(crate) files: Vec<Change>,
    pub(crate) created_folders: BTreeMap<RelPath, u32>,
    pub(crate) removed_folders: BTreeMap<RelPath, u32>,
    pub(crate) packages: Arc<Vec<Package>>,
    pub(crate) heads: Arc<Heads>,
    pub(crate) project: Project,
    pub(crate) objects: Objects,
}

impl Changes {
    /// `objects` holds the content on both sides of `delta`, as far as it was kept.
    pub(crate) fn describe(
        project: Project,
        delta: Delta,
        objects: Objects,
        is_ignored: impl Fn(&RelPath) -> bool,
    ) -> Result<Self> {
        Ok(Self {
            git: Vec::new(),
            ignored_folders_created: Vec::new(),
            ignored_folders_removed: Vec::new(),
            unreadable: Vec::new(),
            files: describe(&project, delta.edits, &objects, is_ignored)?,
            created_folders: delta.created_folders,
            removed_folders: delta.removed_folders,
            packages: Arc::default(),
            heads: Arc::default(),
            project,
            objects,
        })
    }

    pub fn project(&self) -> &Project {
        &self.project
    }

    /// Sorted by path.
    pub fn files(&self) -> &[Change] {
        &self.files
    }

    /// Whether no file changed and no package was added.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.packages.is_empty()
    }

    /// The packages that were added in a copy, such as `node_modules/x`. They land with the files.
    pub fn packages(&self) -> Vec<String> {
        self.project.show_all(self.packages.iter().map(|package| &package.path))
    }

    pub fn drop_packages(&mut self) {
        self.packages = Arc::default();
    }

    /// The paths whose earlier content was not kept. If there are any, an undo will refuse.
    pub fn cannot_undo(&self) -> Vec<String> {
        self.project
            .show_all(self.files.iter().filter(|change| !change.restorable).flat_map(Change::paths))
    }

    /// Every path that was touched, sorted, with both names of a renamed file.
    pub fn paths(&self) -> Vec<String> {
        self.paths_where(|_| true)
    }

    /// The touched paths that `scope` does not allow.
    pub fn outside(&self, scope: &Scope) -> Vec<String> {
        self.paths_where(|path| !scope.allows(path))
    }

    fn paths_where(&self, wanted: impl Fn(&RelPath) -> bool) -> Vec<String> {
        self.project.show_all(self.files.iter().flat_map(Change::paths).filter(|path| wanted(path)))
    }

    /// Forgets the other changes, so that they are not reported, undone or applied.
    pub fn retain(&mut self, mut keep: impl FnMut(&Change) -> bool) {
        for dropped in self.files.extract_if(.., |change| !keep(change)) {
            for folder in dropped.paths().flat_map(RelPath::folders) {
                self.created_folders.remove(&folder);
                self.removed_folders.remove(&folder);
            }
        }
    }

    /// Forgets the changes that `other` has too, with the same result.
    pub fn subtract(&mut self, other: &Self) {
        let theirs: BTreeMap<_, _> = other.files.iter().map(|it| (&it.path, &it.new)).collect();
        self.retain(|change| theirs.get(&change.path) != Some(&&change.new));
        let mut packages = Vec::clone(&self.packages);
        packages.retain(|package| !other.packages.contains(package));
        self.packages = Arc::new(packages);
    }

    /// A summary in the style of `git diff --stat`; empty when no file changed.
    pub fn diff_stat(&self) -> String {
        stat::diff_stat(&self.files, &self.project.folder())
    }

    /// A unified diff in git's format, for reading. Ignored files, which often hold secrets, are left out, and
    /// binary ones are only named.
    pub fn patch(&self) -> Result<String> {
        self.files.iter().filter(|change| !change.ignored).map(|change| self.text(change)).collect()
    }

    /// The same diff file by file, in which ignored files are named too. Nothing is cut.
    pub fn diffs(&self) -> Result<Vec<FileDiff>> {
        let diff = |change: &Change| {
            Ok(FileDiff {
                path: change.path.clone(),
                renamed_from: change.renamed_from.clone(),
                lines_added: change.lines_added,
                lines_removed: change.lines_removed,
                text: self.text(change)?,
            })
        };
        self.files.iter().map(diff).collect()
    }

    /// The file before and after. It is empty where it does not exist, and `None` where it was not kept.
    pub fn contents(&self, change: &Change) -> Result<[Option<Vec<u8>>; 2]> {
        Ok([
            content(change.old.as_ref(), &self.objects)?,
            content(change.new.as_ref(), &self.objects)?,
        ])
    }

    fn text(&self, change: &Change) -> Result<String> {
        let mut text = Vec::new();
        patch::write(
            &mut text,
            change,
            &self.objects,
            patch::Purpose::Reading(&self.project.folder()),
        )?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }

    /// Writes a patch with every byte in it, for `git apply`. Each path in it starts with `way`, which leads to the top.
    pub(crate) fn write_full_patch(&self, out: &mut impl Write, way: &RelPath) -> Result<()> {
        self.files.iter().try_for_each(|change| {
            patch::write(out, change, &self.objects, patch::Purpose::Applying(way))
        })
    }

    /// Dates the changed files in `top` to now, so that no build tool takes an earlier output for theirs. Ignored files
    /// come first, since those may be such outputs.
    pub(crate) fn mark_as_new(&self, top: &Path) {
        for is_ignored in [true, false] {
            let now = platform::now();
            let files = self.files.iter().filter(|change| change.ignored == is_ignored);
            for Side { path, .. } in files.filter_map(|change| change.new.as_ref()) {
                if stamp_in(top, path).is_some_and(|stamp| stamp.modified < now) {
                    let _ = platform::set_modified(&path.under(top), platform::time(now));
                }
            }
        }
    }

    /// All content on either side, that of packages too.
    pub(crate) fn versions(&self) -> impl Iterator<Item = Version> {
        let sides = self.files.iter().flat_map(|change| change.old.iter().chain(&change.new));
        let of_packages = self.packages.iter().flat_map(|package| &package.delta.edits);
        sides.map(|side| side.version).chain(of_packages.filter_map(|edit| edit.after))
    }

    pub(crate) fn delta(&self) -> Delta {
        let mut edits = BTreeMap::new();
        for change in &self.files {
            let blank = |path: &RelPath| Edit { path: path.clone(), before: None, after: None };
            if let Some(old) = &change.old {
                edits.entry(&old.path).or_insert_with(|| blank(&old.path)).before =
                    Some(old.version);
            }
            if let Some(new) = &change.new {
                edits.entry(&new.path).or_insert_with(|| blank(&new.path)).after =
                    Some(new.version);
            }
        }
        Delta {
            edits: edits.into_values().collect(),
            created_folders: self.created_folders.clone(),
            removed_folders: self.removed_folders.clone(),
        }
    }
}

impl fmt::Debug for Changes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Changes")
            .field("paths", &self.paths())
            .field("git", &self.git)
            .finish_non_exhaustive()
    }
}
