//! Notices what a worker did to a repository itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use serde::{Deserialize, Serialize};

use super::repo::Repo;
use super::stamps::Stamps;
use crate::content::Id;
use crate::error::Result;
use crate::platform;

/// Undo reverts none of these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GitEvent {
    /// The repository's folder in the project; `.` for the one that holds the project.
    pub repo: String,
    pub change: GitChange,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GitChange {
    /// HEAD is at another commit, as after a commit, reset or checkout. `None` is "no commit yet".
    HeadMoved {
        from: Option<String>,
        to: Option<String>,
    },
    /// Another branch is checked out. `None` is a detached or unborn HEAD.
    BranchSwitched {
        from: Option<String>,
        to: Option<String>,
    },
    /// Another branch, a tag or the stash was created, moved or deleted.
    RefChanged {
        name: String,
    },
    /// Files were staged or unstaged.
    IndexChanged,
    /// A file such as `.git/config` or `.git/hooks/pre-commit`, which can make git run commands.
    ControlFileChanged {
        path: String,
    },
    Created,
    /// The repository is gone, or git can no longer read it.
    Removed,
}

impl fmt::Display for GitEvent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let commit =
            |id: &Option<String>| id.as_ref().map_or("no commit".into(), |id| format!("{id:.10}"));
        let branch = |name: &Option<String>| name.clone().unwrap_or_else(|| "no branch".into());
        match &self.change {
            GitChange::HeadMoved { from, to } => {
                write!(out, "HEAD moved from {} to {}", commit(from), commit(to))
            }
            GitChange::BranchSwitched { from, to } => {
                write!(out, "switched from {} to {}", branch(from), branch(to))
            }
            GitChange::RefChanged { name } => write!(out, "{name} changed"),
            GitChange::IndexChanged => write!(out, "the staged files changed"),
            GitChange::ControlFileChanged { path } => write!(out, "{path} changed"),
            GitChange::Created => write!(out, "a git repository was created"),
            GitChange::Removed => write!(out, "the git repository was removed or broken"),
        }?;
        if self.repo == "." { Ok(()) } else { write!(out, " in {}", self.repo) }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Refs {
    /// Full names, with what they point at.
    pub all: BTreeMap<String, String>,
    pub branch: Option<String>,
    pub head: Option<String>,
}

impl Refs {
    /// The stamps of all that [`Refs::read`] depends on.
    pub fn stamps(repo: &Repo, prefixes: &[&str]) -> Stamps {
        let shared = ["packed-refs", "reftable", "config"].iter().chain(prefixes);
        let own = ["HEAD", "reftable", "config.worktree"].map(|name| repo.git_dir.join(name));
        Stamps::of(shared.map(|name| repo.common_dir.join(name)).chain(own))
    }

    pub fn read(repo: &Repo, prefixes: &[&str]) -> Result<Self> {
        let listing = repo.run(
            &[&["for-each-ref", "--format=%(objectname) %(refname) %(HEAD)"], prefixes].concat(),
        )?;
        let mut refs = Self::default();
        for line in String::from_utf8_lossy(&listing).lines() {
            let mut words = line.split(' ');
            let (Some(id), Some(name)) = (words.next(), words.next()) else { continue };
            if words.next() == Some("*") {
                (refs.branch, refs.head) = (Some(name.into()), Some(id.into()));
            }
            refs.all.insert(name.into(), id.into());
        }
        if refs.head.is_none() {
            let detached = repo.run(&["rev-parse", "--quiet", "--verify", "HEAD"]).ok();
            refs.head = detached.map(|id| String::from_utf8_lossy(&id).trim().into());
        }
        Ok(refs)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RepoState {
    /// `None` when git is missing or refuses the repository.
    refs: Option<Arc<Refs>>,
    ref_files: Stamps,
    control_files: BTreeMap<String, (Option<Id>, u32)>,
}

impl RepoState {
    /// Starts git only if the files that hold the refs differ from those of the `earlier` state.
    pub fn read(repo: &Repo, earlier: Option<&Self>) -> Self {
        const WATCHED: [&str; 3] = ["refs/heads", "refs/tags", "refs/stash"];
        let ref_files = Refs::stamps(repo, &WATCHED);
        let earlier = earlier.filter(|earlier| earlier.ref_files.prove_unchanged(&ref_files));
        let refs = earlier.and_then(|earlier| earlier.refs.clone());
        let refs = refs.or_else(|| Refs::read(repo, &WATCHED).ok().map(Arc::new));

        let hooks = fs::read_dir(repo.common_dir.join("hooks")).into_iter().flatten().flatten();
        let hooks = hooks.map(|hook| format!("hooks/{}", hook.file_name().display()));
        let shared = ["config", "info/exclude", "info/attributes"]
            .map(String::from)
            .into_iter()
            .chain(hooks);
        let control_files = shared
            .filter(|name| !name.ends_with(".sample"))
            .map(|name| (repo.common_dir.join(&name), name))
            .chain([(repo.git_dir.join("config.worktree"), "config.worktree".into())])
            .filter_map(|(path, name)| Some((format!(".git/{name}"), fingerprint(&path)?)))
            .collect();
        Self { refs, ref_files, control_files }
    }

    pub fn head(&self) -> Option<String> {
        self.refs.as_ref()?.head.clone()
    }

    pub fn is_readable(&self) -> bool {
        self.refs.is_some()
    }

    pub fn changes_to(&self, after: &Self) -> Vec<GitChange> {
        let mut changes = Vec::new();
        match (&self.refs, &after.refs) {
            (Some(old), Some(new)) => {
                if old.head != new.head {
                    changes.push(GitChange::HeadMoved {
                        from: old.head.clone(),
                        to: new.head.clone(),
                    });
                }
                if old.branch != new.branch && old.head.is_some() {
                    let short = |refs: &Refs| {
                        refs.branch.as_ref().map(|name| name.replacen("refs/heads/", "", 1))
                    };
                    changes.push(GitChange::BranchSwitched { from: short(old), to: short(new) });
                }
                let others = differing(&old.all, &new.all)
                    .into_iter()
                    .filter(|name| Some(name) != new.branch.as_ref());
                changes.extend(others.map(|name| GitChange::RefChanged { name }));
            }
            (Some(_), None) => changes.push(GitChange::Removed),
            (None, _) => {}
        }
        let files = differing(&self.control_files, &after.control_files);
        changes.extend(files.into_iter().map(|path| GitChange::ControlFileChanged { path }));
        changes
    }
}

fn fingerprint(path: &Path) -> Option<(Option<Id>, u32)> {
    let metadata = fs::metadata(path).or_else(|_| fs::symlink_metadata(path)).ok()?;
    let content = metadata.is_file().then(|| fs::read(path).ok()).flatten();
    Some((content.as_deref().map(Id::of), platform::mode(&metadata)))
}

fn differing<T: PartialEq>(old: &BTreeMap<String, T>, new: &BTreeMap<String, T>) -> Vec<String> {
    let names: BTreeSet<_> =
        old.keys().chain(new.keys()).filter(|name| old.get(*name) != new.get(*name)).collect();
    names.into_iter().cloned().collect()
}
