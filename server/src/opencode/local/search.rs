//! Searches a project's files as ripgrep does.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
    time::{Duration, Instant},
};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks::Lossy};
use ignore::{DirEntry, WalkBuilder, overrides::OverrideBuilder};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{
    error::{Code, Result},
    opencode::shaping::text,
};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_PATTERN_BYTES: usize = 10 << 20;
/// Patterns as in `.gitignore`. A search must not turn up a key that nobody asked for.
const SECRET_FILES: &str = include_str!("../../../secret-files.txt");
const SHOWN_LINE_BYTES: usize = 300;
const DECLARING_WORDS: &str = "class|const|def|enum|fn|fun|func|function|interface|let|macro_rules!|mod|module|\
                               namespace|object|protocol|record|static|struct|trait|type|val|var";

pub fn find_text(folder: &Path, args: &Value) -> Result<Value> {
    search(folder, &text(&args["pattern"]), args)
}

pub fn find_symbol(folder: &Path, args: &Value) -> Result<Value> {
    let name: String =
        text(&args["query"]).chars().map(|c| format!(r"\x{{{:x}}}", u32::from(c))).collect();
    // Modifiers may come before the keyword, and Go's receiver after it.
    let pattern =
        format!(r"^\s*([\w()]+\s+)*({DECLARING_WORDS})\*?\s+(\([^)]*\)\s*)?\w*(?i:{name})");
    search(folder, &pattern, args)
}

fn search(folder: &Path, pattern: &str, args: &Value) -> Result<Value> {
    let matcher = RegexMatcherBuilder::new()
        .line_terminator(Some(b'\n'))
        .multi_line(true)
        .size_limit(MAX_PATTERN_BYTES)
        .build(pattern)
        .map_err(|error| {
            Code::InvalidArgument.error(format!("The pattern is not valid: {error}"))
        })?;
    let mut searcher = SearcherBuilder::new();
    searcher.binary_detection(BinaryDetection::quit(0)).heap_limit(Some(MAX_LINE_BYTES));
    let mut secret_files = OverrideBuilder::new(folder);
    let skipped = SECRET_FILES
        .lines()
        .try_fold(secret_files.case_insensitive(true).expect("it cannot fail"), |all, name| {
            all.add(&format!("!{name}"))
        });
    let files = WalkBuilder::new(folder)
        .overrides(skipped.and_then(|all| all.build()).expect("valid patterns"))
        .hidden(false)
        .require_git(false)
        .filter_entry(|entry| entry.file_name() != ".git")
        .sort_by_file_name(Ord::cmp)
        .build()
        .flatten()
        .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));

    let (limit, start) = (args["limit"].as_u64().unwrap_or_default() as usize, Instant::now());
    let found = AtomicUsize::new(0);
    let search_file = |searcher: &mut Searcher, (place, file): (usize, DirEntry)| {
        let path = file.path().strip_prefix(folder).unwrap_or(file.path()).to_string_lossy();
        let mut matches = Vec::new();
        let keep = Lossy(|line, whole: &str| {
            let whole = whole.trim();
            let shown = &whole[..whole.floor_char_boundary(SHOWN_LINE_BYTES)];
            let rest = if shown.len() < whole.len() { "…" } else { "" };
            matches.push(json!({ "path": path, "line": line, "text": format!("{shown}{rest}") }));
            Ok(matches.len() <= limit)
        });
        // One unreadable file is no reason to give up the others.
        _ = searcher.search_path(&matcher, file.path(), keep);
        found.fetch_add(matches.len(), Relaxed);
        (!matches.is_empty()).then_some((place, matches))
    };
    // Files are handed out in order, so the first matches are the same on every run.
    let mut by_file: Vec<_> = files
        .take_while(|_| found.load(Relaxed) <= limit && start.elapsed() <= TIME_LIMIT)
        .enumerate()
        .par_bridge()
        .map_init(|| searcher.build(), search_file)
        .flatten()
        .collect();
    by_file.sort_unstable_by_key(|(place, _)| *place);
    let matches: Vec<Value> =
        by_file.into_iter().flat_map(|(_, found)| found).take(limit).collect();
    let more = start.elapsed() > TIME_LIMIT || found.load(Relaxed) > limit;
    Ok(json!({ "matches": matches, "more": more }))
}
