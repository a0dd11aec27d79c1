//! Keeps tasks as durable jobs. One process drives each; any can read it, wait for it or give it an order.

mod board;
pub mod named;
mod orders;
mod run;
mod sessions;
mod table;
mod terms;

pub use board::{Jobs, Resume};
pub use run::{Outcome, Run, abandoned};
pub use table::Table;
pub use terms::Terms;
