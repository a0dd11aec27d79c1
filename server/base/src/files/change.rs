//! One file's new content, and writing it all at once.

use std::{
    fs::{self, Permissions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::lines;
use crate::error::{Code, Error, Result};

/// The cause, for a file that is left alone.
pub type Edited<T = String> = std::result::Result<T, String>;

/// As many as Linux follows.
const MAX_LINKS: usize = 40;

pub struct Change {
    path: PathBuf,
    before: Option<Vec<u8>>,
    after: Option<Vec<u8>>,
    /// `None` gives a new file the usual ones.
    permissions: Option<Permissions>,
    is_private: bool,
}

impl Change {
    /// `edit` sees the text without a byte order mark and with plain line feeds; both are put back.
    /// It gives `None` to delete the file. The result is `None` if nothing would change.
    pub fn edit(
        path: &Path,
        edit: impl FnOnce(&str) -> Edited<Option<String>>,
    ) -> Result<Option<Self>> {
        let before = read(path)?;
        let whole = str::from_utf8(before.as_deref().unwrap_or_default())
            .map_err(|_| left_alone(path, "it is not UTF-8 text"))?;
        let text = lines::plain(whole);
        let edited = edit(&text).map_err(|cause| left_alone(path, cause))?;
        if edited.as_ref() == Some(&text) {
            return Ok(None);
        }
        // Deleting would break the link, or leave its target as it was.
        let edited = edited.or_else(|| path.is_symlink().then(String::new));
        let after = edited.map(|text| lines::styled_as(whole, &text).into_bytes());
        let permissions = fs::metadata(path).ok().map(|file| file.permissions());
        if permissions.as_ref().is_some_and(Permissions::readonly) {
            return Err(left_alone(path, "it is read-only"));
        }
        Ok(Some(Self { path: path.into(), before, after, permissions, is_private: false }))
    }

    pub fn copy(from: &Path, to: &Path) -> Result<Option<Self>> {
        let (before, after) = (read(to)?, read(from)?);
        let permissions = fs::metadata(from).ok().map(|file| file.permissions());
        let change = Self { path: to.into(), before, after, permissions, is_private: false };
        Ok((change.before != change.after).then_some(change))
    }

    /// Has a new file be readable by its owner alone.
    pub fn private_if(self, is_private: bool) -> Self {
        Self { is_private, ..self }
    }

    pub fn describe(&self, is_dry_run: bool) -> String {
        let (planned, done) = match (&self.before, &self.after) {
            (None, _) => ("Would create", "Created"),
            (_, None) => ("Would delete", "Deleted"),
            _ => ("Would update", "Updated"),
        };
        format!("{} {}", if is_dry_run { planned } else { done }, self.path.display())
    }

    pub fn apply(&self) -> Result<()> {
        let failed = |error: io::Error| left_alone(&self.path, error);
        let Some(bytes) = &self.after else {
            fs::remove_file(&self.path).map_err(failed)?;
            // A skill is its folder. One that holds anything else stays.
            if self.path.ends_with("SKILL.md") {
                _ = fs::remove_dir(self.path.with_file_name(""));
            }
            return Ok(());
        };
        let target = link_target(&self.path);
        let draft = self.draft(&target, bytes).map_err(failed)?;
        // Claude Code rewrites its config as it runs.
        if read(&self.path)? != self.before {
            return Err(left_alone(&self.path, "another program has just changed it")
                .next("Run the command again."));
        }
        draft.persist(target).map(drop).map_err(|lost| failed(lost.error))
    }

    fn draft(&self, target: &Path, bytes: &[u8]) -> io::Result<tempfile::NamedTempFile> {
        let folder = target.with_file_name("");
        fs::create_dir_all(&folder)?;
        let mut options = fs::OpenOptions::new();
        if self.is_private || self.permissions.is_some() {
            options = crate::private::file();
        }
        options.write(true).create_new(true);
        let mut draft = tempfile::Builder::new().make_in(folder, |path| options.open(path))?;
        draft.write_all(bytes)?;
        #[cfg(unix)]
        if let Ok(old) = fs::metadata(target) {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Keeps the owner under sudo. Anyone else may not, and owns the file already.
            _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        if let Some(permissions) = &self.permissions {
            draft.as_file().set_permissions(permissions.clone())?;
        }
        draft.as_file().sync_all()?;
        Ok(draft)
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Ok(bytes) => Ok(Some(bytes)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(left_alone(path, error)),
    }
}

/// Unlike `canonicalize`, also finds a target that does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
    std::iter::successors(Some(path.into()), follow).take(MAX_LINKS).last().expect("the path")
}

fn left_alone(path: &Path, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    Code::Conflict
        .error(format!("{} was left alone: {}.", path.display(), cause.trim_end()))
        .next("Correct that and run the command again.")
}
