//! The crate's one error type. It displays its cause, and [`Error::next_step`] says what to do about it.

use ocmcp_base::error::some_of;
use std::io;
use std::path::{Path, PathBuf};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("Cannot {action} {path}: {source}.")]
    Io { action: &'static str, path: PathBuf, source: io::Error },

    #[error("{path} is not an existing folder.")]
    NotAFolder { path: PathBuf },

    #[error("Refusing to write in {path}: it is {reason}.")]
    ProtectedFolder { path: PathBuf, reason: &'static str },

    #[error("{path} is outside the allowed folders ({}).", folders(.allowed))]
    FolderNotAllowed { path: PathBuf, allowed: Vec<PathBuf> },

    #[error("Cannot attach {path}: {reason}.")]
    BadAttachment { path: PathBuf, reason: &'static str },

    #[error("The path {entry:?} {reason}.")]
    BadScope { entry: String, reason: &'static str },

    #[error("The state folder {state} lies inside the project {root}.")]
    StateInsideProject { state: PathBuf, root: PathBuf },

    #[error("{root} has more than {limit} files.")]
    TooManyFiles { root: PathBuf, limit: usize },

    #[error("{root} has more than {} MiB to copy.", .limit >> 20)]
    TooMuchContent { root: PathBuf, limit: u64 },

    #[error("{path} was written in format {found}, and this program reads format {known}.")]
    NewerFormat { path: PathBuf, found: u32, known: u32 },

    #[error("{path} is damaged and was left as it is.")]
    Damaged { path: PathBuf },

    #[error("No changes are recorded for {id}.")]
    NoRecord { id: String },

    #[error("No record remains of how the project was before {id}.")]
    NoBaseline { id: String },

    #[error("The changes of {id} were already undone.")]
    AlreadyUndone { id: String },

    #[error("Nothing was undone, because of later edits to {}.", some_of(.files))]
    EditedSince { files: Vec<String> },

    #[error(
        "Nothing was changed, because no copy of {} was kept (too large, unreadable or gone from git).",
        some_of(.files)
    )]
    ContentNotKept { files: Vec<String> },

    #[error("Nothing was applied, because the project has conflicting edits to {}.", some_of(.files))]
    Conflict { files: Vec<String> },

    #[error("Nothing was applied, because the work would write in a git folder: {}.", some_of(.files))]
    GitEntry { files: Vec<String> },

    #[error("{root} is too large to copy: {reason}.")]
    TooLargeToCopy { root: PathBuf, reason: String },

    #[error("A copy cannot stand in for {root}, since {mount} is mounted inside it.")]
    MountInside { root: PathBuf, mount: PathBuf },

    #[error("No work is held for {id}.")]
    NotHeld { id: String },

    #[error("The work belongs to {other}, but the copy is one of {copied}.")]
    OtherProject { copied: PathBuf, other: PathBuf },

    #[error("{cause} Going back failed too: the replaced files are in {kept}.")]
    RollbackFailed { cause: Box<Error>, kept: PathBuf },

    #[error("`git {command}` failed in {folder}: {detail}.")]
    Git { command: String, folder: PathBuf, detail: String },
}

impl Error {
    /// Whether the project can have no copy, although work in the project itself is possible.
    pub fn rules_out_copy(&self) -> bool {
        matches!(self, Self::TooLargeToCopy { .. } | Self::MountInside { .. })
    }

    /// What the user can do about it, as a full sentence.
    pub fn next_step(&self) -> String {
        let step = match self {
            Self::Io { .. } => "Check the path, its permissions and the free disk space.",
            Self::NotAFolder { .. } => "Pass the project's folder.",
            Self::ProtectedFolder { .. } => "Pass a project's own folder.",
            Self::FolderNotAllowed { .. } => "Use an allowed folder, or add this one to the list.",
            Self::BadAttachment { .. } => {
                "Attach a regular file from the project or an allowed folder."
            }
            Self::BadScope { .. } => {
                "Name a file, folder or glob inside the project, such as \"src\"."
            }
            Self::StateInsideProject { .. } => {
                "Move the state folder elsewhere, or pass a subfolder."
            }
            Self::TooManyFiles { .. } | Self::TooMuchContent { .. } => {
                "List data and generated folders in .gitignore."
            }
            Self::NewerFormat { .. } => "Upgrade the program.",
            Self::Damaged { .. } => "Delete it if you no longer need it.",
            Self::NoRecord { .. } => {
                "Check the id; only a delegation that changed files can be undone, until its record expires."
            }
            Self::NoBaseline { .. } => "Look at the project to see what was changed.",
            Self::AlreadyUndone { .. } => "There is nothing left to do.",
            Self::EditedSince { .. } => "Revert those edits first, or undo by hand.",
            Self::ContentNotKept { .. } => "Make these changes by hand.",
            Self::Conflict { .. } => "Merge the work by hand, or run the task again.",
            Self::GitEntry { .. } => {
                "Run the task again, and tell it to leave git's folders alone."
            }
            Self::TooLargeToCopy { .. } => {
                "Work in the project itself, or list large folders in .gitignore."
            }
            Self::MountInside { .. } => "Work in the project itself.",
            Self::NotHeld { .. } => {
                "Check the id; only work that did not land is held, until it expires."
            }
            Self::OtherProject { .. } => "Start a new task in that project.",
            Self::RollbackFailed { .. } => "Move them back by hand.",
            Self::Git { .. } => "Check that `git status` works there.",
        };
        step.into()
    }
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

fn folders(paths: &[PathBuf]) -> String {
    some_of(&paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>())
}
