//! Registers the server in an MCP client. Every file is read and edited in memory before any is
//! written, so one that cannot be understood leaves all of them as they were.

mod clients;
mod guidance;
mod json;
mod markers;
mod plan;
mod registration;
mod start;
mod toml;

pub use clients::{Client, Scope};
pub use plan::Plan;
pub use registration::{add, remove};
pub use start::Start;
