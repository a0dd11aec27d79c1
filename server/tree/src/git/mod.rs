//! Reads repositories through the `git` program.

mod index;
mod watch;

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use index::Index;
pub use watch::{GitChange, GitEvent};
pub(crate) use watch::{Refs, RepoState};

use crate::content::{Id, Objects, Version};
use crate::error::{Error, IoContext, Result};
use crate::platform::os_name;

#[derive(Clone, Debug)]
pub(crate) struct Repo {
    /// The folder that holds `.git`.
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked worktree.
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

    /// Copies blobs into `objects`, and skips those that git no longer has.
    pub fn copy_blobs(&self, wanted: &[Version], objects: &Objects) -> Result<()> {
        if wanted.is_empty() {
            return Ok(());
        }
        let request: String = wanted.iter().map(|version| format!("{}\n", version.id)).collect();
        let input = objects.scratch_file().and_then(|mut file| {
            file.write_all(request.as_bytes())?;
            file.rewind().map(|()| file)
        });
        let input = input.cannot("list the files to read from", &self.git_dir)?;
        let mut git = command(&self.top, &self.top);
        git.args(["cat-file", "--batch"]).stdin(input).stdout(Stdio::piped()).stderr(Stdio::null());
        let Ok(mut child) = git.spawn() else { return Ok(()) };
        let outcome = child.stdout.take().map(BufReader::new).map_or(Ok(()), |mut output| {
            wanted.iter().try_for_each(|version| match next_blob(&mut output) {
                Ok(Some(content)) if Id::of(&content) == version.id => {
                    objects.put(version, &content)
                }
                _ => Ok(()),
            })
        });
        let _ = child.wait();
        outcome
    }
}

fn next_blob(output: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let Some(size) = header.split_whitespace().nth(2).and_then(|size| size.parse::<u64>().ok())
    else {
        return Ok(None);
    };
    let mut content = Vec::new();
    output.take(size + 1).read_to_end(&mut content)?;
    content.pop();
    Ok(Some(content))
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
