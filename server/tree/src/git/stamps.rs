//! Tells whether some of git's files changed, so that git need not be started to find out.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::content::Id;
use crate::disk;
use crate::platform::{self, Stamp};

/// The stamps of some files, and of everything in some folders. The default proves nothing.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Stamps {
    digest: Id,
    is_settled: bool,
}

impl Stamps {
    pub fn of(paths: impl IntoIterator<Item = PathBuf>) -> Self {
        let now = platform::now();
        let mut found = Vec::new();
        paths.into_iter().for_each(|path| collect(&path, &mut found));
        found.sort_by(|left, right| left.0.cmp(&right.0));
        Self {
            digest: Id::of(format!("{found:?}").as_bytes()),
            is_settled: found.iter().all(|(_, stamp)| stamp.is_settled(now)),
        }
    }

    pub fn prove_unchanged(&self, later: &Self) -> bool {
        self.is_settled && self.digest == later.digest
    }
}

fn collect(path: &Path, found: &mut Vec<(PathBuf, Stamp)>) {
    match Stamp::at(path) {
        Ok(stamp) if stamp.is_folder() => {
            disk::list(path).iter().for_each(|inner| collect(inner, found))
        }
        Ok(stamp) => found.push((path.to_owned(), stamp)),
        Err(_) => {}
    }
}
