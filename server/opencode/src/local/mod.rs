//! What ocmcp does itself where a dialect has no route and the project is on this machine.

mod config_file;
mod search;

pub use config_file::edit_config;
pub use search::{find_symbol, find_text};
