//! What every walk through a project leaves out.

use std::path::Path;

use ignore::{WalkBuilder, overrides::OverrideBuilder};

/// Tools fill these in any project, also in one without a `.gitignore`.
const TOOL_FOLDERS: [&str; 12] = [
    ".git",
    ".gradle",
    ".hg",
    ".jj",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".svn",
    ".tox",
    ".venv",
    "__pycache__",
    "node_modules",
];
/// Files that usually hold keys, as `.gitignore` patterns.
const SECRET_FILES: &str = include_str!("secret-files.txt");

/// Whether a tool, and no person, fills this folder.
pub fn is_tool_folder(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| {
        TOOL_FOLDERS.iter().any(|known| name == *known)
            || (name == "target" && folder.join("CACHEDIR.TAG").exists())
    })
}

/// A walk for content that a model may see. It skips what git ignores, tools' folders, files that
/// usually hold keys, the `.gitignore` patterns in `also` (in any letter case), and `except`.
pub fn sources(root: &Path, also: &[&str], except: Option<&Path>) -> WalkBuilder {
    let mut skipped = OverrideBuilder::new(root);
    skipped.case_insensitive(true).expect("it cannot fail");
    for pattern in SECRET_FILES.lines().chain(also.iter().copied()) {
        skipped.add(&format!("!{pattern}")).expect("the patterns are valid");
    }
    let except = except.map(Path::to_owned);
    let mut walk = WalkBuilder::new(root);
    walk.hidden(false)
        .require_git(false)
        .overrides(skipped.build().expect("the patterns are valid"))
        .filter_entry(move |entry| {
            !is_tool_folder(entry.path()) && Some(entry.path()) != except.as_deref()
        });
    walk
}
