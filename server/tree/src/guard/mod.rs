//! Which folders and files a worker may change, and which files it may be sent.

mod entry;
mod folders;
mod protected;
mod resolve;
mod scope;

pub use folders::Guard;
pub(crate) use resolve::{resolve_existing_part, resolve_folder};
pub use scope::Scope;
pub(crate) use scope::locate;
