//! The tables and argument types that are generated from `spec/`. They are data, and run nothing.

mod entries;
mod tool;

pub use entries::*;
pub use tool::*;

pub use crate::opencode::routes;

ocmcp_macros::tables!("../../../spec");
