//! Guarded delegation.

mod changes;
mod command_line;
mod isolation;
mod models;
mod named;
mod reading;
mod real_models;
mod report;

use crate::support::*;
