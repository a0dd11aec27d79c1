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
mod error;
mod error_code;
mod git;
mod guard;
mod lock;
mod platform;
mod rel_path;
mod snapshot;
mod state;
mod undo;
mod worktree;

pub use changes::{Change, ChangeKind, Changes};
pub use error::{Error, Result};
pub use git::{GitChange, GitEvent};
pub use guard::{Guard, Scope};
pub use lock::TreeLock;
pub use snapshot::Snapshot;
pub use state::{Collected, Limits, Store};
pub use undo::Undone;
pub use worktree::{Applied, Worktree};
