//! The layer between a copy and its project, which blanks out all of the project but the layered paths.
//!
//! One overlay for the whole copy, unlike a mount for each layered folder, lets a command remove such a folder.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, Mode};

/// Fills the empty folder `mask`. The layered paths must exist in the project.
pub fn write(mask: &Path, project: &Path, layered: &[PathBuf]) -> io::Result<()> {
    let ancestors = ancestors(layered);
    let shown: BTreeSet<&Path> =
        layered.iter().map(PathBuf::as_path).chain(ancestors.iter().copied()).collect();
    for folder in ancestors {
        fs::create_dir_all(mask.join(folder))?;
        let masked = fs::File::open(mask.join(folder))?;
        for entry in fs::read_dir(project.join(folder))? {
            let name = entry?.file_name();
            if !shown.contains(folder.join(&name).as_path()) {
                // To an overlay, the character device 0:0 means that the layers below have no such entry.
                rustix::fs::mknodat(&masked, &name, FileType::CharacterDevice, Mode::empty(), 0)?;
            }
        }
    }
    Ok(())
}

/// An overlay marks a folder that was removed and made again, and then shows nothing of the project in it. A copy
/// outlives its sandbox, so the next one clears those marks.
pub fn reopen_ancestors(copy: &Path, layered: &[PathBuf]) {
    for folder in ancestors(layered) {
        let _ = rustix::fs::lremovexattr(copy.join(folder), "user.overlay.opaque");
    }
}

fn ancestors(layered: &[PathBuf]) -> BTreeSet<&Path> {
    layered.iter().flat_map(|path| path.ancestors().skip(1)).collect()
}
