//! Every form in which callers see a task, those of the servers that ocmcp replaces among them.

pub mod agent_mcp;
pub mod job;
pub mod opencode_delegate;
pub mod report;
mod shape;

pub use shape::{Shape, Shown};
