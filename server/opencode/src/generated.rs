//! The routes and shapes of `spec/`, and the names that their generated code expects.

use ocmcp_base::error::Code;
use serde_json::Value;

use crate::{local, route::*, shaping};

ocmcp_macros::routes!("../../../spec");
