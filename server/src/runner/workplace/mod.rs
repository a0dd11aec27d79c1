//! Where a writing task's files are: in the user's project, or in a copy of it. Every call blocks.

mod authorship;
mod host_config;
mod in_copy;
mod in_place;
mod place;

pub use host_config::refresh_host_config;
pub use in_copy::{InCopy, already_applied, hold, land};
pub use in_place::{InPlace, save_undo};
pub use place::Workplace;
