//! Searching and adding to a large store of notes, beside `rg` on its export.

use std::cell::Cell;

use anyhow::{Result, ensure};
use ocmcp_tests::{Launch, Project, Value, json};

use super::{launch, prose};
use crate::bench::{Case, Ways, trees::ripgrep};

/// Imports notes, each a JSON object, and waits for their vectors. Also gives the folder of the export.
pub fn store_with(notes: impl Iterator<Item = Value>) -> Result<(Launch, Project)> {
    let header = json!({ "format": "ocmcp-notes", "version": 1 });
    let lines: String = [header].into_iter().chain(notes).map(|line| format!("{line}\n")).collect();
    let (launch, folder) = (launch(), Project::without_git());
    let file = folder.write("notes.jsonl", lines);
    // This may outlast the harness's patience.
    let output = launch.command().args(["memory", "import"]).arg(file).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && complaint.is_empty(), "the import failed: {complaint}");
    Ok((launch, folder))
}

pub fn run(notes: usize) -> Result<()> {
    let (store, export) =
        store_with((0..notes).map(|number| json!({ "text": prose::sentence(number) })))?;
    let (ways, used) = (Ways::open(store), Cell::new(notes));
    let next = || used.replace(used.get() + 1);
    let floor = || ripgrep(&export, "billing retries invoices");
    for case in [
        Case {
            tool: "search_memory",
            arguments: &|| json!({ "query": prose::question(next()) }),
            proof: "[general]",
        },
        Case {
            tool: "learn_context",
            arguments: &|| json!({ "information": prose::sentence(next()) }),
            proof: "stored",
        },
    ] {
        ways.compare(&format!("`{}`, {notes} notes", case.tool), 20, ("`rg`", &floor), case);
    }
    Ok(())
}
