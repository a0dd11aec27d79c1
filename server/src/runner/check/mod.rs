//! The caller's check: running it, reading its failure, and telling whether the worker changed it.

mod capture;
mod command_line;
mod diagnosis;
mod digest;
mod file_kinds;
mod makefile;
mod manifests;
mod process;
mod scripts;
mod tampering;
mod test_markers;

pub use diagnosis::{diagnose, preflight, setting_for};
pub use digest::digest;
pub use process::{Ran, run};
pub use tampering::{Tampering, programs_named};
pub use test_markers::tests_switched_off;
