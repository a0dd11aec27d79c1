//! Fetches what the tests need, and runs them.

use std::ffi::OsString;
use std::fs::{self, File};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ocmcp_tests::{Dialect, prerequisites};

use crate::workspace_root;

/// Installs the models, the servers and the packages of `tests/package-lock.json`, unless they are there already.
pub fn fetch() -> Result<()> {
    let sources = workspace_root().join("tests");
    let tools = prerequisites::tools_dir();
    fs::create_dir_all(&tools)?;
    // Checkouts may share the target folder.
    let guard = File::create(tools.join("fetch.lock"))?;
    guard.lock()?;
    crate::models::fetch()?;

    let wanted =
        fs::read(sources.join("package-lock.json")).context("cannot read the tests' lock file")?;
    let receipt = tools.join("node_modules/.fetched");
    if fs::read(&receipt).is_ok_and(|fetched| fetched == wanted) {
        return Ok(());
    }

    eprintln!("Fetching the OpenCode hosts and the MCP client into {}", tools.display());
    for file in ["package.json", "package-lock.json"] {
        fs::copy(sources.join(file), tools.join(file))?;
    }
    succeed(
        Command::new("npm")
            .args(["ci", "--ignore-scripts", "--no-audit", "--no-fund"])
            .current_dir(&tools),
    )
    .context(
        "fetching needs Node 20 or later with npm, such as from `apt-get install nodejs npm`",
    )?;
    for dialect in Dialect::ALL {
        // The hosts are optional packages, one per platform, so npm is silent when one fails.
        let host = prerequisites::opencode_path(dialect);
        ensure!(host.exists(), "npm did not install {}", host.display());
    }
    Ok(fs::write(receipt, wanted)?)
}

pub fn run(arguments: &[OsString]) -> Result<()> {
    fetch()?;
    // Naming a test target selects the features of `cargo test`, so dependencies compile once.
    let mut build = cargo(&["build", "--workspace", "--bin", "ocmcp", "--test", "e2e"]);
    succeed(build.args(arguments.iter().filter(|argument| *argument == "--release")))?;
    succeed(cargo(&["test", "--workspace"]).args(arguments))
}

fn cargo(arguments: &[&str]) -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.args(arguments).current_dir(workspace_root());
    // `cargo run` describes xtask in these. Build scripts that watch them would run again.
    for (name, _) in std::env::vars_os() {
        let text = name.to_string_lossy();
        if text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} ended with {status}");
    Ok(())
}
