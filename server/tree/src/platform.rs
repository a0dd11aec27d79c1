//! File operations that differ between Unix and Windows.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

pub(crate) use imp::*;

/// The mode of every symbolic link. Modes use Unix's numbers on all platforms.
pub(crate) const LINK_MODE: u32 = 0o120000;

/// What the filesystem says of a file without reading it. Times are nanoseconds since 1970.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    pub mode: u32,
    pub inode: u64,
    pub modified: i64,
    /// Unlike `modified`, ordinary programs cannot set this back.
    pub changed: i64,
}

impl Stamp {
    pub fn at(path: &Path) -> io::Result<Self> {
        Ok(stamp(&fs::symlink_metadata(path)?, || path.to_owned()))
    }

    pub fn is_folder(&self) -> bool {
        self.mode & 0o170000 == 0o040000
    }

    pub fn is_file(&self) -> bool {
        self.mode & 0o170000 == 0o100000
    }

    /// Whether any write after `now` must give another stamp. A write in the same clock tick would not.
    pub fn is_settled(&self, now: i64) -> bool {
        const SECOND: i64 = 1_000_000_000;
        let tick = if self.changed % SECOND == 0 { 3 * SECOND } else { SECOND / 20 };
        self.changed.saturating_add(tick) < now
    }
}

pub(crate) fn now() -> i64 {
    nanoseconds(SystemTime::now())
}

fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

pub(crate) fn time(nanoseconds: i64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds.max(0) as u64)
}

/// An overlay marks a folder that was deleted and made again, and then shows nothing of the project in it.
pub(crate) fn clear_overlay_mark(_folder: &Path) {
    #[cfg(target_os = "linux")]
    let _ = rustix::fs::lremovexattr(_folder, "user.overlay.opaque");
}

pub(crate) fn link_target(link: &Path) -> io::Result<Vec<u8>> {
    Ok(fs::read_link(link)?.into_os_string().into_encoded_bytes())
}

/// Removes whatever is at `path`, also a folder that a tool left read-only. It follows no link.
pub(crate) fn remove_any(path: &Path) -> io::Result<()> {
    fn unlock(folder: &Path) {
        let _ = set_mode(folder, 0o700);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                unlock(&entry.path());
            }
        }
    }
    let removed = match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            unlock(path);
            fs::remove_dir_all(path)
        }),
        // Windows removes a link to a folder as a folder.
        Ok(_) => fs::remove_file(path).or_else(|error| fs::remove_dir(path).map_err(|_| error)),
        Err(error) => Err(error),
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

#[cfg(unix)]
mod imp {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::PathBuf;

    use rustix::fs::{AtFlags, Mode, OFlags, Timespec, Timestamps};

    use super::*;

    pub fn os_name(bytes: &[u8]) -> Cow<'_, OsStr> {
        Cow::Borrowed(OsStr::from_bytes(bytes))
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        if metadata.is_symlink() { LINK_MODE } else { metadata.mode() }
    }

    pub fn stamp(metadata: &Metadata, _path: impl FnOnce() -> PathBuf) -> Stamp {
        let join =
            |seconds: i64, nanos: i64| seconds.wrapping_mul(1_000_000_000).wrapping_add(nanos);
        Stamp {
            size: metadata.len(),
            mode: mode(metadata),
            inode: metadata.ino(),
            modified: join(metadata.mtime(), metadata.mtime_nsec()),
            changed: join(metadata.ctime(), metadata.ctime_nsec()),
        }
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        fs::set_permissions(path, fs::Permissions::from_mode(mode & 0o7777))
    }

    /// Follows no link.
    pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
        let since = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        let time = Timespec { tv_sec: since.as_secs() as _, tv_nsec: since.subsec_nanos() as _ };
        let times = Timestamps { last_access: time, last_modification: time };
        Ok(rustix::fs::utimensat(rustix::fs::CWD, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// Keeps a server that runs as root from taking over the files it restores. Others may not, and need not.
    pub fn copy_owner(from: &Path, to: &Path) {
        if let Ok(owner) = fs::symlink_metadata(from) {
            let _ = std::os::unix::fs::lchown(to, Some(owner.uid()), Some(owner.gid()));
        }
    }

    /// Neither follows a link nor waits on a pipe that took the file's place.
    pub fn open_plain(path: &Path) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
    }

    pub fn symlink(target: &[u8], link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(os_name(target), link)
    }
}

