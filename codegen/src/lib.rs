//! Turns the YAML under `spec/` into a checked model, and that into Rust, schemas and reference
//! pages. Knows the names of the server's runtime types, and nothing else about the server.

mod check;
mod conform;
pub mod emit;
pub mod expr;
pub mod format;
mod lines;
mod load;
mod mistakes;
mod model;
pub mod reference;
pub mod schema;

pub use load::{load, load_files};
pub use mistakes::{Mistake, Mistakes, Place, unknown};
pub use model::{Dialect, Entry, Request, Segment, Spec, Support};
