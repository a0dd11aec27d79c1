//! What a task changed.

mod describe;
mod lines;
mod patch;
mod renames;

use std::collections::BTreeMap;
use std::fmt;

pub(crate) use describe::describe;
use serde::{Deserialize, Serialize};

use crate::content::Version;
use crate::error::Result;
use crate::git::GitEvent;
use crate::guard::Scope;
use crate::rel_path::RelPath;
use crate::snapshot::Snapshot;

/// One path, and what is there before and after.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub path: RelPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// All that is needed to make or revert a set of changes. Folders come with their modes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub edits: Vec<Edit>,
    pub created_folders: BTreeMap<RelPath, u32>,
    pub removed_folders: BTreeMap<RelPath, u32>,
}

impl Delta {
    pub fn reversed(&self) -> Self {
        let reverse =
            |edit: &Edit| Edit { path: edit.path.clone(), before: edit.after, after: edit.before };
        Self {
            edits: self.edits.iter().map(reverse).collect(),
            created_folders: self.removed_folders.clone(),
            removed_folders: self.created_folders.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    Added,
    Modified,
    Deleted,
    /// Moved, with at least half of its lines kept.
    Renamed,
    /// Only the permissions differ.
    ModeChanged,
    /// A file became a link, or a link a file.
    TypeChanged,
}

#[derive(Clone, Debug)]
pub struct Change {
    /// Relative to the project and joined by `/`. Bytes that are not UTF-8 show as U+FFFD.
    pub path: String,
    pub renamed_from: Option<String>,
    pub kind: ChangeKind,
    pub lines_added: usize,
    pub lines_removed: usize,
    /// Not text, or not kept: there are no line counts.
    pub binary: bool,
    pub symlink: bool,
    /// Git ignored this path when the snapshot was taken.
    pub ignored: bool,
    /// False when the earlier content was not kept, which makes undo refuse.
    pub restorable: bool,
    old: Option<Side>,
    new: Option<Side>,
}

#[derive(Clone, Debug)]
struct Side {
    path: RelPath,
    version: Version,
}

impl Change {
    fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.old.iter().chain(&self.new).map(|side| &side.path)
    }
}

#[derive(Clone)]
pub struct Changes {
    /// What happened to the repositories themselves.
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
    pub(crate) snapshot: Snapshot,
}

impl Changes {
    /// Sorted by path.
    pub fn files(&self) -> &[Change] {
        &self.files
    }

    /// Whether no file changed.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Every path that was touched, sorted, with both names of a renamed file.
    pub fn paths(&self) -> Vec<String> {
        self.paths_where(|_| true)
    }

    /// The touched paths that `scope` does not allow. A worktree's changes can be checked against the project's scope.
    pub fn outside(&self, scope: &Scope) -> Vec<String> {
        self.paths_where(|path| !scope.contains(path.under("".as_ref())))
    }

    fn paths_where(&self, wanted: impl Fn(&RelPath) -> bool) -> Vec<String> {
        let mut paths: Vec<_> =
            self.files.iter().flat_map(Change::paths).filter(|path| wanted(path)).collect();
        paths.sort();
        paths.dedup();
        paths.into_iter().map(RelPath::to_string).collect()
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

    /// A summary in the style of `git diff --stat`; empty when no file changed.
    pub fn diff_stat(&self) -> String {
        patch::diff_stat(&self.files)
    }

    /// A unified diff in git's format, for reading. Ignored files, which often hold secrets, are left out, and
    /// binary ones are only named.
    pub fn patch(&self) -> Result<String> {
        let shown = self.files.iter().filter(|change| !change.ignored);
        let patch = patch::render(shown, self.snapshot.objects(), patch::Binary::Name)?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }

    /// A patch with every byte in it, for `git apply`.
    pub(crate) fn full_patch(&self) -> Result<Vec<u8>> {
        patch::render(self.files.iter(), self.snapshot.objects(), patch::Binary::Encode)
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
