//! Has the kernel confine the commands of a task.
//!
//! A [`Sandbox`] is a *holder* process that lives as long as its owner keeps a socket open. A process that wants a
//! command run, see [`enter`], hands the holder its standard streams. The holder forks a *runner*, which confines the
//! command, reports how it ended, and stays until everything that the command started has ended too.

mod error;
mod key_stores;
#[cfg(target_os = "linux")]
mod linux;
mod mechanism;
mod policy;
mod probe;
mod refusal;
mod rules;
mod secrets;
#[cfg(unix)]
mod unix;
#[cfg(not(unix))]
mod unsupported;

#[cfg(unix)]
mod caches;
#[cfg(unix)]
mod plan;
#[cfg(unix)]
mod processes;
#[cfg(unix)]
mod python;
#[cfg(unix)]
mod seatbelt;

#[cfg(unix)]
use unix as platform;
#[cfg(not(unix))]
use unsupported as platform;

pub use error::{Error, NOT_RUN};
pub use key_stores::key_stores;
pub use mechanism::Mechanism;
pub use platform::{Sandbox, enter, run_if_asked};
pub use policy::{Policy, Tree};
pub use probe::probe;
pub use refusal::{Refusal, refusal_in};
pub use secrets::without_secrets;
