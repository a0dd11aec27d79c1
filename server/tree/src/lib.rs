//! Everything a delegation does to the user's files: guards, snapshots, copies, landing, undo and locks.
//!
//! Knows nothing of MCP or OpenCode. Every function blocks, except [`Store::lock_as`], which is async and is cancelled
//! by dropping it. The user's repository is only ever read.
//!
//! A task in a copy is [`Guard::write_root`], [`Store::lease`], the work, [`Lease::changes`], [`Lease::catch_up`], then
//! [`Store::land`] or [`Store::hold`], and after the reply [`Lease::release`]. One in place is [`Store::snapshot`], the
//! work, [`Snapshot::changes`] and [`Store::save_undo`].
//!
//! The *top* of a project is the folder of the repository that tracks it, or else its own. All of the top is watched,
//! copied and locked. A path in a `String` is spelled as seen from the project, such as `../config/c`.

mod baseline;
mod changes;
mod content;
mod copy;
mod delta;
mod disk;
mod error;
mod error_code;
mod format;
mod garbage;
mod git;
mod guard;
mod held;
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
mod write;

pub use changes::{Change, ChangeKind, Changes, FileDiff};
pub use copy::{CaughtUp, CopyOptions, IgnoredFolders, Lease};
pub use error::{Error, Result};
pub use garbage::Collected;
pub use git::{GitChange, GitEvent};
pub use guard::{Guard, Scope};
pub use held::{Held, Patch};
pub use limits::Limits;
pub use lock::TreeLock;
pub use project::Project;
pub use snapshot::Snapshot;
pub use store::Store;
pub use write::{Landed, Undone};
