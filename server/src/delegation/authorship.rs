//! Tells the worker's changes from those that someone else made while it worked.

use std::{collections::BTreeSet, path::Path};

use ocmcp_tree::{Change, Changes, GitChange, GitEvent, Scope};

use crate::opencode::{records::ToolUse, tool_calls::Reach};

#[derive(Default)]
pub(super) struct Authorship {
    workers: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl Authorship {
    /// Counts the changes of one turn. `calls` are all of its tool calls, where those are known and
    /// someone else could have written in `root`.
    pub fn count(&mut self, changes: &Changes, root: &Path, calls: Option<&[ToolUse]>) {
        let others = calls.and_then(|calls| others_than_edited(changes, root, calls));
        let others = BTreeSet::from_iter(others.into_iter().flatten());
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
    let mut edited = Vec::new();
    for call in calls {
        match call.reach() {
            Reach::Nothing => {}
            Reach::Files(_) if call.refused => {}
            // A host may read a path otherwise than we do, as with `~`.
            Reach::Files(paths)
                if paths
                    .iter()
                    .all(|path| root.join(path).is_file() || changes.paths().contains(path)) =>
            {
                edited.extend(paths.iter().map(String::as_str))
            }
            Reach::Files(_) | Reach::Anything => return None,
        }
    }
    let mut others = match edited[..] {
        [] => changes.paths(),
        _ => changes.outside(&Scope::new(root, &edited).ok()?),
    };
    let needs_git =
        |event: &&GitEvent| !matches!(event.change, GitChange::ControlFileChanged { .. });
    others.extend(changes.git.iter().filter(needs_git).map(GitEvent::to_string));
    others.extend(changes.ignored_folders_removed.iter().cloned());
    Some(others)
}
