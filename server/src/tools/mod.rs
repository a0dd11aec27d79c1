//! The one way into a tool, for every transport and for the command line.

mod arguments;
mod call;
mod caps;
mod generated;
mod running;

pub use call::{Call, Person, Reply, Running};
pub use generated::contracts;
pub use running::{dispatch, run, run_allowed};

pub use crate::surface::find;
