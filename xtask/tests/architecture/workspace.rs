//! The files that the checks read: the project's own, or a few made-up ones.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use crate::source::Crate;

/// Each file's text by its path from the root.
pub struct Workspace(pub BTreeMap<String, String>);

/// Asked at run time, since checkouts that share a target folder also share this binary.
pub fn root() -> PathBuf {
    let package =
        std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&package).parent().expect("xtask lies in the workspace").to_owned()
}

impl Workspace {
    pub fn real() -> Self {
        let root = root();
        let read = |entry: ignore::DirEntry| {
            let path = entry.path().strip_prefix(&root).ok()?.to_str()?.replace('\\', "/");
            let is_read = [".rs", ".toml", ".md"].iter().any(|end| path.ends_with(end));
            is_read.then(|| (path, fs::read_to_string(entry.path()).unwrap()))
        };
        let entries = ignore::WalkBuilder::new(&root).require_git(false).build();
        Self(entries.map(Result::unwrap).filter_map(read).collect())
    }

    pub fn of(files: &[(&str, &str)]) -> Self {
        Self(files.iter().map(|(path, text)| ((*path).into(), (*text).into())).collect())
    }

    /// The crates in this folder and below it.
    pub fn crates_under(&self, folder: &str) -> Vec<Crate> {
        let is_root = |path: &&String| {
            path.starts_with(folder)
                && (path.ends_with("/src/lib.rs") || path.ends_with("/src/main.rs"))
        };
        let crates: Vec<_> =
            self.0.keys().filter(is_root).map(|root| Crate::read(root, &self.0)).collect();
        assert!(!crates.is_empty(), "there is no crate under {folder}");
        crates
    }

    /// The crate of the binary.
    pub fn server(&self) -> Crate {
        Crate::read("server/src/main.rs", &self.0)
    }
}

#[track_caller]
pub fn assert_none(problems: impl IntoIterator<Item = String>) {
    let problems = Vec::from_iter(problems);
    assert!(problems.is_empty(), "\n{}\n", problems.join("\n"));
}
