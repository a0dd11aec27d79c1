//! What a walk left out, and by which rules.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::ignores::{Ignores, OwnRules};
use crate::git::{Index, Repo};
use crate::rel_path::RelPath;

pub(crate) type Indexes = BTreeMap<RelPath, Arc<Index>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub(super) rules: BTreeMap<RelPath, OwnRules>,
    pub ignored: BTreeSet<RelPath>,
    pub unreadable: BTreeSet<RelPath>,
    /// The folders that have an entry named `.git`, which no walk lists or enters.
    pub with_git: BTreeSet<RelPath>,
    /// The repository that holds the tree is filed under the tree's root.
    pub repos: BTreeMap<RelPath, Repo>,
    /// Too large to store; git can list them again.
    #[serde(skip)]
    pub indexes: Indexes,
}

impl Layout {
    /// Adds what `folder` itself brings to the rules that reach it from above.
    pub(super) fn extend(&self, outer: Ignores, folder: &RelPath) -> Ignores {
        match self.rules.get(folder) {
            Some(own) => outer.with(folder, own, self.indexes.get(folder)),
            None => outer,
        }
    }

    fn rules_around(&self, path: &RelPath) -> Ignores {
        let outermost = self.extend(Ignores::default(), &RelPath::default());
        path.folders().fold(outermost, |rules, folder| self.extend(rules.inside(&folder), &folder))
    }

    pub fn ignores_file(&self, file: &RelPath) -> bool {
        self.rules_around(file).ignores_file(file)
    }

    /// Whether a later walk of `root` would leave out `folder`, which this walk did not enter.
    pub fn skips_folder(&self, root: &Path, folder: &RelPath) -> bool {
        let rules = self.rules_around(folder).inside(folder);
        self.ignored.contains(folder)
            || (rules.ignores_folder(root, folder) && !rules.tracks_folder(folder))
    }
}
