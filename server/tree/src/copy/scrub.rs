//! Removes from a copy all that its table does not vouch for.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;

use crate::disk::is_real_folder;
use crate::error::{IoContext, Result};
use crate::platform::{self, Stamp};
use crate::rel_path::RelPath;
use crate::scan::{Folder, Folders};
use crate::store::Store;

/// Returns the table of what is left, which does not list what `spares` names.
pub(super) fn scrub(
    store: &Store,
    top: &Path,
    table: &Folders,
    spares: impl Fn(&RelPath) -> bool + Sync,
) -> Result<Folders> {
    let root = RelPath::default();
    if !table.contains_key(&root) || !is_real_folder(top, &root) {
        return store.discard(top).map(|()| Folders::new());
    }
    let scrubber = Scrubber {
        store,
        top,
        table,
        spares: &spares,
        started: platform::now(),
        left: Mutex::default(),
    };
    scrubber.visit(root)?;
    Ok(scrubber.left.into_inner())
}

struct Scrubber<'a> {
    store: &'a Store,
    top: &'a Path,
    table: &'a Folders,
    spares: &'a (dyn Fn(&RelPath) -> bool + Sync),
    started: i64,
    left: Mutex<Folders>,
}

impl Scrubber<'_> {
    fn visit(&self, path: RelPath) -> Result<()> {
        let (folder, known) = (path.under(self.top), &self.table[&path]);
        let mode = known.mode | 0o700;
        if Stamp::at(&folder).cannot("read", &folder)?.mode != mode {
            platform::set_mode(&folder, mode).cannot("write in", &folder)?;
        }
        let (mut files, mut folders, mut is_same) = (Vec::new(), Vec::new(), known.mode == mode);
        for found in fs::read_dir(&folder)
            .and_then(Iterator::collect::<std::io::Result<Vec<_>>>)
            .cannot("list", &folder)?
        {
            let name = found.file_name().into_encoded_bytes();
            let metadata = found.metadata().cannot("list", &folder)?;
            let stamp = platform::stamp(&metadata, || found.path());
            match known.file(&name).filter(|entry| entry.stamp == stamp) {
                Some(entry) if entry.is_proved_by(&stamp) => files.push(entry.clone()),
                Some(entry) if entry.version.is_at(&found.path(), &stamp).unwrap_or(false) => {
                    files.push(crate::scan::Entry {
                        is_settled: stamp.is_settled(self.started),
                        ..entry.clone()
                    });
                    is_same = false;
                }
                _ => match path.join(&name) {
                    inner if metadata.is_dir() && self.table.contains_key(&inner) => {
                        folders.push(inner)
                    }
                    inner if (self.spares)(&inner) => {}
                    _ => self.store.discard(&found.path())?,
                },
            }
        }
        files.sort_unstable_by(|left, right| left.name.cmp(&right.name));
        let is_same = is_same && files.len() == known.files.len();
        self.left
            .lock()
            .insert(path, if is_same { known.clone() } else { Arc::new(Folder { mode, files }) });
        folders.into_par_iter().try_for_each(|inner| self.visit(inner))
    }
}
