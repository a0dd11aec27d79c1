//! Where a project lies.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::format::path_bytes;
use crate::rel_path::RelPath;

/// A project's folder, and the folder around it that is watched, copied and locked with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    #[serde(with = "path_bytes")]
    root: PathBuf,
    #[serde(with = "path_bytes")]
    top: PathBuf,
}

impl Project {
    /// Both folders are resolved, and `root` is `top` or lies in it.
    pub(crate) fn new(root: PathBuf, top: PathBuf) -> Self {
        Self { root, top }
    }

    /// The folder that the user named, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder of the repository that tracks the project, or else the project's own.
    pub fn top(&self) -> &Path {
        &self.top
    }

    /// Spells a path that is relative to the top as seen from the project.
    pub fn name_of(&self, in_top: &Path) -> String {
        self.show(&RelPath::between(&self.top, &self.top.join(in_top)).unwrap_or_default())
    }

    /// The project's path in the top.
    pub(crate) fn folder(&self) -> RelPath {
        RelPath::between(&self.top, &self.root).unwrap_or_default()
    }

    /// Spells a path in the top as seen from the project, such as `../config/c`.
    pub(crate) fn show(&self, path: &RelPath) -> String {
        path.seen_from(&self.folder()).to_string()
    }

    pub(crate) fn show_all<'a>(&self, paths: impl IntoIterator<Item = &'a RelPath>) -> Vec<String> {
        let mut shown: Vec<_> = paths.into_iter().map(|path| self.show(path)).collect();
        shown.sort();
        shown.dedup();
        shown
    }
}
