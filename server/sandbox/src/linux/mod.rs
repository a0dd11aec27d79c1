mod filter;
mod landlock;
mod lasting;
mod mask;
mod mounts;
mod namespaces;
mod ports;
mod spawn;
mod supervisor;
mod view;

pub use landlock::Landlock;
pub use lasting::Lasting;
pub use namespaces::enter_namespaces;
pub use spawn::{prepare_landlock, spawn_in_view, spawn_under_landlock};
