//! Reads repositories through the `git` program.

mod blobs;
mod head;
mod index;
mod repo;
mod stamps;
mod watch;

pub(crate) use head::Head;
pub(crate) use index::Index;
pub(crate) use repo::{Repo, command};
pub(crate) use stamps::Stamps;
pub use watch::{GitChange, GitEvent};
pub(crate) use watch::{Refs, RepoState};
