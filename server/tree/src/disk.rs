//! Small file operations that several parts share.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use ocmcp_base::lock::{Access, FileLock};
use ocmcp_base::private;
use tempfile::NamedTempFile;

use crate::error::{IoContext, Result};
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;

/// The file that is locked while its folder is in use. Its modification time is the folder's last use.
pub(crate) const LEASE: &str = "lease";

pub(crate) fn lock(path: &Path, access: Access) -> Result<FileLock> {
    FileLock::wait(path, access).cannot("lock", path)
}

pub(crate) fn try_lock(path: &Path, access: Access) -> Result<Option<FileLock>> {
    FileLock::attempt(path, access).cannot("lock", path)
}

/// Tells garbage collection that the locked thing is still wanted. Failing only costs a cache.
pub(crate) fn mark_used(lease: &FileLock) {
    let _ = lease.file().set_modified(SystemTime::now());
}

/// What is in `folder`; nothing if it cannot be read.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name() != ".DS_Store").map(|entry| entry.path()).collect()
}

/// Whether `folder` is a folder in `root`, and neither it nor `root` nor any folder between them is a link.
pub(crate) fn is_real_folder(root: &Path, folder: &RelPath) -> bool {
    let mut way = [RelPath::default()].into_iter().chain(folder.folders()).chain([folder.clone()]);
    way.all(|step| fs::symlink_metadata(step.under(root)).is_ok_and(|found| found.is_dir()))
}

/// The stamp of what is at `path` in `root`, unless the way there passes through a link.
pub(crate) fn stamp_in(root: &Path, path: &RelPath) -> Option<Stamp> {
    is_real_folder(root, &path.parent()).then(|| Stamp::at(&path.under(root)).ok())?
}

/// Runs `create`, and again after making `folder` if that was missing.
pub(crate) fn in_folder<T>(folder: &Path, create: impl Fn() -> io::Result<T>) -> io::Result<T> {
    match create() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            private::create_folder(folder)?;
            create()
        }
        other => other,
    }
}

/// Writes a private file so that readers see all of it or none.
pub(crate) fn write_atomically(path: &Path, mut content: impl Read) -> Result<()> {
    fill_atomically(path, |file| io::copy(&mut content, file).map(drop).cannot("write", path))
}

pub(crate) fn fill_atomically(
    path: &Path,
    fill: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = in_folder(folder, || NamedTempFile::new_in(folder)).cannot("write", path)?;
    fill(file.as_file_mut())?;
    file.persist(path).map(drop).map_err(io::Error::from).cannot("write", path)
}

/// Copies the content of `from` to the new file `to`. Where the filesystem can, the two share their blocks.
pub(crate) fn clone_file(from: &mut File, to: &Path) -> io::Result<File> {
    // Linux shares blocks within the system call that `io::copy` makes.
    if !cfg!(target_os = "linux") && reflink_copy::reflink_file_to_path(from, to).is_ok() {
        platform::set_mode(to, 0o600)?;
        return File::options().write(true).open(to);
    }
    let mut file = private::file().write(true).create_new(true).open(to)?;
    io::copy(from, &mut file)?;
    Ok(file)
}
