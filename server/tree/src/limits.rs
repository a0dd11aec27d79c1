//! How large a tree may be.

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A tree with more files and folders, not counting what is in ignored folders, is refused.
    pub files: usize,
    /// A larger file that a task finds in the tree is watched by its size and times alone, and no copy of it is kept.
    pub file_bytes: u64,
    /// A snapshot or a copy of the project that would copy more is refused.
    pub copied_bytes: u64,
    /// How much of its ignored folders a copy may get, where the filesystem cannot share their blocks.
    pub cloned_bytes: u64,
    /// How many copies are kept for reuse, of all projects together.
    pub copies: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            files: 500_000,
            file_bytes: 64 << 20,
            copied_bytes: 4 << 30,
            cloned_bytes: 1 << 30,
            copies: 4,
        }
    }
}
