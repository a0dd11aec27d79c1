//! Writes the specs as Rust, in four parts, so that each is expanded in the layer that it belongs
//! to. The output names runtime types, which the including module imports.

mod arguments;
mod catalog;
mod dispatch;
mod expressions;
mod guidance;
mod routes;
mod settings;
mod tables;
mod tokens;
mod tools;

pub use dispatch::dispatch;
pub use routes::routes;
pub use settings::settings;
pub use tables::tables;
pub use tokens::type_name;
