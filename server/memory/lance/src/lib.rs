//! The LanceDB tables of ocmcp's memory.
//!
//! The interface is not generic and its futures are boxed, so LanceDB's generics are compiled here and nowhere else.

mod database;
mod error;
mod records;
mod table;

pub use database::Database;
pub use error::{Error, Pending};
pub use records::{Chunk, LegacyNote, Vector};
pub use table::{Changes, FORMAT, Table};
