//! Indexing and searching real source code.

use std::time::{Duration, Instant};

use ocmcp_tests::{Host, Launch, Mcp, Ollama, Value, json};

use super::launch;
use crate::bench::{Case, Ways, medians, report, tasks, trees};

const QUESTION: &str = "How is the buffer flushed when a write fails?";

/// Indexes the working folder to the end.
fn index(mcp: &Mcp) -> (Duration, Value) {
    let start = Instant::now();
    loop {
        let progress = mcp.call("index_codebase", json!({})).ok();
        if progress["status"] == "completed" {
            assert!(progress["keywordOnly"].is_null(), "nothing was embedded: {progress}");
            return (start.elapsed(), progress);
        }
    }
}

pub fn run(host: &Host, files: usize) {
    let project = trees::real(files, ".rs");
    let ways = Ways::open(launch().attach(&host.url(), host.password()).cwd(project.path()));
    let elsewhere = ocmcp_tests::Project::new();
    let direct = || tasks::direct(host, &elsewhere, 1, "Done.");
    let arguments = || json!({ "prompt": tasks::prompt(1, "Done."), "directory": elsewhere.dir() });
    let task = Case { tool: "opencode_run", arguments: &arguments, proof: "Done." };
    let [quiet] = medians(15, [&direct]);

    let (start, glance) = (Instant::now(), json!({ "timeoutSeconds": 0.05 }));
    let is_reading = || {
        ways.stdio.call("index_codebase", glance.clone()).ok()["next"] == "Call again to wait on."
    };
    while is_reading() {}
    let searchable = start.elapsed();
    let [beside, through] =
        medians(15, [&direct, &|| task.time(|given| ways.stdio.call(task.tool, given).text)]);
    assert_eq!(ways.stdio.call("index_codebase", glance.clone()).ok()["status"], "running");
    let size = format!("{files} files, {} chunks", index(&ways.stdio).1["chunks"]);
    let times = format!("{searchable:.1?} to keywords, {:.1?} to vectors", start.elapsed());
    report::figure(&format!("The first index, {size}"), times);
    report::compare("A task meanwhile", ("direct, meanwhile", beside), &[through]);
    report::compare("The same", ("direct, with no indexing", quiet), &[through]);

    let again = Case { tool: "index_codebase", arguments: &|| json!({}), proof: "completed" };
    let floor = || trees::git_status(&project);
    ways.compare(&format!("`index_codebase` again, {size}"), 9, ("`git status`", &floor), again);
    for case in [
        Case { tool: "search_memory", arguments: &|| json!({ "query": QUESTION }), proof: ".rs" },
        Case {
            tool: "refine_prompt",
            arguments: &|| json!({ "prompt": QUESTION }),
            proof: QUESTION,
        },
    ] {
        let floor = || trees::ripgrep(&project, r"fn flush\(");
        ways.compare(&format!("`{}`, {size}", case.tool), 15, ("`rg`", &floor), case);
    }
}

pub fn embedding() {
    let project = trees::real(10, ".rs");
    let measure = |launch: Launch| {
        let mcp = launch.cwd(project.path()).spawn();
        mcp.call("learn_context", json!({ "information": "This loads the model." })).ok();
        index(&mcp)
    };
    let (ours, progress) = measure(launch());
    let ollama = Ollama::start();
    let through_ollama = launch()
        .env("OCMCP_EMBEDDER", "ollama")
        .env("OCMCP_EMBEDDING_MODEL", Ollama::EMBEDDER)
        .env("OLLAMA_HOST", ollama.host());
    let (theirs, same) = measure(through_ollama);
    assert_eq!(progress["chunks"], same["chunks"], "the embedders got different work");
    let name = format!("Embedding {} chunks", progress["chunks"]);
    report::compare(&name, ("Ollama, same model and threads", theirs), &[ours]);
}
