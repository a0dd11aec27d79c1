//! Tells the worker's changes from those that someone else made while it worked.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use ocmcp_tree::{Change, Changes, GitChange, GitEvent};

use crate::opencode::{records::ToolUse, tool_calls::Reach};

#[derive(Default)]
pub(super) struct Authorship {
    workers: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl Authorship {
    /// Counts the changes of one turn. `calls` are all of its tool calls, where those are known. For
    /// a confined worker, `closed` are the paths that it cannot write to, beside git's own.
    pub fn count(
        &mut self,
        changes: &Changes,
        root: &Path,
        calls: Option<&[ToolUse]>,
        closed: Option<&[PathBuf]>,
    ) {
        let mut others = BTreeSet::from_iter(
            calls.and_then(|calls| others_than_edited(changes, root, calls)).unwrap_or_default(),
        );
        if let Some(closed) = closed {
            let is_closed =
                |path: &String| closed.iter().any(|closed| root.join(path).starts_with(closed));
            others.extend(changes.paths().into_iter().filter(is_closed));
            others.extend(
                changes
                    .git
                    .iter()
                    .filter(|event| event.change != GitChange::Created)
                    .map(GitEvent::to_string),
            );
        }
        self.workers.extend(changes.paths().into_iter().filter(|path| !others.contains(path)));
        self.workers.extend(changes.ignored_folders_created.iter().cloned());
        self.others.extend(others);
    }

    /// Leaves only what the worker did.
    pub fn narrow(&self, changes: &mut Changes) {
        changes.retain(|change| self.is_workers(change));
        changes.ignored_folders_created.retain(|folder| self.workers.contains(folder));
        changes.ignored_folders_removed.retain(|folder| !self.others.contains(folder));
        changes.git.retain(|event| !self.others.contains(&event.to_string()));
    }

    pub fn is_workers(&self, change: &Change) -> bool {
        names(change).any(|path| self.workers.contains(path))
    }

    pub fn is_someone_elses(&self, change: &Change) -> bool {
        !self.is_workers(change) && names(change).any(|path| self.others.contains(path))
    }
}

fn names(change: &Change) -> impl Iterator<Item = &String> {
    change.renamed_from.iter().chain([&change.path])
}

/// The paths and git events that no edit tool can have caused. `None` if a call could have done anything.
fn others_than_edited(changes: &Changes, root: &Path, calls: &[ToolUse]) -> Option<Vec<String>> {
    let (changed, mut edited) = (changes.paths(), BTreeSet::new());
    for call in calls {
        match call.reach() {
            Reach::Nothing => {}
            Reach::Files(_) if call.refused => {}
            Reach::Files(paths) => {
                for path in paths.iter().map(|path| root.join(path)) {
                    // A host may read a path otherwise than we do, as with `~`, unless it is one that a patch deleted.
                    let was_deleted = || changed.iter().any(|name| root.join(name) == path);
                    edited.insert(
                        dunce::canonicalize(&path)
                            .ok()
                            .or_else(|| was_deleted().then(|| path.clone()))?,
                    );
                }
            }
            Reach::Anything => return None,
        }
    }
    let is_edited = |name: &String| {
        let path = root.join(name);
        edited.contains(&path)
            || dunce::canonicalize(&path).is_ok_and(|real| edited.contains(&real))
    };
    let mut others: Vec<String> = changed.iter().filter(|name| !is_edited(name)).cloned().collect();
    let needs_git =
        |event: &&GitEvent| !matches!(event.change, GitChange::ControlFileChanged { .. });
    others.extend(changes.git.iter().filter(needs_git).map(GitEvent::to_string));
    others.extend(changes.ignored_folders_removed.iter().cloned());
    Some(others)
}
