//! The limits on input, all well above real use.

use crate::{Error, Result};

/// The size of one note or one query.
pub const TEXT_BYTES: usize = 1 << 20;
pub const CATEGORY_BYTES: usize = 200;
/// A larger `limit` of a search is lowered to this.
pub const HITS: usize = 200;
/// The size of one import.
pub const IMPORT_BYTES: usize = 256 << 20;
/// Larger files are left out of the index.
pub const FILE_BYTES: u64 = 1 << 20;
/// The number of files in one indexed project.
pub const FILES: usize = 200_000;

pub(crate) fn check(what: &'static str, text: &str, limit: usize) -> Result<()> {
    if text.len() > limit {
        return Err(Error::TooLarge { what, size: text.len(), limit });
    }
    if text.trim().is_empty() {
        return Err(Error::Empty(what));
    }
    Ok(())
}