#[cfg(windows)]
mod imp {
    use std::os::windows::fs::{OpenOptionsExt, symlink_dir, symlink_file};
    use std::os::windows::io::AsRawHandle;
    use std::path::PathBuf;

    use windows_sys::Win32::Storage::FileSystem::{
        FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
        FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandleEx,
    };

    use super::*;

    pub fn os_name(bytes: &[u8]) -> Cow<'_, OsStr> {
        Cow::Owned(String::from_utf8_lossy(bytes).into_owned().into())
    }

    pub fn mode(metadata: &Metadata) -> u32 {
        match metadata {
            _ if metadata.is_symlink() => LINK_MODE,
            _ if metadata.is_dir() => 0o040755,
            _ if metadata.permissions().readonly() => 0o100444,
            _ => 0o100644,
        }
    }

    pub fn stamp(metadata: &Metadata, path: impl FnOnce() -> PathBuf) -> Stamp {
        let modified = metadata.modified().map_or(0, nanoseconds);
        let changed = change_time(&path()).unwrap_or(modified);
        Stamp { size: metadata.len(), mode: mode(metadata), inode: 0, modified, changed }
    }

    fn change_time(path: &Path) -> Option<i64> {
        const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
        let flags = FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_BACKUP_SEMANTICS;
        let file = File::options()
            .access_mode(FILE_READ_ATTRIBUTES)
            .custom_flags(flags)
            .open(path)
            .ok()?;
        let mut info = FILE_BASIC_INFO::default();
        let size = size_of::<FILE_BASIC_INFO>() as u32;
        // SAFETY: the handle is open, and `info` is the structure of that size which `FileBasicInfo` fills.
        let done = unsafe {
            GetFileInformationByHandleEx(
                file.as_raw_handle(),
                FileBasicInfo,
                (&raw mut info).cast(),
                size,
            )
        };
        (done != 0 && info.ChangeTime != 0)
            .then(|| (info.ChangeTime - TICKS_BEFORE_1970).saturating_mul(100))
    }

    pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
        let mut permissions = fs::metadata(path)?.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    }

    /// Follows no link.
    pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
        let flags = FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_BACKUP_SEMANTICS;
        File::options()
            .access_mode(FILE_WRITE_ATTRIBUTES)
            .custom_flags(flags)
            .open(path)?
            .set_modified(time)
    }

    /// New files inherit their folder's access list.
    pub fn copy_owner(_from: &Path, _to: &Path) {}

    pub fn open_plain(path: &Path) -> io::Result<File> {
        File::open(path)
    }

    pub fn symlink(target: &[u8], link: &Path) -> io::Result<()> {
        let target = os_name(target);
        let to_folder = link.with_file_name(&target).is_dir();
        if to_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_settles_only_after_its_filesystems_clock_tick() {
        let changed_at =
            |changed| Stamp { size: 1, mode: 0o100644, inode: 1, modified: 0, changed };
        assert!(!changed_at(10_000_000_001).is_settled(10_010_000_000));
        assert!(changed_at(10_000_000_001).is_settled(10_100_000_000));
        assert!(
            !changed_at(10_000_000_000).is_settled(12_000_000_000),
            "whole seconds suggest a coarse clock"
        );
        assert!(
            !changed_at(99_000_000_001).is_settled(10_000_000_000),
            "a time in the future proves nothing"
        );
    }
}
