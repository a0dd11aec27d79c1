//! Git's ignore rules, as values that outlive edits to the files they came from.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use parking_lot::Mutex;

use crate::git::{Index, Repo};
use crate::rel_path::RelPath;

/// Tools fill these in any project, also in one without a `.gitignore`.
const TOOL_FOLDERS: [&str; 11] = [
    "node_modules",
    "__pycache__",
    ".venv",
    ".tox",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".gradle",
    ".hg",
    ".svn",
    ".jj",
];

struct Layer {
    base: PathBuf,
    patterns: Arc<Gitignore>,
    outer: Option<Arc<Layer>>,
}

/// What is ignored among the entries of one folder.
#[derive(Clone, Default)]
pub(crate) struct Ignores {
    innermost: Option<Arc<Layer>>,
    index: Option<Arc<Index>>,
    /// The folder is itself ignored, and is walked only for its tracked files.
    everything: bool,
}

impl Ignores {
    /// The rules that reach `folder` from outside it.
    pub fn above(folder: &Path, repo: Option<(&Repo, &Arc<Index>)>) -> Self {
        let global = |base: &Path| match gitconfig_excludes_path() {
            Some(file) => Self::default().with_file(base, &file),
            None => Self::default(),
        };
        let Some((repo, index)) = repo else { return global(folder) };
        let mut rules =
            global(&repo.top).with_file(&repo.top, &repo.common_dir.join("info/exclude"));
        let mut parent = repo.top.clone();
        for name in folder.strip_prefix(&repo.top).into_iter().flatten() {
            rules = rules.with_gitignore(&parent);
            parent.push(name);
            rules.everything = rules.matches(&parent, true);
        }
        if rules.everything && index.is_empty() {
            // The project merely lies in another repository, such as one for dotfiles that ignores `*`.
            return global(folder);
        }
        Self { index: Some(index.clone()), ..rules }
    }

    pub fn with_gitignore(self, folder: &Path) -> Self {
        self.with_file(folder, &folder.join(".gitignore"))
    }

    fn with_file(self, base: &Path, file: &Path) -> Self {
        let text = file.is_file().then(|| fs::read(file).ok()).flatten();
        let Some(patterns) = text.and_then(compile) else { return self };
        Self {
            innermost: Some(Arc::new(Layer {
                base: base.to_owned(),
                patterns,
                outer: self.innermost,
            })),
            ..self
        }
    }

    /// The rules inside a subfolder, or `None` if it need not be walked.
    pub fn enter(&self, root: &Path, folder: &RelPath) -> Option<Self> {
        let path = folder.under(root);
        let is_ignored = self.matches(&path, true);
        let is_tools = TOOL_FOLDERS.iter().any(|name| name.as_bytes() == folder.name())
            || (folder.name() == b"target" && path.join("CACHEDIR.TAG").exists());
        let is_tracked = || self.index.as_ref().is_some_and(|index| index.tracks_folder(folder));
        (!(is_ignored || is_tools) || is_tracked())
            .then(|| Self { everything: is_ignored, ..self.clone() })
    }

    pub fn ignores_file(&self, root: &Path, file: &RelPath) -> bool {
        self.matches(&file.under(root), false)
            && self.index.as_ref().is_none_or(|index| index.id(file).is_none())
    }

    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        self.everything
            || std::iter::successors(self.innermost.as_deref(), |layer| layer.outer.as_deref())
                .filter_map(|layer| {
                    Some(layer.patterns.matched(path.strip_prefix(&layer.base).ok()?, is_folder))
                })
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Remembers its results, since compiling a long file takes as long as walking a small tree.
fn compile(text: Vec<u8>) -> Option<Arc<Gitignore>> {
    const REMEMBERED: usize = 512;
    static COMPILED: Mutex<BTreeMap<Vec<u8>, Arc<Gitignore>>> = Mutex::new(BTreeMap::new());
    if let Some(patterns) = COMPILED.lock().get(&text) {
        return Some(patterns.clone());
    }
    let mut builder = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(&text).trim_start_matches('\u{feff}').lines() {
        // Braces are literal for git. A line that cannot be read ignores nothing, which is the safe side.
        let line = if line.contains('\\') {
            line.into()
        } else {
            line.replace('{', "\\{").replace('}', "\\}")
        };
        let _ = builder.add_line(None, &line);
    }
    let patterns = Arc::new(builder.build().ok()?);
    let mut compiled = COMPILED.lock();
    if compiled.len() >= REMEMBERED {
        compiled.clear();
    }
    compiled.insert(text, patterns.clone());
    Some(patterns)
}
