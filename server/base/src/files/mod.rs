//! Reading and editing files that belong to the user.

mod change;
mod json;
mod lines;

pub use change::{Change, Edited};
pub use json::{JSONC, cst_value, only, parse_json};
