//! Private copies of a project, so that write tasks can run side by side.

mod apply;
mod copy;
mod dependencies;
mod leased;
mod mirror;
mod repository;

pub use apply::Applied;
pub use leased::Worktree;
