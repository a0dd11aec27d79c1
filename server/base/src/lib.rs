//! What every layer of ocmcp needs. It knows nothing of MCP, OpenCode or the settings.

pub mod advice;
pub mod cache;
pub mod error;
pub mod files;
pub mod keeper;
pub mod lock;
pub mod private;
pub mod stamps;
mod threads;
pub mod walk;

pub use threads::blocking;
