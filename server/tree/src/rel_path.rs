//! Paths inside a project, as bytes joined by `/`, so that any file name survives.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::platform::os_name;

/// The default value is the project's root. A folder sorts before everything in it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct RelPath(Vec<u8>);

impl RelPath {
    /// The way from `root` down to `path`, if that lies in it.
    pub fn between(root: &Path, path: &Path) -> Option<Self> {
        let names = path.strip_prefix(root).ok()?.iter();
        Some(names.fold(Self::default(), |way, name| way.join(name.as_encoded_bytes())))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn join(&self, name: &[u8]) -> Self {
        Self(if self.is_root() { name.to_vec() } else { [&self.0, &b"/"[..], name].concat() })
    }

    pub fn name(&self) -> &[u8] {
        self.0.rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    pub fn parent(&self) -> Self {
        Self(self.0[..self.0.iter().rposition(|&byte| byte == b'/').unwrap_or(0)].to_vec())
    }

    /// The folders that lead here, outermost first, without the root.
    pub fn folders(&self) -> impl Iterator<Item = Self> {
        self.0
            .iter()
            .enumerate()
            .filter(|(_, byte)| **byte == b'/')
            .map(|(end, _)| Self(self.0[..end].to_vec()))
    }

    /// Whether this is `folder` or lies inside it.
    pub fn is_within(&self, folder: &Self) -> bool {
        folder.is_root() || matches!(self.0.strip_prefix(&folder.0[..]), Some([] | [b'/', ..]))
    }

    pub fn is_within_any(&self, folders: &BTreeSet<Self>) -> bool {
        !folders.is_empty()
            && (folders.contains(self) || self.folders().any(|it| folders.contains(&it)))
    }

    /// The way from `folder` to here, with `..` where it must go up.
    pub fn seen_from(&self, folder: &Self) -> Self {
        if !self.is_within(folder) {
            let rest = self.seen_from(&folder.parent());
            return Self([&b".."[..], if rest.is_root() { b"" } else { b"/" }, &rest.0].concat());
        }
        let rest = &self.0[folder.0.len()..];
        Self(rest.strip_prefix(b"/").unwrap_or(rest).to_vec())
    }

    pub fn to_path(&self) -> PathBuf {
        os_name(&self.0).into_owned().into()
    }

    pub fn under(&self, root: &Path) -> PathBuf {
        let mut path = root.to_owned();
        if !self.is_root() {
            path.extend(self.0.split(|&byte| byte == b'/').map(os_name));
        }
        path
    }
}

impl fmt::Display for RelPath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_root() {
            out.write_str(".")
        } else {
            out.write_str(&String::from_utf8_lossy(&self.0))
        }
    }
}
