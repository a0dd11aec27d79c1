//! Builds a git folder that reads the objects of the user's repository and shares nothing else with it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::git_config::Config;
use crate::disk::{self, in_folder, write_atomically};
use crate::error::{IoContext, Result, is_absent};
use crate::git::{self, Refs, Repo, Stamps};
use crate::platform;
use crate::rel_path::RelPath;

const COPIED_REFS: [&str; 3] = ["refs/heads", "refs/tags", "refs/remotes"];
/// What git keeps in its folder for itself, beside names in capitals. Anything else may be a filter's, such as its keys.
const GITS_OWN: &str = "objects refs logs hooks index modules worktrees lfs annex svn packed-refs config config.worktree \
                        reftable rr-cache branches remotes description commondir gitdir locked sequencer rebase-merge \
                        rebase-apply gc.pid gc.log lost-found fsmonitor--daemon";
const MOST_HELPER_FILES: usize = 200;
const MOST_HELPER_BYTES: u64 = 4 << 20;

/// The files of the user's that a git folder was built from.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sources {
    files: Vec<OsString>,
    stamps: [Stamps; 2],
}

impl Sources {
    fn of(repo: &Repo, files: Vec<OsString>) -> Self {
        Self {
            stamps: [Refs::stamps(repo, &COPIED_REFS), Stamps::of(files.iter().map(PathBuf::from))],
            files,
        }
    }

    pub fn are_unchanged(&self, repo: &Repo) -> bool {
        let now = Self::of(repo, self.files.clone());
        self.stamps.iter().zip(&now.stamps).all(|(then, now)| then.prove_unchanged(now))
    }
}

/// Keeps git in `folder` from finding a repository above the state folder.
pub(super) fn start_empty(folder: &Path) -> Result<()> {
    skeleton(&folder.join(".git"), &Config::default(), "ref: refs/heads/main\n")
}

fn skeleton(git_dir: &Path, config: &Config, head: &str) -> Result<()> {
    for name in ["objects", "refs"] {
        fs::create_dir_all(git_dir.join(name)).cannot("write in", git_dir)?;
    }
    write_atomically(&git_dir.join("config"), config.text().as_bytes())?;
    write_atomically(&git_dir.join("HEAD"), head.as_bytes())
}

/// Makes the empty `folder`, which no worker has had, a repository with the history, branches and staged files of
/// `source`. Its common folder is reached through `origin`. Git will not look at the tracked files `unlike`.
pub(super) fn imitate(
    source: &Repo,
    origin: &Path,
    unlike: &[RelPath],
    folder: &Path,
) -> Result<Sources> {
    let config = Config::read(source)?;
    let index = source.git_dir.join("index");
    let mut helpers = helper_files(&source.common_dir);
    if source.git_dir != source.common_dir {
        helpers.extend(helper_files(&source.git_dir));
    }
    let watched = config.files.iter().chain(helpers.iter().map(|(file, _)| file)).cloned();
    let watched = watched.chain([
        index.clone(),
        source.common_dir.join("info"),
        source.common_dir.join("shallow"),
    ]);
    let sources = Sources::of(source, watched.map(OsString::from).collect());

    let refs = Refs::read(source, &COPIED_REFS)?;
    let head = match (refs.branch, refs.head) {
        (Some(branch), _) => format!("ref: {branch}\n"),
        (None, Some(commit)) => format!("{commit}\n"),
        (None, None) => {
            format!("ref: {}", String::from_utf8_lossy(&source.run(&["symbolic-ref", "HEAD"])?))
        }
    };
    let git_dir = folder.join(".git");
    skeleton(&git_dir, &config, &head)?;
    let packed: String = refs.all.iter().map(|(name, id)| format!("{id} {name}\n")).collect();
    write_atomically(&git_dir.join("packed-refs"), packed.as_bytes())?;
    write_atomically(
        &git_dir.join("objects/info/alternates"),
        origin.join("objects").as_os_str().as_encoded_bytes(),
    )?;

    // Git trusts no file that is as new as its index. It compares whole seconds here, so the time is rounded down.
    let indexed =
        platform::Stamp::at(&index).map(|stamp| stamp.modified - stamp.modified % 1_000_000_000);
    for (file, name) in helpers.into_iter().chain([(index, "index".into())]) {
        let to = git_dir.join(name);
        match in_folder(to.parent().unwrap_or(&to), || fs::copy(&file, &to)) {
            Err(error) if is_absent(&error) => {}
            other => drop(other.cannot("copy", &file)?),
        }
    }
    for paths in unlike.chunks(100) {
        let mut git = git::command(folder, folder);
        git.args(["update-index", "--skip-worktree", "--"])
            .args(paths.iter().map(RelPath::to_path));
        // Without this, the files merely show in `git status`.
        let _ = git.output();
    }
    if let Ok(time) = indexed {
        platform::set_modified(&git_dir.join("index"), platform::time(time))
            .cannot("write in", &git_dir)?;
    }
    Ok(sources)
}

/// The small files in a git folder that the copy gets as they are, each with its name there.
fn helper_files(git_dir: &Path) -> Vec<(PathBuf, PathBuf)> {
    let mut all = Vec::new();
    for entry in disk::list(git_dir) {
        let name = entry.file_name().unwrap_or_default().to_string_lossy();
        let is_gits_own = GITS_OWN.split(' ').any(|own| own == name)
            || name.ends_with(".lock")
            || name.chars().all(|letter| letter.is_ascii_uppercase() || letter == '_');
        let is_needed = name.starts_with("sharedindex.") || name == "shallow" || name == "info";
        let mut files = Vec::new();
        if !is_gits_own && collect(&entry, &mut files) {
            let bytes: u64 =
                files.iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
            all.extend(files.into_iter().filter(|_| is_needed || bytes <= MOST_HELPER_BYTES));
        }
    }
    all.into_iter()
        .filter_map(|file| Some((file.clone(), file.strip_prefix(git_dir).ok()?.to_owned())))
        .collect()
}

/// Returns false once there are too many files.
fn collect(path: &Path, files: &mut Vec<PathBuf>) -> bool {
    if path.is_file() {
        files.push(path.to_owned());
    }
    files.len() <= MOST_HELPER_FILES
        && (path.is_symlink() || disk::list(path).iter().all(|it| collect(it, files)))
}
