//! Measures memory through its tools, over stdio.

mod prose;
mod retrieval;
mod savings;

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ocmcp_tests::{Launch, Mcp, Ollama, Project, Value, json};

use super::report::{Report, median};

/// A dev build only shows that the bench works, on this fraction of each size.
const SHRINK: usize = if cfg!(debug_assertions) { 50 } else { 1 };
const TIMED_CALLS: usize = if cfg!(debug_assertions) { 10 } else { 200 };
const CHUNKS: usize = 10_000 / SHRINK;
const MANY_CHUNKS: usize = 100_000 / SHRINK;
const TREE_FILES: usize = 5_000 / SHRINK;
const EMBEDDED_FILES: usize = 100_usize.div_ceil(SHRINK);

/// `data` holds a folder for each retrieval set, or is one itself.
pub fn run(data: Option<&Path>, report: &mut Report) -> Result<()> {
    let sets = data.map(retrieval::read_sets).transpose()?.unwrap_or_default();
    // Each store embeds on half of the cores. Nothing is timed until all are filled.
    let (set_stores, notes, tree) = thread::scope(|scope| {
        let loading: Vec<_> =
            sets.iter().map(|set| scope.spawn(|| store_with(set.notes()))).collect();
        let (notes, tree) = (store_of(CHUNKS), indexed_tree());
        let loaded = loading.into_iter().map(|set| set.join().expect("a set to load"));
        (loaded.collect::<Result<Vec<_>>>(), notes, tree)
    });

    report.section("Memory");
    for (set, store) in sets.iter().zip(set_stores?) {
        set.score(&store, report);
    }
    search_and_learn(&notes?, CHUNKS, report);
    reindex(&tree, report)?;
    embedding(report)?;
    savings::long_note(report)?;
    savings::hybrid_routing(report);
    Ok(())
}

/// Filling this store takes several minutes.
pub fn run_large(report: &mut Report) -> Result<()> {
    search_and_learn(&store_of(MANY_CHUNKS)?, MANY_CHUNKS, report);
    Ok(())
}

/// A new home, whose working folder is the project.
fn launch() -> Launch {
    Launch::new().with_embedding_model().env("MCP_INFERENCE_MODEL", "")
}

/// Imports notes, each a JSON object, and waits for their vectors.
fn store_with(notes: impl Iterator<Item = Value>) -> Result<Launch> {
    let header = json!({ "format": "ocmcp-notes", "version": 1 });
    let lines: String = [header].into_iter().chain(notes).map(|line| format!("{line}\n")).collect();
    let (launch, folder) = (launch(), Project::without_git());
    let file = folder.write("notes.jsonl", lines);
    // This may outlast the harness's patience.
    let output = launch.command().args(["memory", "import"]).arg(file).output()?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success() && complaint.is_empty(), "the import failed: {complaint}");
    Ok(launch)
}

fn store_of(chunks: usize) -> Result<Launch> {
    store_with((0..chunks).map(|number| json!({ "text": prose::sentence(number) })))
}

fn timed(mcp: &Mcp, tool: &str, arguments: Value) -> (Duration, String) {
    let start = Instant::now();
    let result = mcp.call(tool, arguments);
    (start.elapsed(), result.ok_text().to_owned())
}

fn search_and_learn(store: &Launch, chunks: usize, report: &mut Report) {
    let mcp = store.spawn();
    let search =
        |number| timed(&mcp, "search_memory", json!({ "query": prose::question(number) })).0;
    let learn = |number| {
        timed(&mcp, "learn_context", json!({ "information": prose::sentence(chunks + number) })).0
    };
    report.figure(
        &format!("First search of a process, {chunks} chunks"),
        format!("{:.0?}", search(0)),
    );
    let searches = median((1..=TIMED_CALLS).map(search).collect());
    report.figure(&format!("`search_memory`, {chunks} chunks, median"), format!("{searches:.1?}"));
    let learns = median((0..TIMED_CALLS).map(learn).collect());
    report.figure(&format!("`learn_context`, {chunks} chunks, median"), format!("{learns:.1?}"));
}

/// Indexes the project to the end.
fn index(mcp: &Mcp, project: &Project) -> (Duration, Value) {
    let start = Instant::now();
    loop {
        let progress = mcp.call("index_codebase", json!({ "directory": project.dir() })).ok();
        if progress["status"] == "completed" {
            assert!(progress["keywordOnly"].is_null(), "nothing was embedded: {progress}");
            return (start.elapsed(), progress);
        }
    }
}

fn indexed_tree() -> (Launch, Project) {
    let (launch, project) = (launch(), Project::without_git());
    for number in 0..TREE_FILES {
        project.write(&format!("m{}/f{number}.py", number / 50), format!("LIMIT = {number}\n"));
    }
    index(&launch.spawn(), &project);
    (launch, project)
}

fn reindex((launch, project): &(Launch, Project), report: &mut Report) -> Result<()> {
    let mcp = launch.spawn();
    let (first, progress) = index(&mcp, project);
    ensure!(progress["filesChanged"] == 0, "the tree was read again: {progress}");
    let again = median((0..5).map(|_| index(&mcp, project).0).collect());
    report.figure(
        &format!("Re-index of {TREE_FILES} unchanged files"),
        format!("{again:.0?} ({first:.0?} as a process's first call)"),
    );
    Ok(())
}

fn embedding(report: &mut Report) -> Result<()> {
    let project = Project::without_git();
    for file in 0..EMBEDDED_FILES {
        let sentences: Vec<_> = (0..6).map(|line| prose::sentence(6 * file + line)).collect();
        project.write(&format!("page{file}.md"), sentences.join(" "));
    }
    let measure = |launch: Launch| {
        let mcp = launch.spawn();
        timed(&mcp, "learn_context", json!({ "information": "This loads the model." }));
        index(&mcp, &project)
    };
    let (ours, progress) = measure(launch());
    let ollama = Ollama::start();
    let through_ollama = launch()
        .env("OCMCP_EMBEDDER", "ollama")
        .env("OCMCP_EMBEDDING_MODEL", Ollama::EMBEDDER)
        .env("OLLAMA_HOST", ollama.host());
    let (theirs, same) = measure(through_ollama);
    ensure!(progress["chunks"] == same["chunks"], "the embedders got different work");
    let name = format!("Embedding {} chunks", progress["chunks"]);
    report.compare(&name, ours, "Ollama, same model and threads", theirs);
    Ok(())
}
