//! Everything generated from `spec/`, and the names that the generated code expects.

mod entries;
mod tool;

pub use entries::*;
use serde_json::Value;
pub use tool::*;

use crate::{
    error::Result,
    opencode::shaping,
    settings::Sources,
    tools::{RouteTool, typed},
};
pub use crate::{
    opencode::routes,
    tools::{Call, Running},
};

ocmcp_macros::surface!("../../../spec");
