mod confine;
mod enter;
mod holder;
mod hook;
mod runner;
mod sandbox;
mod wire;

pub use enter::enter;
pub use hook::run_if_asked;
pub use sandbox::Sandbox;
