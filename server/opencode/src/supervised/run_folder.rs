//! A private folder that lasts as long as one host.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use ocmcp_base::lock::{Access, FileLock, keep_trying};

use crate::{private, stamps};

pub(super) const SOCKET: &str = "socket";
/// OpenCode shows this name to the model, and chooses the shell's arguments by it.
pub(super) const SHELL: &str = "bash";
const IN_USE: &str = "in-use";
/// On macOS. Linux allows 107.
const LONGEST_SOCKET_PATH: usize = 103;

pub(crate) struct RunFolder {
    real: PathBuf,
    /// The same, or a link to it that is short enough for a socket's path.
    reachable: PathBuf,
    _in_use: FileLock,
}

impl RunFolder {
    /// Also gives a lock to hold until the host is ready: of two hosts that create OpenCode's
    /// database at the same moment, one fails.
    pub async fn create(parent: &Path) -> io::Result<(Self, FileLock)> {
        let parent = std::path::absolute(parent)?;
        let lock = parent.join("starting");
        let starting = keep_trying(|| FileLock::attempt(&lock, Access::Exclusive)).await?;
        for folder in fs::read_dir(&parent)?.flatten().map(|entry| entry.path()) {
            if folder.join(IN_USE).exists() && !FileLock::is_held(&folder.join(IN_USE)) {
                remove(&folder);
            }
        }
        let real = parent.join(&stamps::random()[..16]);
        let _in_use = FileLock::wait(&real.join(IN_USE), Access::Exclusive)?;
        Ok((Self { reachable: real.clone(), real, _in_use }, starting))
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.reachable.join(name)
    }

    pub fn write(&self, name: &str, content: &str) -> io::Result<PathBuf> {
        let file = self.real.join(name);
        file.parent().map_or(Ok(()), private::create_folder)?;
        private::file().write(true).truncate(true).open(&file)?.write_all(content.as_bytes())?;
        Ok(file)
    }

    /// Adds the shell, and makes room for the socket beside it.
    pub fn prepare_for_supervising(&mut self) -> io::Result<()> {
        if self.join(SOCKET).as_os_str().len() > LONGEST_SOCKET_PATH {
            self.reachable = short_link(&self.real);
            link(&self.real, &self.reachable)?;
        }
        // Each of these still runs our version after an upgrade has replaced the executable.
        let shell = self.join(SHELL);
        if cfg!(target_os = "linux") {
            return link(Path::new(&format!("/proc/{}/exe", std::process::id())), &shell);
        }
        let ourselves = std::env::current_exe()?.canonicalize()?;
        fs::hard_link(&ourselves, &shell).or_else(|_| fs::copy(&ourselves, &shell).map(drop))
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        remove(&self.real);
    }
}

fn short_link(folder: &Path) -> PathBuf {
    format!("/tmp/ocmcp-{}", folder.file_name().unwrap_or_default().display()).into()
}

fn remove(folder: &Path) {
    _ = fs::remove_file(short_link(folder));
    _ = fs::remove_dir_all(folder);
}

#[cfg(unix)]
fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
}

#[cfg(not(unix))]
fn link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_start_removes_what_a_crash_left_and_spares_what_is_in_use() {
        let state = tempfile::tempdir().unwrap();
        let parent = state.path().join("long".repeat(30));
        let (mut living, _) = RunFolder::create(&parent).await.unwrap();
        living.prepare_for_supervising().unwrap();
        std::os::unix::net::UnixListener::bind(living.join(SOCKET)).unwrap();
        let crashed = parent.join(stamps::random());
        drop(FileLock::wait(&crashed.join(IN_USE), Access::Exclusive).unwrap());

        drop(RunFolder::create(&parent).await.unwrap());
        assert!(!crashed.exists() && living.join(SHELL).is_file());

        let short = living.reachable.clone();
        drop(living);
        assert!(!short.is_symlink());
        assert_eq!(fs::read_dir(&parent).unwrap().count(), 1);
    }
}
