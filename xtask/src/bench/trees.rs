//! Projects made of the sources of our dependencies, to which nothing was tuned.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    time::Duration,
};

use ocmcp_tests::{Output, Project, Value};

use super::timed;
use crate::commands::cargo;

/// Each package's files, as their place in a project and on disk. The order is that of the names.
static FILES: LazyLock<Vec<(String, PathBuf)>> = LazyLock::new(|| {
    let mut listing = cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"]);
    let metadata = Output::of(&mut listing, "").json();
    let mut files = Vec::new();
    for package in metadata["packages"].as_array().expect("a list of packages") {
        if let (Value::String(_), Some(manifest)) =
            (&package["source"], package["manifest_path"].as_str())
        {
            let folder = Path::new(manifest).parent().expect("a package's folder");
            list(folder, folder.parent().expect("cargo's folder"), &mut files);
        }
    }
    files.sort();
    files
});

fn list(folder: &Path, top: &Path, files: &mut Vec<(String, PathBuf)>) {
    for path in folder.read_dir().expect("a folder").map(|entry| entry.expect("a file").path()) {
        match path.is_dir() {
            true => list(&path, top, files),
            false => files
                .push((path.strip_prefix(top).expect("a path below").display().to_string(), path)),
        }
    }
}

/// A repository of `count` files whose names end in `ending`, taken evenly from all packages.
pub fn real(count: usize, ending: &str) -> Project {
    let fitting: Vec<_> = FILES.iter().filter(|(name, _)| name.ends_with(ending)).collect();
    let project = Project::new();
    for number in 0..count {
        let (name, path) = fitting[number * fitting.len() / count];
        project.write(name, fs::read(path).expect("a package's file"));
    }
    // Git reads again any file written in the same second as its index.
    std::thread::sleep(Duration::from_millis(1100));
    project.git(&["config", "gc.auto", "0"]);
    project.git(&["config", "core.compression", "1"]);
    project.commit("Add the sources");
    project
}

/// Real source code of about this length.
pub fn source_text(bytes: usize) -> String {
    let sources = FILES.iter().filter(|(name, _)| name.ends_with(".rs"));
    let mut texts = sources.filter_map(|(_, path)| fs::read_to_string(path).ok());
    let mut text = String::new();
    while text.len() < bytes {
        text += &texts.next().expect("enough source code");
    }
    text.truncate(text.floor_char_boundary(bytes));
    text
}

pub fn git_status(project: &Project) -> Duration {
    timed(|| project.git(&["status", "--porcelain"]))
}

pub fn ripgrep(project: &Project, pattern: &str) -> Duration {
    let mut search = Command::new("rg");
    search
        .args(["--no-config", "--hidden", "--glob=!.git", pattern, "."])
        .current_dir(project.path());
    timed(|| assert_ne!(Output::of(&mut search, "").code, Some(2)))
}
