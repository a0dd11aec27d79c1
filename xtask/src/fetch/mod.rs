//! Fetches what the tests need into the target folder, once.

mod models;
mod toolchains;

use std::{
    fs::{self, File},
    path::Path,
    process::Command,
};

use anyhow::{Context, Result, ensure};
use ocmcp_tests::{Dialect, prerequisites};

use crate::{
    commands::{npm, succeed},
    workspace_root,
};

pub fn fetch() -> Result<()> {
    let (sources, tools) = (workspace_root().join("tests"), prerequisites::tools_dir());
    fs::create_dir_all(&tools)?;
    // Checkouts may share the target folder.
    let guard = File::create(tools.join("fetch.lock"))?;
    guard.lock()?;

    let lock_file = fs::read_to_string(sources.join("package-lock.json"))
        .context("cannot read the tests' lock file")?;
    once(&tools.join("node_modules"), &lock_file, |_| {
        for file in ["package.json", "package-lock.json"] {
            fs::copy(sources.join(file), tools.join(file))?;
        }
        succeed(
            npm().args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"]).current_dir(&tools),
        )
        .context("fetching needs Node 20 or later, with npm")?;
        for host in Dialect::ALL.map(prerequisites::opencode_path) {
            // The hosts are optional packages, one per platform, so npm is silent when one fails.
            ensure!(host.exists(), "npm did not install {}", host.display());
        }
        Ok(())
    })?;
    from_conda(
        &prerequisites::conformance_node_dir(),
        &[&format!("nodejs={}", prerequisites::CONFORMANCE_NODE)],
    )?;
    toolchains::fetch()?;
    models::fetch()
}

fn from_conda(folder: &Path, packages: &[&str]) -> Result<()> {
    once(folder, &format!("{packages:?}"), |folder| {
        let mut create = Command::new("micromamba");
        create.args([
            "create",
            "--yes",
            "--quiet",
            "--override-channels",
            "--channel=conda-forge",
            "--prefix",
        ]);
        succeed(create.arg(folder).args(packages)).with_context(|| {
            format!(
                "{} come from conda-forge, which needs `micromamba` on PATH",
                packages.join(", ")
            )
        })
    })
}

/// Fills `folder` anew, unless that was completed with the same `recipe`.
fn once(folder: &Path, recipe: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let receipt = folder.join(".fetched");
    if fs::read_to_string(&receipt).is_ok_and(|fetched| fetched == recipe) {
        return Ok(());
    }
    eprintln!("Fetching {}", folder.display());
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fill(folder)?;
    Ok(fs::write(receipt, recipe)?)
}
