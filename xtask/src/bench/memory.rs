//! Measures memory through its tools.

mod code;
mod notes;
mod prose;
mod retrieval;
mod savings;

use std::path::Path;

use anyhow::Result;
use ocmcp_tests::{Host, Launch};

use super::report;

/// `data` holds a folder for each retrieval set, or is one itself.
pub fn run(host: &Host, scales: &[usize], data: Option<&Path>) -> Result<()> {
    let sets = data.map(retrieval::read_sets).transpose()?.unwrap_or_default();
    report::section("Memory");
    code::embedding();
    for scale in scales {
        code::run(host, 100 * scale);
        notes::run(10_000 * scale)?;
    }
    for set in sets {
        set.score(&notes::store_with(set.notes())?.0);
    }
    savings::long_note()?;
    savings::hybrid_routing();
    Ok(())
}

/// A new home, whose working folder is the project.
fn launch() -> Launch {
    super::ours(Launch::new()).with_embedding_model().env("MCP_INFERENCE_MODEL", "")
}
