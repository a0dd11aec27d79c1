//! Which `ocmcp` is timed.

use std::{
    path::{Path, PathBuf},
    sync::OnceLock,
};

use anyhow::{Context, Result};
use ocmcp_tests::Launch;

static CHOSEN: OnceLock<PathBuf> = OnceLock::new();

pub fn choose(file: &Path) -> Result<()> {
    let file = file.canonicalize().with_context(|| format!("cannot find {}", file.display()))?;
    CHOSEN.get_or_init(|| file);
    Ok(())
}

/// Without a choice, the launch runs the `ocmcp` that was built beside this program.
pub fn ours(launch: Launch) -> Launch {
    match CHOSEN.get() {
        Some(file) => launch.program(file),
        None => launch,
    }
}
