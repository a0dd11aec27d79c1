//! Finds the differences between a snapshot and a later look at the same tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::capture::{Entry, Folder, Folders, Kept};
use super::walk::Layout;
use super::{RepoStates, Snapshot, Taken};
use crate::changes::{Changes, Delta, Edit, describe};
use crate::error::Result;
use crate::git::{GitChange, GitEvent, Index};
use crate::rel_path::RelPath;

pub(super) fn compare(
    snapshot: &Snapshot,
    folders: &Folders,
    layout: &Layout,
    states: &RepoStates,
) -> Result<Changes> {
    let before = &*snapshot.0;
    let unreadable: BTreeSet<_> = before.layout.unreadable.union(&layout.unreadable).collect();
    let mut delta = Delta::default();
    let mut in_git = Vec::new();
    for path in before
        .folders
        .keys()
        .chain(folders.keys().filter(|path| !before.folders.contains_key(path)))
    {
        let (old, new) = (before.folders.get(path), folders.get(path));
        match (old, new) {
            (Some(old), Some(new)) if Arc::ptr_eq(old, new) => continue,
            _ if unreadable.iter().any(|folder| path.is_within(folder)) => continue,
            (Some(old), None) if !path.is_root() => {
                _ = delta.removed_folders.insert(path.clone(), old.mode)
            }
            (None, Some(new)) => _ = delta.created_folders.insert(path.clone(), new.mode),
            _ => {}
        }
        let names: BTreeSet<_> =
            old.into_iter().chain(new).flat_map(|it| &it.files).map(|file| &file.name).collect();
        for name in names {
            let (old, new) = (file(old, name), file(new, name));
            let edit = Edit {
                path: path.join(name),
                before: old.map(|it| it.version),
                after: new.map(|it| it.version),
            };
            if edit.before != edit.after {
                in_git.extend(old.filter(|old| old.kept == Kept::InGit).map(|old| old.version));
                delta.edits.push(edit);
            }
        }
    }
    delta.edits.sort_by(|left, right| left.path.cmp(&right.path));

    if let Some(repo) = before.layout.repos.get(&RelPath::default()) {
        in_git.retain(|version| !before.objects.has(version));
        repo.copy_blobs(&in_git, &before.objects)?;
    }
    let files = describe(delta.edits, &before.objects, |path| {
        before.layout.ignores_file(&before.root, path)
    })?;

    let refused = before
        .repo_states
        .iter()
        .filter(|(_, state)| !state.is_readable())
        .map(|(path, _)| path.join(b".git"));
    let only_in = |one: &Layout, other: &Layout| {
        one.ignored.difference(&other.ignored).map(RelPath::to_string).collect()
    };
    Ok(Changes {
        files,
        git: git_events(before, states),
        ignored_folders_created: only_in(layout, &before.layout),
        ignored_folders_removed: only_in(&before.layout, layout),
        unreadable: unreadable
            .into_iter()
            .cloned()
            .chain(refused)
            .map(|path| path.to_string())
            .collect(),
        created_folders: delta.created_folders,
        removed_folders: delta.removed_folders,
        snapshot: snapshot.clone(),
    })
}

fn file<'a>(folder: Option<&'a Arc<Folder>>, name: &[u8]) -> Option<&'a Entry> {
    folder?.file(name)
}

fn git_events(before: &Taken, after: &RepoStates) -> Vec<GitEvent> {
    let paths: BTreeSet<_> = before.repo_states.keys().chain(after.keys()).collect();
    let mut events = Vec::new();
    for path in paths {
        let mut changes = match (before.repo_states.get(path), after.get(path)) {
            (Some(old), Some(new)) => old.changes_to(new),
            (Some(_), None) => vec![GitChange::Removed],
            (None, _) => vec![GitChange::Created],
        };
        // A commit or checkout changes the index as a matter of course.
        let is_explained =
            changes.iter().any(|it| matches!(it, GitChange::HeadMoved { .. } | GitChange::Removed));
        if let (Some(repo), Some(index)) =
            (before.layout.repos.get(path), before.layout.indexes.get(path))
            && !is_explained
            && !index.is_current(repo)
            && !index.lists_the_same_as(&Index::read(repo, &path.under(&before.root), path))
        {
            changes.push(GitChange::IndexChanged);
        }
        events
            .extend(changes.into_iter().map(|change| GitEvent { repo: path.to_string(), change }));
    }
    events
}
