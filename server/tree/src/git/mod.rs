//! Reads repositories through the `git` program.

mod blobs;
mod index;
mod repo;
mod stamps;
mod watch;

pub(crate) use index::Index;
pub(crate) use repo::{Repo, run};
pub use watch::{GitChange, GitEvent};
pub(crate) use watch::{Refs, RepoState};
