//! Reads a tree into a table of its files, and keeps such tables between runs.

mod cache;
mod capture;
mod ignores;
mod layout;
mod saved;
mod table;
mod walk;

pub(crate) use cache::{Cached, RecentTrees, prune_objects};
pub(crate) use capture::{Capture, Look};
pub(crate) use ignores::compile;
pub(crate) use layout::Layout;
pub(crate) use saved::{Difference, Saved};
pub(crate) use table::{Entry, Folder, Folders, Kept, apply, compare, find, remove};
pub(crate) use walk::{Listing, Rules, walk, walk_all};
