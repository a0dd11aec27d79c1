//! Writes changes to a project, and takes them back.

mod fit;
mod inspect;
#[cfg(all(test, unix))]
mod interrupted;
mod journal;
mod land;
mod record;
mod transaction;
mod undo;

pub(crate) use fit::{Fitted, fit};
pub(crate) use inspect::Inspector;
pub use land::Landed;
pub(crate) use record::Record;
pub use undo::Undone;
