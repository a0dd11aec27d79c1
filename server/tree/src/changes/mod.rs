//! What a task changed.

mod change;
mod describe;
mod discarded;
mod lines;
mod merge;
mod patch;
mod renames;
mod set;
mod stat;

pub use change::{Change, ChangeKind, FileDiff};
pub(crate) use merge::merge;
pub use set::Changes;
pub(crate) use set::Heads;
