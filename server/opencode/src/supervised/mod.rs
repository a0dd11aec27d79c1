//! Guarded work on a host.
//!
//! A supervised host is an `opencode serve` of ours on which every session is guarded. Its shell is
//! our own executable, and our plugin asks us over a socket before and after each tool call. On any
//! other host a worker has no shell, and its file tools ask first, so that `vet` can answer.

mod allow_list;
mod arguments;
mod desk;
mod environment;
mod limits;
mod patch;
mod project_config;
mod project_limits;
mod requests;
mod results;
mod run_folder;
mod socket;
mod supervision;
mod vet;

pub(crate) use desk::Desk;
pub(crate) use environment::Environment;
pub use limits::{Access, Edits, REFUSED, Supervisor, WorkerLimits};
pub(crate) use requests::Requests;
pub(crate) use run_folder::RunFolder;
pub(crate) use socket::serve;
pub use socket::{ShellCall, shell_call};
pub use supervision::Supervision;
