//! Which folders and files a worker may change, and which files it may be sent.

mod folders;
mod protected;
mod resolve;
mod scope;

pub use folders::Guard;
pub(crate) use resolve::resolve_folder;
pub use scope::Scope;
