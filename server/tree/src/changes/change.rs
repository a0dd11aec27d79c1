//! The change to one file.

use serde::Serialize;

use crate::content::Version;
use crate::rel_path::RelPath;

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
    /// Not text, too large or not kept: there are no line counts.
    pub binary: bool,
    pub symlink: bool,
    /// Git ignored this path when the snapshot was taken.
    pub ignored: bool,
    /// False when the earlier content was not kept, which makes undo refuse.
    pub restorable: bool,
    pub(crate) old: Option<Side>,
    pub(crate) new: Option<Side>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Side {
    pub(crate) path: RelPath,
    pub(crate) version: Version,
}

impl Change {
    pub(crate) fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.old.iter().chain(&self.new).map(|side| &side.path)
    }
}

/// One file's part of the diff that is meant for reading.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileDiff {
    pub path: String,
    pub renamed_from: Option<String>,
    pub lines_added: usize,
    pub lines_removed: usize,
    /// A header and every hunk. An ignored or binary file is only named.
    pub text: String,
}
