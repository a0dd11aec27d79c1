//! What the caller decides about a copy.

use std::path::Path;
use std::sync::Arc;

/// How a copy gets the project's ignored folders, such as `node_modules` and `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IgnoredFolders {
    /// The copy lacks them. A sandbox shows them to commands as layers, and what is written there ends up in the copy.
    Layered,
    /// Folders of packages, and what `.worktreeinclude` names, are copied too. The others are left out.
    Cloned,
}

#[derive(Clone)]
pub struct CopyOptions {
    pub ignored: IgnoredFolders,
    /// Whether the copy must lack a file, which is given relative to the top. It is not asked about packages.
    pub withhold: Arc<dyn Fn(&Path) -> bool + Send + Sync>,
}
