//! Changes to a tree, in the form that is stored and carried out.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::content::Version;
use crate::rel_path::RelPath;

pub(crate) const NEW_FOLDER_MODE: u32 = 0o040755;

/// One path, and what is there before and after.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub path: RelPath,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

/// All that is needed to make or revert a set of changes. Folders come with their modes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Delta {
    pub edits: Vec<Edit>,
    pub created_folders: BTreeMap<RelPath, u32>,
    pub removed_folders: BTreeMap<RelPath, u32>,
}

/// A package that was added to a folder of packages: all that lies at `path`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Package {
    pub path: RelPath,
    pub delta: Delta,
}

impl Delta {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.created_folders.is_empty() && self.removed_folders.is_empty()
    }

    /// Adds changes to other paths. Of a folder that both create, the first mode holds.
    pub fn extend(&mut self, other: Self) {
        self.edits.extend(other.edits);
        for (folder, mode) in other.created_folders {
            self.created_folders.entry(folder).or_insert(mode);
        }
        self.removed_folders.extend(other.removed_folders);
    }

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
