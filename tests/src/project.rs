//! A throwaway project for OpenCode to work in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::cleanup::scratch_dir;
use crate::home::write_with_folders;
use crate::host::release_from_shared_host;
use crate::{Output, prerequisites};

pub struct Project {
    parent: TempDir,
    path: PathBuf,
}

impl Project {
    /// A git repository on branch `main`, whose one commit holds `README.md`.
    pub fn new() -> Self {
        Self::named("project")
    }

    /// Like [`Project::new`], in a folder of this name.
    pub fn named(name: &str) -> Self {
        let project = Self::named_without_git(name);
        project.git(&["init", "--initial-branch=main"]);
        project.git(&["config", "user.name", "Test"]);
        project.git(&["config", "user.email", "test@example.com"]);
        project.write("README.md", "# Project\n");
        // OpenCode knows a project by its first commit, so no two may be alike.
        project.commit(&format!("Start {}", project.dir()));
        project
    }

    /// An empty folder.
    pub fn without_git() -> Self {
        Self::named_without_git("project")
    }

    pub fn named_without_git(name: &str) -> Self {
        let parent = scratch_dir("project-");
        let path = parent.path().join(name);
        fs::create_dir(&path).expect("the project's folder");
        Self { parent, path }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The path as text, for a tool's arguments.
    pub fn dir(&self) -> &str {
        self.path.to_str().expect("a UTF-8 path")
    }

    /// A path beside the project, which is removed with it.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.parent.path().join(name)
    }

    /// Writes a file, with its folders.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write_with_folders(self.path.join(path), content.as_ref())
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        match fs::read_to_string(self.path.join(path)) {
            Ok(content) => content,
            Err(error) => panic!("cannot read {path} in {}: {error}", self.dir()),
        }
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path.join(path).symlink_metadata().is_ok()
    }

    /// Runs git without the developer's settings, asserts success and gives its output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let mut command = Command::new(prerequisites::git());
        command.args(arguments).current_dir(&self.path).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        Output::of(&mut command, "").ok()
    }

    /// Commits everything.
    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--message", message]);
    }
}

impl Default for Project {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        if !std::thread::panicking() && self.path.exists() {
            release_from_shared_host(&self.path);
        }
    }
}
