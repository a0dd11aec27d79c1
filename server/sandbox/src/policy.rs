use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The folder that a task works in.
///
/// `layered` paths are relative. They name what git ignores, such as `target`: a command can use them, but cannot
/// change the user's own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Tree {
    ReadOnly {
        #[serde(with = "any_path")]
        root: PathBuf,
    },
    /// What is written to a layered folder is thrown away. A layered file is read-only.
    InPlace {
        #[serde(with = "any_path")]
        root: PathBuf,
        #[serde(with = "any_paths")]
        layered: Vec<PathBuf>,
    },
    /// With namespaces, the copy also stands at the project's path, and the project's layered paths show through it.
    /// What is written to them lands in the copy. With other mechanisms the project is hidden.
    Copy {
        #[serde(with = "any_path")]
        copy: PathBuf,
        #[serde(with = "any_path")]
        project: PathBuf,
        #[serde(with = "any_paths")]
        layered: Vec<PathBuf>,
    },
}

impl Tree {
    /// Where the task's files really are.
    pub(crate) fn root(&self) -> &Path {
        match self {
            Self::ReadOnly { root }
            | Self::InPlace { root, .. }
            | Self::Copy { copy: root, .. } => root,
        }
    }

    /// The layered paths that are the user's own files, and not a copy's.
    pub(crate) fn layered_in_place(&self) -> &[PathBuf] {
        match self {
            Self::InPlace { layered, .. } => layered,
            Self::ReadOnly { .. } | Self::Copy { .. } => &[],
        }
    }
}

/// What the commands of one task may do. Paths in the lists are absolute, or relative to the tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct Policy {
    pub tree: Tree,
    /// Paths that stay as they are. On Linux, one that does not exist yet can be created.
    #[serde(with = "any_paths")]
    pub read_only: Vec<PathBuf>,
    #[serde(with = "any_paths")]
    pub hidden: Vec<PathBuf>,
    /// Exceptions to `hidden`. A symbolic link in a hidden folder shows what it points to outside the sandbox.
    /// These, and the writable paths, must exist when the sandbox starts.
    #[serde(with = "any_paths")]
    pub readable: Vec<PathBuf>,
    #[serde(with = "any_paths")]
    pub writable: Vec<PathBuf>,
    pub network: bool,
    /// The whole environment of every command. It is never written to disk.
    pub environment: Vec<(OsString, OsString)>,
    /// Each sandbox makes and removes a folder of its own in here. It must be on the same mount as a copy.
    #[serde(with = "any_path")]
    pub scratch: PathBuf,
}

impl Policy {
    pub fn new(tree: Tree, scratch: PathBuf) -> Self {
        Self {
            tree,
            read_only: Vec::new(),
            hidden: Vec::new(),
            readable: Vec::new(),
            writable: Vec::new(),
            network: false,
            environment: Vec::new(),
            scratch,
        }
    }
}

/// The folder that a variable names, if its path is absolute.
pub(crate) fn folder_in(environment: &[(OsString, OsString)], variable: &str) -> Option<PathBuf> {
    let (_, value) = environment.iter().rfind(|(name, _)| name == variable)?;
    Some(PathBuf::from(value)).filter(|path| path.is_absolute())
}

/// Serde refuses a `PathBuf` that is not UTF-8, but takes any `OsString`.
pub(crate) mod any_path {
    use super::{Deserialize, OsString, Path, PathBuf, Serialize};

    pub fn serialize<S: serde::Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(to)
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(from).map(PathBuf::from)
    }
}

mod any_paths {
    use super::{Deserialize, OsString, PathBuf};

    pub fn serialize<S: serde::Serializer>(paths: &[PathBuf], to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(paths.iter().map(|path| path.as_os_str()))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(
        from: D,
    ) -> Result<Vec<PathBuf>, D::Error> {
        Ok(Vec::<OsString>::deserialize(from)?.into_iter().map(PathBuf::from).collect())
    }
}
