//! Fetches the packages that the tests' Python and Rust projects are built with.

use std::{fs, process::Command};

use anyhow::{Context, Result};
use ocmcp_tests::{RUST_MANIFESTS, prerequisites};

use super::once;
use crate::{
    commands::{cargo, succeed},
    workspace_root,
};

/// The caller holds the lock of the tools folder.
pub fn fetch() -> Result<()> {
    let tools = prerequisites::tools_dir();
    let requirements = workspace_root().join("tests/python-requirements.txt");
    let recipe = fs::read_to_string(&requirements)?;
    once(&tools.join(prerequisites::PYTHON_PACKAGES), &recipe, |folder| {
        fs::create_dir_all(folder)?;
        let pip = |arguments: &str| {
            let mut pip = Command::new("python3");
            pip.args(["-m", "pip", "--quiet"]).args(arguments.split(' ')).current_dir(folder);
            pip
        };
        succeed(pip("download --dest=wheels --only-binary=:all: -r").arg(&requirements))
            .context("fetching needs Python 3.11 or later, with pip")?;
        succeed(&mut pip(
            "install --target=installer --no-index --find-links=wheels pip setuptools",
        ))
    })?;
    once(&tools.join(prerequisites::CARGO_HOME), &format!("{RUST_MANIFESTS:?}"), |folder| {
        let project = folder.join("project");
        fs::create_dir_all(project.join("src"))?;
        for (name, text) in RUST_MANIFESTS.into_iter().chain([("src/lib.rs", "")]) {
            fs::write(project.join(name), text)?;
        }
        succeed(cargo(&["fetch", "--locked"]).current_dir(project).env("CARGO_HOME", folder))
    })
}
