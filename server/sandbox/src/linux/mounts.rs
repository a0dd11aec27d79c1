//! The kernel's calls for mounting.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use rustix::fs::{CWD, Mode, OFlags};
use rustix::mount::{MountFlags, MoveMountFlags, OpenTreeFlags};

/// A handle that names a file without opening it.
pub fn handle(path: &Path, flags: OFlags) -> io::Result<OwnedFd> {
    Ok(rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC | flags, Mode::empty())?)
}

/// A path that leads to what a handle names, wherever that is now.
pub fn path_to(handle: impl AsFd) -> String {
    format!("/proc/self/fd/{}", handle.as_fd().as_raw_fd())
}

/// A new mount of what is at `path`, with the mounts below it, that is not attached anywhere yet.
pub fn detached(path: impl AsRef<Path>) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE
        | OpenTreeFlags::OPEN_TREE_CLOEXEC
        | OpenTreeFlags::AT_RECURSIVE;
    Ok(rustix::mount::open_tree(CWD, path.as_ref(), flags)?)
}

/// Whether the machine has mounted anything below a folder. The kernel does not let a namespace look under that.
pub fn has_mounts_below(folder: &Path) -> bool {
    let alone = rustix::mount::open_tree(
        CWD,
        folder,
        OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC,
    );
    matches!(alone, Err(rustix::io::Errno::INVAL))
}

pub fn attach(mount: impl AsFd, at: &Path) -> io::Result<()> {
    Ok(rustix::mount::move_mount(mount, "", CWD, at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

#[derive(PartialEq)]
pub enum Reach {
    Alone,
    WithMountsBelow,
}

pub fn make_read_only(mount: impl AsFd, reach: Reach) -> io::Result<()> {
    const READ_ONLY: u64 = 1;
    // The kernel's `mount_attr`: attributes to set and to clear, propagation, and a user namespace.
    let change = [READ_ONLY, 0, 0, 0];
    let flags = libc::AT_EMPTY_PATH | if reach == Reach::Alone { 0 } else { libc::AT_RECURSIVE };
    let mount = mount.as_fd().as_raw_fd();
    // SAFETY: both pointers are valid for the call, and the size is that of `change`.
    match unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            mount,
            c"".as_ptr(),
            flags,
            &change,
            size_of_val(&change),
        )
    } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

pub fn mount(kind: &str, at: &Path, options: &CStr) -> io::Result<()> {
    Ok(rustix::mount::mount(kind, at, kind, MountFlags::NOSUID, options)?)
}

pub fn mount_tmpfs(at: &Path) -> io::Result<()> {
    mount("tmpfs", at, c"mode=755")
}

/// Shows `upper` over the `lower` folders, of which the first is on top. Only `upper` and `work` are written.
pub fn mount_overlay(at: &Path, lower: &[&Path], upper: &Path, work: &Path) -> io::Result<()> {
    // The options name handles, because a comma or a colon in a folder's name would be read as a separator.
    let open = |folder: &Path| handle(folder, OFlags::DIRECTORY);
    let lower = lower.iter().map(|folder| open(folder)).collect::<io::Result<Vec<_>>>()?;
    let (upper, work) = (open(upper)?, open(work)?);
    // `volatile` spares a sync of the whole disk at the end. `index=off` lets two commands share an upper folder.
    // `xino` keeps each file's number steady, which git and build tools rely on.
    let options = format!(
        "lowerdir={},upperdir={},workdir={},userxattr,volatile,index=off,xino=on",
        lower.iter().map(path_to).collect::<Vec<_>>().join(":"),
        path_to(&upper),
        path_to(&work),
    );
    mount("overlay", at, &CString::new(options)?)
}
