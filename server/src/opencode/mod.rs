//! One OpenCode host: its process, its HTTP API and its events, with both dialects in one shape.

mod commands;
mod config;
mod connection;
mod directories;
mod event;
mod events;
pub mod failures;
mod handover;
mod host;
mod http;
pub mod input;
pub mod local;
mod process;
pub mod records;
mod restrictions;
pub mod route;
pub mod rules;
pub mod secrets;
mod sessions;
pub mod shaping;
mod site;
pub mod tool_calls;
pub mod turn;

pub use commands::Command;
pub use config::{ConfigScope, server_names};
pub use host::Host;
pub use http::Endpoint;
pub use process::Launch;
pub use site::Site;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Dialect {
    V1,
    V2,
}

impl Dialect {
    pub fn name(self) -> &'static str {
        match self {
            Self::V1 => "1.x",
            Self::V2 => "2.x",
        }
    }
}
