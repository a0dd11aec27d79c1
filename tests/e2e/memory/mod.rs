//! Project memory, on real stores. A server's working folder is its project unless a test names one.

mod code;
mod command_line;
mod context7;
mod embedders;
mod notes;
mod refinement;
mod stores;

use std::path::{Path, PathBuf};

use crate::support::*;

const SESSIONS: &str = "Login sessions expire after thirty minutes without activity.";
const DEPLOYS: &str = "We deploy to production on Tuesdays.";
/// Shares no word with `SESSIONS`, which answers it.
const SIGN_OUT_QUESTION: &str = "When is an idle user signed out?";

/// Gives the note's id.
#[track_caller]
fn learn(mcp: &Mcp, text: &str) -> String {
    mcp.call("learn_context", json!({ "information": text })).ok()["id"].as_str().unwrap().into()
}

#[track_caller]
fn search(mcp: &Mcp, query: &str) -> String {
    mcp.call("search_memory", json!({ "query": query })).ok_text().into()
}

#[track_caller]
fn refine(mcp: &Mcp, prompt: &str) -> String {
    mcp.call("refine_prompt", json!({ "prompt": prompt })).ok_text().into()
}

fn best_hit(listing: &str) -> &str {
    listing.split("\n---\n").next().unwrap()
}

#[track_caller]
fn assert_lacks(text: impl ToString, part: &str) {
    assert!(!text.to_string().contains(part), "`{part}` is in: {}", text.to_string());
}

/// Each file below `folder`, by its path from there, with its content.
fn files_in(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let (mut files, mut pending) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files
                .push((path.strip_prefix(folder).unwrap().into(), std::fs::read(&path).unwrap())),
        }
    }
    files.sort();
    files
}
