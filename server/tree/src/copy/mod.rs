//! Private copies of a project, leased from a pool, in which workers do their work.
//!
//! Not `git worktree`, which registers itself in the user's repository and shares its branches, stash and hooks.
//!
//! A worker can write anything in a copy. So nothing here runs git in one, or follows a link in one.

mod cloned;
mod contents;
mod git_config;
mod git_folders;
mod ignored;
mod imitate;
mod lease;
mod mounts;
mod options;
mod packages;
mod pool;
mod read;
mod scrub;
mod slot;
mod sync;
mod turn;
mod work;

pub use lease::Lease;
pub use options::{CopyOptions, IgnoredFolders};
pub(crate) use read::changes_in_abandoned_copy;
pub use work::CaughtUp;
