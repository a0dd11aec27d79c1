//! The hand-written tools. Each translates its arguments, calls one core, and shapes the result.

mod catalog;
mod config;
mod delegation;
mod events;
mod files;
mod history;
mod inputs;
mod jobs;
#[cfg(feature = "memory")]
mod memory;
mod messages;
mod models;
mod projects;
mod providers;
mod sessions;
mod setup;
mod tasks;
pub mod waiting;
mod workers;
mod workspaces;

mod prelude {
    pub use ocmcp_macros::handler;
    pub use serde_json::{Value, json};

    pub use crate::{
        error::{Code, Result},
        spec::{args, routes},
        tools::{Call, Reply},
    };
}
