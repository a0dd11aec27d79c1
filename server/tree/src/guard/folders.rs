//! Which folders a worker may write in, and which files it may be sent.

use std::path::{Path, PathBuf};

use super::protected;
use super::resolve::{is_inside, resolve_existing_part, resolve_folder};
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub struct Guard {
    home: Option<PathBuf>,
    allowed: Vec<PathBuf>,
}

impl Guard {
    /// An empty list allows every folder that is not protected. No list lifts a protection.
    pub fn new(allowed: Vec<PathBuf>) -> Self {
        Self { home: std::env::home_dir(), allowed }
    }

    /// Replaces the home folder, which is otherwise the current user's.
    pub fn with_home(self, home: impl Into<PathBuf>) -> Self {
        Self { home: Some(home.into()), ..self }
    }

    /// Resolves links in `folder`, and returns it if a worker may write there.
    pub fn write_root(&self, folder: &Path) -> Result<PathBuf> {
        let path = resolve_folder(folder)?;
        self.refuse_protected(&path)?;
        if !self.allowed.is_empty() && !self.is_listed(&path) {
            return Err(Error::FolderNotAllowed { path, allowed: self.allowed.clone() });
        }
        Ok(path)
    }

    /// Fails if a folder that does not exist yet could never be a project.
    pub fn check_new_folder(&self, folder: &Path) -> Result<()> {
        self.refuse_protected(&resolve_existing_part(folder))
    }

    fn refuse_protected(&self, path: &Path) -> Result<()> {
        let home = self
            .home
            .as_deref()
            .map(|home| dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned()));
        protected::reason(path, home.as_deref())
            .map_or(Ok(()), |reason| Err(Error::ProtectedFolder { path: path.into(), reason }))
    }

    /// Resolves `file`, absolute or relative to `project`, and returns it if it may be attached.
    pub fn attachment(&self, project: &Path, file: &Path) -> Result<PathBuf> {
        let project = resolve_folder(project)?;
        let refuse = |reason| Error::BadAttachment { path: file.to_owned(), reason };
        let path = dunce::canonicalize(project.join(file))
            .map_err(|_| refuse("it does not exist or is forbidden"))?;
        if !is_inside(&path, &project) && !self.is_listed(&path) {
            return Err(refuse("it lies outside the project and the allowed folders"));
        }
        if path.is_file() { Ok(path) } else { Err(refuse("it is not a regular file")) }
    }

    /// Resolves the list each time, so that a folder made after start-up counts.
    fn is_listed(&self, path: &Path) -> bool {
        self.allowed
            .iter()
            .filter_map(|folder| dunce::canonicalize(folder).ok())
            .any(|it| is_inside(path, &it))
    }
}
