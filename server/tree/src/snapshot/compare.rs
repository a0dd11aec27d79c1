//! Finds the differences between a snapshot and a later look at the same tree.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::state::{RepoStates, Snapshot, read_states};
use crate::changes::Changes;
use crate::content::Version;
use crate::delta::Delta;
use crate::disk::stamp_in;
use crate::error::Result;
use crate::git::{GitChange, GitEvent, Head, Index, Repo};
use crate::platform;
use crate::rel_path::RelPath;
use crate::scan::{Capture, Layout, Look, Rules, compare, walk};

impl Snapshot {
    /// Looks at the tree again, and returns all that changed since this snapshot. May be called many times.
    pub fn changes(&self) -> Result<Changes> {
        let Self { folders: previous, objects, limits, .. } = self;
        let (root, started) = (self.project.top(), platform::now());
        let (listings, layout) = walk(root, Rules::Frozen(&self.layout, previous), limits.files)?;
        let capture =
            Capture { root, previous, objects, look: Look::After, limits: *limits, started };
        let unreadable = &self.layout.unreadable | &layout.unreadable;
        let mut changes = self.describe(compare(previous, &capture.run(listings)?, &unreadable))?;

        let only_in = |one: &Layout, other: &Layout| {
            self.project.show_all(one.ignored.difference(&other.ignored))
        };
        changes.ignored_folders_created = only_in(&layout, &self.layout);
        changes.ignored_folders_removed = only_in(&self.layout, &layout);
        let refused = self.repo_states.iter().filter(|(_, state)| !state.is_readable());
        let refused: Vec<_> = refused.map(|(path, _)| path.join(b".git")).collect();
        changes.unreadable = self.project.show_all(unreadable.iter().chain(&refused));

        let nested = layout.with_git.iter().filter(|path| !path.is_root());
        let nested = nested.filter_map(|path| Some((path.clone(), Repo::at(&path.under(root))?)));
        let repos = nested.chain(Repo::enclosing(root).map(|repo| (RelPath::default(), repo)));
        changes.git = self.git_events(&read_states(&repos.collect(), &self.repo_states));
        Ok(changes)
    }

    /// Names the changes in `delta`, which starts from this snapshot.
    pub(crate) fn describe(&self, delta: Delta) -> Result<Changes> {
        self.fetch_from_git(delta.edits.iter().filter_map(|edit| edit.before))?;
        let is_ignored = |path: &RelPath| self.layout.ignores_file(path);
        let changes =
            Changes::describe(self.project.clone(), delta, self.objects.clone(), is_ignored)?;
        let heads = self.layout.repos.iter().filter_map(|(path, repo)| {
            Some((
                path.clone(),
                Head { repo: repo.clone(), commit: self.repo_states.get(path)?.head()? },
            ))
        });
        Ok(Changes { heads: Arc::new(heads.collect()), ..changes })
    }

    /// Gets the content of these files into the snapshot's own objects: from the project if it is still there, which
    /// needs no git.
    pub(crate) fn fetch(&self, files: &[(&RelPath, Version)]) -> Result<()> {
        let top = self.project.top();
        for (path, version) in files.iter().filter(|(_, version)| !self.objects.has(version)) {
            if stamp_in(top, path)
                .is_some_and(|now| now.mode == version.mode && now.size == version.size)
            {
                // If the file has changed or gone, git is asked next.
                let _ = self.objects.put_file(&path.under(top), version.mode);
            }
        }
        self.fetch_from_git(files.iter().map(|(_, version)| *version))
    }

    fn fetch_from_git(&self, versions: impl Iterator<Item = Version>) -> Result<()> {
        let Some(repo) = self.layout.repos.get(&RelPath::default()) else { return Ok(()) };
        let missing: Vec<_> = versions.filter(|version| !self.objects.has(version)).collect();
        repo.copy_blobs(&missing, &self.objects)
    }

    fn git_events(&self, after: &RepoStates) -> Vec<GitEvent> {
        let paths: BTreeSet<_> = self.repo_states.keys().chain(after.keys()).collect();
        let mut events = Vec::new();
        for path in paths {
            let mut changes = match (self.repo_states.get(path), after.get(path)) {
                (Some(old), Some(new)) => old.changes_to(new),
                (Some(_), None) => vec![GitChange::Removed],
                (None, _) => vec![GitChange::Created],
            };
            // A commit or checkout changes the index as a matter of course.
            let is_explained = changes
                .iter()
                .any(|it| matches!(it, GitChange::HeadMoved { .. } | GitChange::Removed));
            if let (Some(repo), Some(index)) =
                (self.layout.repos.get(path), self.layout.indexes.get(path))
                && !is_explained
                && !index.is_current(repo)
                && !index.lists_the_same_as(&Index::read(
                    repo,
                    &path.under(self.project.top()),
                    path,
                ))
            {
                changes.push(GitChange::IndexChanged);
            }
            let repo = if path.is_root() { path.to_string() } else { self.project.show(path) };
            events
                .extend(changes.into_iter().map(|change| GitEvent { repo: repo.clone(), change }));
        }
        events
    }
}
