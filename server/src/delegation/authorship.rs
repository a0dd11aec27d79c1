//! Tells the worker's changes from those that someone else made while it worked.

use std::{collections::BTreeSet, path::Path};

use ocmcp_tree::{Change, Changes, Scope};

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
        let others = match calls.and_then(edited_files) {
            Some(files) if files.is_empty() => changes.paths(),
            Some(files) => {
                Scope::new(root, &files).map(|edited| changes.outside(&edited)).unwrap_or_default()
            }
            None => Vec::new(),
        };
        let others = BTreeSet::from_iter(others);
        self.workers.extend(changes.paths().into_iter().filter(|path| !others.contains(path)));
        self.workers.extend(changes.ignored_folders_created.iter().cloned());
        self.others.extend(others);
    }

    pub fn is_workers_path(&self, path: &str) -> bool {
        self.workers.contains(path)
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

/// `None` if a call could have written anywhere.
fn edited_files(calls: &[ToolUse]) -> Option<Vec<&str>> {
    let mut files = Vec::new();
    for call in calls.iter().filter(|call| !call.refused) {
        match call.reach() {
            Reach::Nothing => {}
            Reach::File(path) => files.push(path),
            Reach::Anything => return None,
        }
    }
    Some(files)
}
