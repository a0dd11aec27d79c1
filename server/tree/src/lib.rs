//! Everything a delegation does to the user's files: guards, snapshots, undo, locks and worktrees.
//!
//! Knows nothing of MCP or OpenCode. Every function blocks, except [`Store::lock`], which is async and is cancelled
//! by dropping it. The user's repository is only ever read.
//!
//! A task in place is [`Guard::write_root`], [`Store::lock`], [`Store::snapshot`], the work, [`Snapshot::changes`] and
//! [`Store::save_undo`]. An isolated one is [`Store::worktree`], the work, [`Worktree::changes`] and
//! [`Worktree::apply`].

mod changes;
mod content;
mod delta;
mod disk;
mod error;
mod error_code;
mod format;
mod garbage;
mod git;
mod guard;
mod limits;
mod lock;
mod objects;
mod platform;
mod project;
mod recent;
mod rel_path;
mod scan;
mod snapshot;
mod store;
mod worktree;
mod write;

pub use changes::{Change, ChangeKind, Changes, FileDiff};
pub use error::{Error, Result};
pub use garbage::Collected;
pub use git::{GitChange, GitEvent};
pub use guard::{Guard, Scope};
pub use limits::Limits;
pub use lock::TreeLock;
pub use project::Project;
pub use snapshot::Snapshot;
pub use store::Store;
pub use worktree::{Applied, Worktree};
pub use write::Undone;
