//! Chooses the host, the directory and the model for a call.

mod configured;
mod hosts;
pub mod models;
mod place;
#[cfg(test)]
mod tests;
mod workspaces;

pub use hosts::DEFAULT;
pub use place::Routing;
pub use workspaces::{Client, Workspace};

pub use crate::opencode::open_existing as open;
