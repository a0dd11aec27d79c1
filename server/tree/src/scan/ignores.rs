//! Git's ignore rules, as values that outlive edits to the files they came from.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use ocmcp_base::walk::is_tool_folder;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::git::{Index, Repo};
use crate::rel_path::RelPath;

#[derive(Clone, Serialize, Deserialize)]
struct RuleFile {
    /// The way from the folder that the patterns speak of down to the folder that brings them.
    prefix: RelPath,
    text: Arc<str>,
}

/// The rules that one folder brings, weakest first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct OwnRules {
    files: Vec<RuleFile>,
    /// The folder starts a tree or a repository, so no rule from above reaches into it.
    starts_anew: bool,
    is_ignored: bool,
}

impl OwnRules {
    /// For the root of a tree or of a repository in it.
    pub fn from_outside(folder: &Path, repo: Option<(&Repo, &Index)>) -> Self {
        let global = |prefix: &RelPath| {
            let rules = Self { starts_anew: true, ..Self::default() };
            gitconfig_excludes_path()
                .iter()
                .fold(rules, |rules, file| rules.with_file(prefix, file))
        };
        let here = RelPath::default();
        let Some((repo, index)) = repo else { return global(&here) };
        let way = RelPath::between(&repo.top, folder).unwrap_or_default();
        let mut rules = global(&way).with_file(&way, &repo.common_dir.join("info/exclude"));
        let mut outer = Ignores::default().with(&here, &rules.without_prefixes(), None);
        for step in way.folders().chain((!way.is_root()).then(|| way.clone())) {
            let parent = step.parent();
            let file = parent.under(&repo.top).join(".gitignore");
            let own = Self::default().with_file(&way.seen_from(&parent), &file);
            outer = outer.with(&parent, &own.without_prefixes(), None).inside(&step);
            rules.files.extend(own.files);
        }
        if outer.everything && index.is_empty() {
            // The project merely lies in another repository, such as one for dotfiles that ignores `*`.
            return global(&here);
        }
        Self { is_ignored: outer.everything, ..rules }
    }

    fn without_prefixes(&self) -> Self {
        let files =
            self.files.iter().map(|file| RuleFile { prefix: RelPath::default(), ..file.clone() });
        Self { files: files.collect(), ..Self::default() }
    }

    pub fn with_file(mut self, prefix: &RelPath, file: &Path) -> Self {
        if let Some(text) = file.is_file().then(|| fs::read(file).ok()).flatten() {
            self.files.push(RuleFile {
                prefix: prefix.clone(),
                text: String::from_utf8_lossy(&text).into(),
            });
        }
        self
    }
}

struct Layer {
    folder: RelPath,
    prefix: RelPath,
    patterns: Arc<Gitignore>,
    outer: Option<Arc<Layer>>,
}

/// What is ignored among the entries of one folder.
#[derive(Clone, Default)]
pub(super) struct Ignores {
    innermost: Option<Arc<Layer>>,
    index: Option<Arc<Index>>,
    /// The folder is itself ignored, and is walked only for its tracked files.
    everything: bool,
}

impl Ignores {
    pub fn with(mut self, folder: &RelPath, own: &OwnRules, index: Option<&Arc<Index>>) -> Self {
        if own.starts_anew {
            self = Self { innermost: None, index: index.cloned(), everything: own.is_ignored };
        }
        for file in &own.files {
            let (folder, prefix, outer) =
                (folder.clone(), file.prefix.clone(), self.innermost.take());
            self.innermost =
                Some(Arc::new(Layer { folder, prefix, patterns: compile(&file.text), outer }));
        }
        self
    }

    /// The rules that reach into a subfolder.
    pub fn inside(&self, folder: &RelPath) -> Self {
        Self { everything: self.matches(folder, true), ..self.clone() }
    }

    /// Asked of the rules inside `folder`.
    pub fn ignores_folder(&self, root: &Path, folder: &RelPath) -> bool {
        self.everything || is_tool_folder(&folder.under(root))
    }

    pub fn tracks_folder(&self, folder: &RelPath) -> bool {
        self.index.as_ref().is_some_and(|index| index.tracks_folder(folder))
    }

    pub fn ignores_file(&self, file: &RelPath) -> bool {
        self.matches(file, false)
            && self.index.as_ref().is_none_or(|index| index.id(file).is_none())
    }

    fn matches(&self, path: &RelPath, is_folder: bool) -> bool {
        self.everything
            || std::iter::successors(self.innermost.as_deref(), |layer| layer.outer.as_deref())
                .map(|layer| {
                    let path = layer.prefix.join(path.seen_from(&layer.folder).bytes());
                    layer.patterns.matched(path.to_path(), is_folder)
                })
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Remembers its results, since compiling a long file takes as long as walking a small tree.
pub(crate) fn compile(text: &str) -> Arc<Gitignore> {
    const REMEMBERED: usize = 2048;
    static COMPILED: Mutex<BTreeMap<String, Arc<Gitignore>>> = Mutex::new(BTreeMap::new());
    if let Some(patterns) = COMPILED.lock().get(text) {
        return patterns.clone();
    }
    let mut builder = GitignoreBuilder::new(".");
    for line in text.trim_start_matches('\u{feff}').lines() {
        // Braces are literal for git. A line that cannot be read ignores nothing, which is the safe side.
        let line = if line.contains('\\') {
            line.into()
        } else {
            line.replace('{', "\\{").replace('}', "\\}")
        };
        let _ = builder.add_line(None, &line);
    }
    let patterns = Arc::new(builder.build().unwrap_or_else(|_| Gitignore::empty()));
    let mut compiled = COMPILED.lock();
    if compiled.len() >= REMEMBERED {
        compiled.clear();
    }
    compiled.insert(text.into(), patterns.clone());
    patterns
}
