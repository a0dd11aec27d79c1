//! Writes changes to a project, and takes them back.

pub(crate) mod inspect;
pub(crate) mod record;
pub(crate) mod transaction;
mod undo;

pub use undo::Undone;
