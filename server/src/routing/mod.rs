//! Chooses the host, the directory and the model for a call.

mod configured;
mod hosts;
pub mod lists;
pub mod models;
mod models_file;
mod place;
#[cfg(test)]
mod tests;
mod workspaces;

pub use hosts::{DEFAULT, Purpose};
pub use place::Routing;
pub use workspaces::{Client, Workspace};

pub use crate::opencode::open_existing as open;
