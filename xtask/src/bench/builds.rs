//! How long a maintainer waits for cargo.

use std::{fs, time::Duration};

use anyhow::Result;
use ocmcp_tests::Home;

use super::{report, timed};
use crate::{
    commands::{cargo, succeed},
    workspace_root,
};

/// Builds the last commit in a scratch folder, so that neither the checkout nor its target folder is touched.
pub fn run() -> Result<()> {
    report::section("Builds, in the dev profile");
    let scratch = Home::new();
    let (clone, target) = (scratch.path().join("clone"), scratch.path().join("target"));
    succeed(
        std::process::Command::new("git")
            .args(["clone", "--quiet"])
            .arg(workspace_root())
            .arg(&clone),
    )?;
    let build = |flags: &[&str]| -> Result<Duration> {
        let mut command = cargo(&["build", "--quiet", "--locked", "--package", "ocmcp"]);
        command.args(flags).current_dir(&clone).env("CARGO_TARGET_DIR", &target);
        let mut outcome = Ok(());
        let time = timed(|| outcome = succeed(&mut command));
        outcome.map(|()| time)
    };
    let spec = clone.join("spec/tools/session.yaml");
    for (name, flags) in
        [("Without memory", &["--no-default-features"][..]), ("With everything", &[])]
    {
        _ = fs::remove_dir_all(&target);
        let cold = build(flags)?;
        fs::write(
            &spec,
            fs::read_to_string(&spec)?.replacen("description: ", "description: Now ", 1),
        )?;
        report::compare(
            &format!("{name}, after a one-line spec edit"),
            ("cold", cold),
            &[build(flags)?],
        );
    }
    Ok(())
}
