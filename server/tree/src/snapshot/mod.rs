//! The state of a tree before a task, and its comparison with the state after.

mod baseline;
mod compare;
mod state;
mod take;

pub(crate) use baseline::baseline_home;
pub use state::Snapshot;
