//! A task's files as the sandbox is to show them.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use ocmcp_sandbox::{Policy, Tree};
use ocmcp_tree::{Scope, Snapshot};

use super::{later_files::runs_later, masks::Masks, protected_files::ProtectedFiles};
use crate::runner::confinement::Confinement;

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    Worker,
    /// It may read the protected files.
    Check,
}

#[derive(Clone)]
pub struct View {
    pub confinement: Arc<Confinement>,
    pub protected_files: ProtectedFiles,
    pub network: bool,
    /// The top of the user's repository, or their project if it is in none.
    pub top: PathBuf,
    /// The copy of `top` in which the work is done, if there is one.
    pub copy: Option<PathBuf>,
    /// Absent for a task that only reads.
    pub writable: Option<(Snapshot, Scope)>,
    /// What the sandbox shows copy-on-write, relative to `top`.
    pub layered: Vec<PathBuf>,
    /// Files that the copy lacks since they are protected, relative to `top`.
    pub withheld: Vec<PathBuf>,
    /// What git in the copy needs of the user's repository.
    pub borrowed: Vec<PathBuf>,
    /// Finding them takes a walk, which many tasks never need.
    pub secrets: Arc<OnceLock<(Vec<PathBuf>, Masks)>>,
}

impl View {
    /// Where the worker's files really are.
    pub fn tree(&self) -> &Path {
        self.copy.as_deref().unwrap_or(&self.top)
    }

    pub fn masks(&self) -> &Masks {
        &self.secrets().1
    }

    pub fn policy(&self, reader: Reader) -> Policy {
        let (top, mut layered) = (self.top.clone(), self.layered.clone());
        let mut read_only = Vec::new();
        if let Some((snapshot, scope)) = &self.writable {
            read_only = self.later_files(snapshot, scope);
            match self.copy {
                // OpenCode runs git in the copy, outside the sandbox, and these can make git run programs.
                Some(_) => read_only.extend([".git/config", ".git/hooks"].map(PathBuf::from)),
                None => read_only.extend(snapshot.git_folders()),
            }
        }
        if reader == Reader::Check {
            layered.extend(self.withheld.iter().cloned());
        }
        let tree = match (&self.writable, &self.copy) {
            (None, _) => Tree::ReadOnly { root: top },
            (_, None) => Tree::InPlace { root: top, layered },
            (_, Some(copy)) => Tree::Copy { copy: copy.clone(), project: top, layered },
        };
        let mut policy = self.confinement.policy(tree, &self.top, self.network);
        policy.read_only = read_only;
        policy.readable.extend(self.borrowed.iter().cloned());
        if reader == Reader::Worker {
            policy.hidden.extend(self.secrets().0.iter().cloned());
        }
        policy
    }

    /// The protected files in the user's project, and their values.
    fn secrets(&self) -> &(Vec<PathBuf>, Masks) {
        self.secrets.get_or_init(|| {
            let files = match &self.writable {
                None => self.protected_files.below(&self.top),
                Some((snapshot, _)) => {
                    let watched = match self.copy {
                        Some(_) => self.withheld.clone(),
                        None => snapshot.files_where(|file| self.protected_files.contains(&self.top.join(file))),
                    };
                    let ignored = snapshot.ignored_folders().into_iter();
                    let in_ignored = ignored.flat_map(|folder| self.protected_files.below(&self.top.join(folder)));
                    watched.iter().map(|file| self.top.join(file)).chain(in_ignored).collect()
                }
            };
            let masks = Masks::of(&files);
            (files, masks)
        })
    }

    /// Each is cut at its telling name, so that a folder such as `.claude` is closed as a whole.
    fn later_files(&self, snapshot: &Snapshot, scope: &Scope) -> Vec<PathBuf> {
        let is_later = |path: &Path| runs_later(&path.to_string_lossy()).is_some();
        let files = snapshot.files_where(|file| is_later(file) && !scope.contains(self.top.join(file)));
        let outermost = |file: &PathBuf| {
            let is_closed = |path: &&Path| is_later(path) && !scope.reaches_into(&self.top.join(path));
            file.ancestors().filter(is_closed).last().map(Path::to_owned)
        };
        let mut closed: Vec<PathBuf> = files.iter().filter_map(outermost).collect();
        closed.sort();
        closed.dedup();
        closed
    }
}
