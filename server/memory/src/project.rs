//! Which project a folder belongs to.

use std::{
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use crate::{Error, Result};

/// A git checkout, or else a plain folder.
#[derive(Clone, Debug)]
pub struct Project {
    root: PathBuf,
    /// Notes are written under the first and read under all, so adding a remote hides none.
    scopes: Vec<String>,
}

impl Project {
    pub(crate) fn locate(folder: &Path) -> Result<Self> {
        let folder = folder.canonicalize().map_err(|error| Error::path(folder, error))?;
        if !folder.is_dir() {
            return Err(Error::path(&folder, "it is not a folder"));
        }
        // A repository of dot files at home does not make one project of everything below it.
        let Some(root) =
            folder.ancestors().find(|above| above.join(".git").exists() && !is_home_or_root(above))
        else {
            return Ok(Self { scopes: vec![folder_scope(&folder)], root: folder });
        };
        let remote = git(root, &["config", "--get", "remote.origin.url"])?;
        // Worktrees share the notes of their main checkout.
        let common = git(root, &["rev-parse", "--git-common-dir"])?
            .and_then(|path| root.join(path).canonicalize().ok());
        let main = common
            .as_deref()
            .filter(|path| path.ends_with(".git"))
            .and_then(Path::parent)
            .unwrap_or(root);
        let scopes =
            remote.map(|url| remote_scope(&url)).into_iter().chain([folder_scope(main)]).collect();
        Ok(Self { root: root.to_owned(), scopes })
    }

    /// The folder that is indexed, and that the paths of hits are relative to.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Desktop clients start their servers in one of these, whatever the user works on.
    pub fn is_home_or_root(&self) -> bool {
        is_home_or_root(&self.root)
    }

    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or(self.root.as_os_str()).to_string_lossy().into_owned()
    }

    /// What the project's notes are stored under: `git:HOST/PATH` of its `origin`, or else `dir:PATH`.
    pub fn scope(&self) -> &str {
        &self.scopes[0]
    }

    pub(crate) fn scopes(&self) -> &[String] {
        &self.scopes
    }

    pub(crate) fn sees(&self, scope: &str) -> bool {
        scope == crate::notes::GLOBAL || self.scopes.iter().any(|own| own == scope)
    }
}

fn is_home_or_root(folder: &Path) -> bool {
    folder.parent().is_none()
        || std::env::home_dir()
            .and_then(|home| home.canonicalize().ok())
            .is_some_and(|home| home == folder)
}

fn git(root: &Path, arguments: &[&str]) -> Result<Option<String>> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(root).env_remove("GIT_DIR").stdin(Stdio::null());
    let output = command.output().map_err(|error| Error::Git(error.to_string()))?;
    Ok(output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned()))
}

fn folder_scope(folder: &Path) -> String {
    format!("dir:{}", folder.display())
}

/// The same for the SSH and HTTPS addresses of a repository, and free of credentials.
fn remote_scope(url: &str) -> String {
    let (authority, path) = match url.split_once("://") {
        Some((_, rest)) => rest.split_once('/').unwrap_or((rest, "")),
        None => url.split_once(':').unwrap_or(("", url)),
    };
    let host =
        authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or_default();
    format!("git:{host}/{}", path.trim_matches('/').trim_end_matches(".git")).to_lowercase()
}

#[test]
fn every_address_of_a_repository_gives_one_scope() {
    for url in [
        "git@example.com:Team/app.git",
        "https://me:token@example.com/team/app/",
        "ssh://git@example.com:22/team/app",
    ] {
        assert_eq!(remote_scope(url), "git:example.com/team/app");
    }
}
