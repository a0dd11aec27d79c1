//! The crate's one error type. Each message names the cause and the next step.

use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(
        "Cannot {action} {path}: {source}. Check the path, its permissions and the free disk space."
    )]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    #[error("{path} is not an existing folder. Pass the project's folder.")]
    NotAFolder { path: PathBuf },

    #[error("Refusing to write in {path}: it is {reason}. Pass a project's own folder.")]
    ProtectedFolder { path: PathBuf, reason: &'static str },

    #[error("{path} is outside the allowed folders ({}). Use one of them, or add it to the list.", folders(.allowed))]
    FolderNotAllowed { path: PathBuf, allowed: Vec<PathBuf> },

    #[error(
        "Cannot attach {path}: {reason}. Attach a regular file from the project or an allowed folder."
    )]
    BadAttachment { path: PathBuf, reason: &'static str },

    #[error(
        "The allowed path {entry:?} {reason}. Name a file or folder inside the project, such as \"src\"."
    )]
    BadScope { entry: String, reason: &'static str },

    #[error(
        "The state folder {state} lies inside the project {root}. Move it elsewhere, or pass a subfolder."
    )]
    StateInsideProject { state: PathBuf, root: PathBuf },

    #[error(
        "{root} has more than {limit} files. List generated folders in .gitignore, or pass a subfolder."
    )]
    TooManyFiles { root: PathBuf, limit: usize },

    #[error(
        "{root} has more than {} MiB to copy. List data and generated folders in .gitignore, or pass a subfolder.",
        .limit >> 20
    )]
    TooMuchContent { root: PathBuf, limit: u64 },

    #[error(
        "{path} was written in format {found}, and this program reads format {known}. Upgrade the program."
    )]
    NewerFormat { path: PathBuf, found: u32, known: u32 },

    #[error("{path} is damaged and was left as it is. Delete it if you no longer need it.")]
    Damaged { path: PathBuf },

    #[error(
        "No changes are recorded for {id}. Check the id; only a delegation that changed files can be undone, until its record expires."
    )]
    NoRecord { id: String },

    #[error("The changes of {id} were already undone. There is nothing left to do.")]
    AlreadyUndone { id: String },

    #[error("Nothing was undone, because of later edits to {}. Revert those first, or undo by hand.", names(.files))]
    EditedSince { files: Vec<String> },

    #[error(
        "Nothing was changed, because no copy of {} was kept (too large, unreadable or gone from git). \
         Make these changes by hand.",
        names(.files)
    )]
    ContentNotKept { files: Vec<String> },

    #[error(
        "Nothing was applied, because the project has conflicting edits to {}. Merge the patch {patch} by hand, \
         or run the task again.",
        names(.files)
    )]
    Conflict { files: Vec<String>, patch: PathBuf },

    #[error(
        "{cause} Going back failed too: the replaced files are in {kept}. Move them back by hand."
    )]
    RollbackFailed { cause: Box<Error>, kept: PathBuf },

    #[error("`git {command}` failed in {folder}: {detail}. Check that `git status` works there.")]
    Git { command: String, folder: PathBuf, detail: String },
}

pub(crate) trait IoContext<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn cannot(self, action: &'static str, path: &Path) -> Result<T> {
        self.map_err(|source| Error::Io { action, path: path.to_owned(), source })
    }
}

/// Whether the error says that nothing is at the path.
pub(crate) fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}

fn names(files: &[String]) -> String {
    const SHOWN: usize = 20;
    match files.split_at_checked(SHOWN) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), rest.len())
        }
        _ => files.join(", "),
    }
}

fn folders(paths: &[PathBuf]) -> String {
    names(&paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
}
