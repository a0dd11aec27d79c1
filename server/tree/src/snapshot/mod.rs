//! The state of a tree before a task, and its comparison with the state after.

mod compare;
mod state;
mod take;

pub(crate) use state::RepoStates;
pub use state::Snapshot;
