//! Changes to a tree, in the form that is stored and carried out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::content::Version;
use crate::rel_path::RelPath;

/// One path, and what is there before and after.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub path: RelPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// All that is needed to make or revert a set of changes. Folders come with their modes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub edits: Vec<Edit>,
    pub created_folders: BTreeMap<RelPath, u32>,
    pub removed_folders: BTreeMap<RelPath, u32>,
}

impl Delta {
    pub fn reversed(&self) -> Self {
        let reverse =
            |edit: &Edit| Edit { path: edit.path.clone(), before: edit.after, after: edit.before };
        Self {
            edits: self.edits.iter().map(reverse).collect(),
            created_folders: self.removed_folders.clone(),
            removed_folders: self.created_folders.clone(),
        }
    }
}
