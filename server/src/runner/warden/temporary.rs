//! The shell's temporary folder is private, so the file tools are led there when they name `/tmp`.

use std::path::{Path, PathBuf};

use ocmcp_sandbox::{Mechanism, Sandbox};

use super::{path_text::with_folder_replaced, view::View};
use crate::opencode::Access;

const SHARED: &str = "/tmp";
/// On macOS the first is a link to the second.
const SPELLINGS: [&str; 2] = [SHARED, "/private/tmp"];

pub(super) struct Temporary {
    folder: PathBuf,
    /// The shell finds it as `/tmp`, and not at its own path.
    is_mounted: bool,
}

impl Temporary {
    pub fn of(sandbox: &Sandbox) -> Self {
        let is_mounted = sandbox.mechanism() == Mechanism::Namespaces;
        Self { folder: sandbox.temporary_folder(), is_mounted }
    }

    pub fn holds(&self, real: &Path) -> bool {
        real.starts_with(&self.folder)
    }

    /// Where a path below `/tmp` is for this worker. A file that only the user has can still be read.
    pub fn place_of(&self, view: &View, seen: &Path, access: Access) -> Option<PathBuf> {
        let private = self.folder.join(scratch_name(view, seen)?);
        let is_only_the_users = || private.symlink_metadata().is_err() && seen.exists();
        (access == Access::Edit || !is_only_the_users()).then_some(private)
    }

    /// Without a mount, a command can be led to the files that are there only by its text.
    pub fn in_command(&self, line: &str) -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "/._-+@".contains(c);
        if self.is_mounted || !self.folder.to_string_lossy().chars().all(is_plain) {
            return line.into();
        }
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        entries.fold(line.into(), |line, entry| {
            with_folder_replaced(&line, &Path::new(SHARED).join(entry.file_name()), &entry.path())
        })
    }

    /// A tool's result, with paths that the shell can use.
    pub fn in_result(&self, text: String) -> String {
        match self.is_mounted {
            true => text.replace(&*self.folder.to_string_lossy(), SHARED),
            false => text,
        }
    }
}

/// The part of a path after `/tmp`, unless the project, the home folder or the like lies in the same folder there.
pub(super) fn scratch_name<'a>(view: &View, path: &'a Path) -> Option<&'a Path> {
    let below = |path: &'_ Path| {
        let rest = SPELLINGS.iter().find_map(|shared| path.strip_prefix(shared).ok())?;
        rest.iter().next().map(ToOwned::to_owned)
    };
    let (first, confinement) = (below(path)?, &view.confinement);
    let lists = [&confinement.hidden, &confinement.readable, &confinement.writable];
    let mut known = lists.into_iter().flatten().chain([&view.top]);
    let is_known = known.any(|known| below(known).as_ref() == Some(&first));
    SPELLINGS.iter().find_map(|shared| path.strip_prefix(shared).ok()).filter(|_| !is_known)
}
