//! A throwaway home folder, which keeps the developer's own settings out of a test.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use tempfile::TempDir;

use crate::cleanup::scratch_dir;
use crate::services::unreachable_services;

/// Environment variables, by name.
pub type Variables = Vec<(String, OsString)>;

const FOLDERS: [(&str, &str); 5] = [
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_STATE_HOME", ".local/state"),
    ("XDG_CACHE_HOME", ".cache"),
    ("TMPDIR", "tmp"),
];

/// Clones name the same folder, which lasts until the last one is dropped.
#[derive(Clone)]
pub struct Home(Arc<TempDir>);

impl Home {
    pub fn new() -> Self {
        let home = Self(Arc::new(scratch_dir("home-")));
        let folders = FOLDERS.map(|(_, folder)| home.path().join(folder));
        for folder in folders.iter().chain([&home.working_dir()]) {
            fs::create_dir_all(folder).expect("a folder in the home");
        }
        home
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// An empty folder, where programs start unless a test names another.
    pub fn working_dir(&self) -> PathBuf {
        self.path().join("work")
    }

    /// Writes a file such as `.config/ocmcp/config.toml`, with its folders.
    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        write_with_folders(self.path().join(path), content.as_ref())
    }

    /// A whole environment: `PATH`, `HOME`, `TMPDIR`, the XDG folders, and dead ends for outside services.
    pub fn variables(&self) -> Variables {
        let mut variables = vec![
            ("PATH".into(), env::var_os("PATH").unwrap_or_default()),
            ("HOME".into(), self.path().into()),
        ];
        variables
            .extend(FOLDERS.map(|(name, folder)| (name.into(), self.path().join(folder).into())));
        variables.extend(unreachable_services());
        variables
    }
}

impl Default for Home {
    fn default() -> Self {
        Self::new()
    }
}

pub(crate) fn write_with_folders(path: PathBuf, content: &[u8]) -> PathBuf {
    fs::create_dir_all(path.parent().expect("a path inside a folder"))
        .and_then(|()| fs::write(&path, content))
        .unwrap_or_else(|error| panic!("cannot write {}: {error}", path.display()));
    path
}
