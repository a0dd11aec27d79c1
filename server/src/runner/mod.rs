//! The one runner behind every prompt. It carries out the steps that `task::course` decides on.

mod admission;
mod changes;
mod check;
mod confinement;
mod drive;
mod engine;
mod plan;
mod project_file;
mod prompts;
mod race;
mod recovery;
mod request;
mod services;
mod sessions;
mod warden;
mod worker;
mod workplace;

pub use changes::part_of_diff;
pub use engine::Engine;
pub use request::{Assignee, Delegation, Request};
pub use sessions::{continue_session, create_session};
pub use warden::ProtectedFiles;
