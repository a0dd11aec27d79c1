//! The stored form of one task's changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::delta::Delta;
use crate::error::{Error, Result};
use crate::format::{Format, path_bytes};
use crate::project::Project;
use crate::rel_path::RelPath;

const FORMAT: Format = Format { kind: "ocmcp-undo", version: 2 };

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub project: Project,
    pub delta: Delta,
    /// The parts of `delta` that are reported by name, and not file by file.
    pub packages: BTreeSet<RelPath>,
    pub undone: bool,
}

/// Format 1, in which a project was its own top.
#[derive(Deserialize)]
struct FirstRecord {
    #[serde(with = "path_bytes")]
    root: PathBuf,
    delta: Delta,
    undone: bool,
}

impl Record {
    pub fn file(folder: &Path) -> PathBuf {
        folder.join("record")
    }

    pub fn load(folder: &Path) -> Result<Option<Self>> {
        let file = Self::file(folder);
        match FORMAT.load(&file) {
            Err(damaged @ Error::Damaged { .. }) => {
                let first = Format { version: 1, ..FORMAT }.load(&file).map_err(|_| damaged)?;
                Ok(first.map(|(FirstRecord { root, delta, undone }, _)| Self {
                    project: Project::new(root.clone(), root),
                    delta,
                    packages: BTreeSet::new(),
                    undone,
                }))
            }
            other => Ok(other?.map(|(record, _)| record)),
        }
    }

    pub fn save(&self, file: &Path) -> Result<()> {
        FORMAT.save(file, self).map(drop)
    }
}
