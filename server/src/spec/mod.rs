//! Everything generated from `spec/`, and the names that the generated code expects.

mod entries;
mod tool;

pub use entries::*;
use serde_json::Value;
pub use tool::*;

pub use crate::tools::{Call, Running};
use crate::{
    error::{Code, Result},
    opencode::{local, route::*, shaping},
    settings::Sources,
    tools::{RouteTool, typed},
};

ocmcp_macros::surface!("../../../spec");
