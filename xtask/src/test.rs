//! Runs every test.

use std::ffi::OsString;

use anyhow::Result;

use crate::{
    commands::{cargo, succeed},
    fetch::fetch,
};

pub fn run(arguments: &[OsString]) -> Result<()> {
    prepare(arguments.iter().any(|argument| argument == "--release"))?;
    succeed(cargo(&["test", "--workspace"]).args(arguments))
}

/// Fetches what the tests need, and builds ocmcp.
pub fn prepare(is_release: bool) -> Result<()> {
    fetch()?;
    // Naming a test target selects the features of `cargo test`, so dependencies compile once.
    let mut build = cargo(&["build", "--workspace", "--bin", "ocmcp", "--test", "e2e"]);
    succeed(build.args(is_release.then_some("--release")))
}
