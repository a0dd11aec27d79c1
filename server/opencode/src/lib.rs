//! One OpenCode host: its process, its HTTP API and its events, with both dialects in one shape.

mod answers;
mod commands;
mod config;
mod connection;
mod dialect;
mod directories;
mod event;
mod events;
pub mod failures;
mod generated;
mod handover;
mod host;
mod http;
pub mod input;
mod limits;
pub mod local;
mod mcp_servers;
mod message_id;
mod message_parts;
mod path_rules;
mod places;
mod process;
mod readings;
pub mod records;
mod restrictions;
pub mod route;
mod route_runner;
mod rule;
pub mod rules;
pub mod secrets;
mod sessions;
pub mod shaping;
mod site;
mod stream;
mod supervised;
pub mod tool_calls;
pub mod turn;
mod wildcard;

pub use config::ConfigScope;
pub use dialect::Dialect;
pub use generated::routes;
use generated::shapes;
pub use host::Host;
pub use http::Endpoint;
pub use mcp_servers::server_names;
use ocmcp_base::{advice, blocking, cache, error, files, keeper, private, stamps, walk};
pub use path_rules::PathRules;
pub use places::{no_session, open_existing, session_directory};
pub use process::Launch;
pub use site::Site;
pub use supervised::{
    Access, Edits, REFUSED, ShellCall, Supervision, Supervisor, WorkerLimits, shell_call,
};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(7);
    proptest::test_runner::Config {
        rng_seed,
        cases: 1000,
        failure_persistence: None,
        ..Default::default()
    }
}
