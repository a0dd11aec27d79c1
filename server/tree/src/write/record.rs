//! The stored form of one task's changes.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::delta::Delta;
use crate::error::Result;
use crate::format::Format;
use crate::platform::os_name;

const FORMAT: Format = Format { kind: "ocmcp-undo", version: 1 };
const FILE: &str = "record";

#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub root: Vec<u8>,
    pub delta: Delta,
    pub undone: bool,
}

impl Record {
    pub fn new(root: &Path, delta: Delta) -> Self {
        Self { root: root.as_os_str().as_encoded_bytes().to_vec(), delta, undone: false }
    }

    pub fn root(&self) -> PathBuf {
        os_name(&self.root).into_owned().into()
    }
}

pub(crate) fn load(folder: &Path) -> Result<Option<Record>> {
    Ok(FORMAT.load(&folder.join(FILE))?.map(|(record, _)| record))
}

pub(super) fn save(folder: &Path, record: &Record) -> Result<()> {
    FORMAT.save(&folder.join(FILE), record).map(drop)
}
