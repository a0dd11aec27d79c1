//! The one SQLite file, shared by the user's `ocmcp` processes.

mod json;
mod owner;
mod schema;
mod sqlite;

pub use json::Json;
pub use sqlite::Store;
