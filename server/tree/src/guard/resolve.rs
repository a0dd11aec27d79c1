//! Resolves the links in a path.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};

/// Compares resolved paths. On Windows a long one keeps a prefix that its short ancestors lose.
pub(super) fn is_inside(path: &Path, folder: &Path) -> bool {
    path.ancestors().any(|ancestor| dunce::simplified(ancestor) == folder)
}

pub(crate) fn resolve_folder(folder: &Path) -> Result<PathBuf> {
    dunce::canonicalize(folder)
        .ok()
        .filter(|path| path.is_dir())
        .ok_or_else(|| Error::NotAFolder { path: folder.into() })
}

pub(crate) fn resolve_existing_part(path: &Path) -> PathBuf {
    path.ancestors()
        .find_map(|part| Some(dunce::canonicalize(part).ok()?.join(path.strip_prefix(part).ok()?)))
        .unwrap_or_else(|| path.to_owned())
}

pub(super) fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = plain.pop(),
            other => plain.push(other),
        }
    }
    plain
}
