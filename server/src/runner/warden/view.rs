//! A task's files as the sandbox is to show them.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use ocmcp_sandbox::{Policy, Refusal, Tree, refusal_in};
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
    pub fn for_reading(
        confinement: &Arc<Confinement>,
        protected_files: &ProtectedFiles,
        top: &Path,
        network: bool,
    ) -> Self {
        Self {
            confinement: confinement.clone(),
            protected_files: protected_files.clone(),
            network,
            top: top.into(),
            copy: None,
            writable: None,
            layered: Vec::new(),
            withheld: Vec::new(),
            borrowed: Vec::new(),
            secrets: Arc::default(),
        }
    }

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
        if let Some((snapshot, _)) = &self.writable {
            read_only = self.closed_paths();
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
        } else if self.copy.is_none() && self.confinement.layers_copies() {
            // They are the user's own here. Without mounts, this would also close the folders around them.
            policy.read_only.extend(self.secrets().0.iter().cloned());
        }
        policy
    }

    /// What the sandbox seems to have refused a command. A file that is missing for the user too was not hidden.
    pub fn refusal_in(&self, output: &str, policy: &Policy) -> Option<Refusal> {
        let users = |path: PathBuf| match path.strip_prefix(self.tree()) {
            Ok(inside) => self.top.join(inside),
            Err(_) => path,
        };
        match refusal_in(output, policy)? {
            Refusal::Network => Some(Refusal::Network),
            Refusal::Write(path) => Some(Refusal::Write(users(path))),
            Refusal::Hidden(path) => {
                Some(users(path)).filter(|path| path.exists()).map(Refusal::Hidden)
            }
        }
    }

    /// The protected files in the user's project, and their values.
    fn secrets(&self) -> &(Vec<PathBuf>, Masks) {
        self.secrets.get_or_init(|| {
            let files = match &self.writable {
                None => self.protected_files.below(&self.top),
                Some((snapshot, _)) => {
                    let watched = match self.copy {
                        Some(_) => self.withheld.clone(),
                        None => snapshot.files_where(|file| {
                            self.protected_files.contains(&self.top.join(file))
                        }),
                    };
                    let ignored = snapshot.ignored_folders().into_iter();
                    let in_ignored = ignored
                        .flat_map(|folder| self.protected_files.below(&self.top.join(folder)));
                    watched.iter().map(|file| self.top.join(file)).chain(in_ignored).collect()
                }
            };
            let masks = Masks::of(&files);
            (files, masks)
        })
    }

    /// What the task may not change since it would run later, as paths in the view's tree. A folder
    /// such as `.claude` is closed as a whole.
    pub fn closed_paths(&self) -> Vec<PathBuf> {
        let Some((snapshot, scope)) = &self.writable else { return Vec::new() };
        let is_later = |path: &Path| runs_later(&path.to_string_lossy()).is_some();
        let outermost = |file: &PathBuf| {
            file.ancestors().filter(|path| is_later(path)).last().map(|path| self.top.join(path))
        };
        let files = snapshot.files_where(is_later).into_iter().chain(snapshot.ignored_folders());
        let mut closed: Vec<PathBuf> =
            files.filter_map(|file| outermost(&file)).filter(|path| scope.protects(path)).collect();
        closed.sort();
        closed.dedup();
        closed
            .iter()
            .filter_map(|path| Some(self.tree().join(path.strip_prefix(&self.top).ok()?)))
            .collect()
    }
}
