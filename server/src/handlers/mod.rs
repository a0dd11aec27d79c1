//! The hand-written tools. Each translates its arguments, calls one core, and shapes the result.

mod catalog;
mod jobs;
#[cfg(feature = "memory")]
mod memory;
mod sessions;
mod setup;
mod tasks;
mod waiting;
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
