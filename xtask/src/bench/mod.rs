//! Measures the built binary.

mod memory;
mod report;

use std::path::Path;

use anyhow::Result;

pub fn run(data: Option<&Path>, large: bool) -> Result<()> {
    crate::test::fetch()?;
    let mut report = report::Report::default();
    memory::run(data, &mut report)?;
    if large {
        memory::run_large(&mut report)?;
    }
    Ok(())
}
