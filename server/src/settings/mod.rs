//! The settings: where their values come from, and their types.

mod file;
mod folders;
mod generated;
mod parse;
mod safety;
mod sources;

pub use file::{ConfigFile, HostEntry};
pub use folders::{expand_home, user_folders};
pub use generated::Settings;
pub use safety::{SandboxChoice, Secrets};
pub use sources::{BY_DEFAULT, Sources};
