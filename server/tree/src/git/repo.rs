//! Finds a repository, and runs git in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::format::path_bytes;
use crate::platform::os_name;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Repo {
    /// The folder that holds `.git`.
    #[serde(with = "path_bytes")]
    pub top: PathBuf,
    #[serde(with = "path_bytes")]
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked worktree.
    #[serde(with = "path_bytes")]
    pub common_dir: PathBuf,
}

impl Repo {
    pub fn at(top: &Path) -> Option<Self> {
        let pointer = |file: &Path, prefix: &[u8]| {
            let text = file.is_file().then(|| fs::read(file).ok())??;
            dunce::canonicalize(
                file.parent()?.join(os_name(text.strip_prefix(prefix)?.trim_ascii())),
            )
            .ok()
        };
        let dot_git = top.join(".git");
        let git_dir = pointer(&dot_git, b"gitdir:").unwrap_or(dot_git);
        git_dir.join("HEAD").is_file().then(|| {
            let common_dir =
                pointer(&git_dir.join("commondir"), b"").unwrap_or_else(|| git_dir.clone());
            Self { top: top.to_owned(), git_dir, common_dir }
        })
    }

    pub fn enclosing(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    pub fn run(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        run(&self.top, &self.top, arguments)
    }
}

/// Git in `folder`, kept from looking above `top`, writing to the index, fetching or starting a file monitor.
pub(crate) fn command(top: &Path, folder: &Path) -> Command {
    const REDIRECTS: &str = "GIT_DIR GIT_WORK_TREE GIT_COMMON_DIR GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_NAMESPACE \
                             GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG GIT_DEFAULT_HASH";
    let mut git = Command::new("git");
    git.current_dir(folder)
        .args(["-c", "core.fsmonitor=", "-c", "protocol.allow=never"])
        .stdin(Stdio::null());
    git.envs([
        ("GIT_OPTIONAL_LOCKS", "0"),
        ("GIT_NO_LAZY_FETCH", "1"),
        ("GIT_NO_REPLACE_OBJECTS", "1"),
    ]);
    git.env("GIT_DEFAULT_REF_FORMAT", "files")
        .env("GIT_CEILING_DIRECTORIES", top.parent().unwrap_or(top));
    for name in REDIRECTS.split(' ') {
        git.env_remove(name);
    }
    git
}

pub(crate) fn run(top: &Path, folder: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    let detail = match command(top, folder).args(arguments).output() {
        Ok(output) if output.status.success() => return Ok(output.stdout),
        Ok(output) => match String::from_utf8_lossy(&output.stderr).lines().next() {
            Some(line) => line.to_owned(),
            None => output.status.to_string(),
        },
        Err(error) => error.to_string(),
    };
    Err(Error::Git {
        command: arguments.first().copied().unwrap_or_default().into(),
        folder: folder.into(),
        detail,
    })
}
