//! Searches a project's files as ripgrep does.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks::Lossy};
use ignore::WalkState;
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::{
    error::{Code, Result},
    shaping::text,
};

const TIME_LIMIT: Duration = Duration::from_secs(20);
const MAX_LINE_BYTES: usize = 16 << 20;
const MAX_PATTERN_BYTES: usize = 10 << 20;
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
    let walk = crate::walk::sources(folder, &[], None).build_parallel();

    let (limit, start) = (args["limit"].as_u64().unwrap_or_default() as usize, Instant::now());
    // By path and line, so that the first matches are the same on every run. One more than wanted tells of others.
    let first = Mutex::new(BTreeMap::<(PathBuf, u64), String>::new());
    let comes_too_late = |path: &Path| {
        let first = first.lock();
        first.len() > limit && first.last_key_value().is_some_and(|((last, _), _)| path > last)
    };
    walk.run(|| {
        let (mut searcher, matcher, first) = (searcher.build(), matcher.clone(), &first);
        Box::new(move |entry| {
            // One unreadable file is no reason to give up the others.
            let Ok(entry) = entry else { return WalkState::Continue };
            if comes_too_late(entry.path()) {
                return WalkState::Skip;
            }
            let keep = Lossy(|line, whole: &str| {
                let (mut first, place) = (first.lock(), (entry.path().to_owned(), line));
                first.insert(place.clone(), shortened(whole.trim()));
                Ok(first.len() <= limit + 1
                    || first.pop_last().is_some_and(|(last, _)| last != place))
            });
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                _ = searcher.search_path(&matcher, entry.path(), keep);
            }
            if start.elapsed() > TIME_LIMIT { WalkState::Quit } else { WalkState::Continue }
        })
    });
    let first = first.into_inner();
    let more = start.elapsed() > TIME_LIMIT || first.len() > limit;
    let describe = |((path, line), text): ((PathBuf, u64), String)| {
        let path = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
        json!({ "path": path, "line": line, "text": text })
    };
    Ok(
        json!({ "matches": first.into_iter().take(limit).map(describe).collect::<Value>(), "more": more }),
    )
}

fn shortened(line: &str) -> String {
    let shown = &line[..line.floor_char_boundary(SHOWN_LINE_BYTES)];
    format!("{shown}{}", if shown.len() < line.len() { "…" } else { "" })
}

#[test]
fn the_first_matches_by_path_are_given_whichever_thread_finds_them() {
    let folder = tempfile::TempDir::new().unwrap();
    for number in 100..400 {
        let inner = folder.path().join((number / 10).to_string());
        std::fs::create_dir_all(&inner).unwrap();
        std::fs::write(inner.join(number.to_string()), "hit\nmiss\nhit\n").unwrap();
    }
    let found =
        |limit| find_text(folder.path(), &json!({ "pattern": "hit", "limit": limit })).unwrap();

    let (all, some) = (found(600), found(45));

    assert_eq!((&all["more"], &some["more"]), (&json!(false), &json!(true)));
    assert_eq!(some["matches"], json!(all["matches"].as_array().unwrap()[..45]));
    assert_eq!(some["matches"][44], json!({ "path": "12/122", "line": 1, "text": "hit" }));
}
