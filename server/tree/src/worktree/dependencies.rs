//! Lends installed packages to a worktree.
//!
//! Only `node_modules` is lent. A Python environment or PHP's `vendor` points back at the original sources, so tests
//! would run the wrong code, and a shared build folder would be overwritten.

use std::{fs, io};

use super::mirror::Mirror;
use crate::platform::{self, remove_any};
use crate::rel_path::RelPath;

/// Hidden folders that hold packages. The others are caches, which tools write to.
const PACKAGE_STORES: [&[u8]; 4] = [b".pnpm", b".bun", b".store", b".prisma"];

/// Returns whether the worktree now has the ignored `folder`.
pub(super) fn provide(mirror: &Mirror, folder: &RelPath) -> bool {
    if folder.name() != b"node_modules" {
        return false;
    }
    link_packages(mirror, folder).inspect_err(|_| _ = remove_any(&folder.under(mirror.to))).is_ok()
}

/// One link for each package, not one for the folder: installing or removing packages then only changes links, and
/// a workspace's links to its own packages lead to the worktree's copies.
fn link_packages(mirror: &Mirror, folder: &RelPath) -> io::Result<()> {
    fs::create_dir(folder.under(mirror.to))?;
    for entry in fs::read_dir(folder.under(mirror.from))? {
        let entry = entry?;
        let path = folder.join(entry.file_name().as_encoded_bytes());
        let (kind, name) = (entry.file_type()?, path.name());
        if kind.is_symlink() {
            mirror.link(&path)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), path.under(mirror.to))?;
        } else if kind.is_dir() && (name.starts_with(b"@") || name == b".bin") {
            link_packages(mirror, &path)?;
        } else if !name.starts_with(b".") || PACKAGE_STORES.contains(&name) {
            platform::symlink(entry.path().as_os_str().as_encoded_bytes(), &path.under(mirror.to))?;
        }
    }
    Ok(())
}
