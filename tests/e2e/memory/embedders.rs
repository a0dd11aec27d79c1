use std::sync::{Arc, Barrier};

use super::*;

/// Serves the real model. The request for its weights waits until the test has met it at `barrier`.
fn model_hub(barrier: &Arc<Barrier>) -> WebServer {
    let barrier = barrier.clone();
    WebServer::start(move |request| {
        let name = request.path.rsplit('/').next().unwrap();
        if name == "model.onnx" {
            barrier.wait();
        }
        WebAnswer::new(200, std::fs::read(prerequisites::embedding_model().join(name)).unwrap())
    })
}

#[test]
fn the_model_is_downloaded_once_and_calls_report_its_progress() {
    let barrier = Arc::new(Barrier::new(2));
    let (hub, project) = (model_hub(&barrier), Project::without_git());
    project.write("auth.md", SESSIONS);
    let launch = Launch::new().env("HF_ENDPOINT", hub.url()).cwd(project.path());
    let mcp = launch.spawn();

    let early = mcp.call("index_codebase", json!({ "timeoutSeconds": 0 })).ok();
    assert_eq!(early["status"], "running");
    let indexing = mcp.start_with_progress("index_codebase", json!({ "timeoutSeconds": 80 }));
    let searching = mcp.start_with_progress("search_memory", json!({ "query": "sessions" }));
    for call in [&indexing, &searching] {
        eventually("progress", || json!(call.progress()).to_string().contains("downloading"));
    }
    barrier.wait();

    assert_contains(searching.wait().ok_text(), "auth.md:1-1");
    let done = indexing.wait().ok();
    assert_eq!((&done["status"], &done["chunks"]), (&json!("completed"), &done["chunksEmbedded"]));
    assert_contains(best_hit(&search(&launch.spawn(), SIGN_OUT_QUESTION)), SESSIONS);
    assert_eq!(hub.requests().len(), 2);
}

#[test]
fn without_a_model_notes_are_found_by_keyword_and_get_their_vectors_later() {
    let offline = Launch::new();
    let mcp = offline.spawn();
    let learned = mcp.call("learn_context", json!({ "information": SESSIONS })).ok();
    learn(&mcp, DEPLOYS);

    assert_contains(&learned["keywordOnly"], "Cannot download");
    let found = search(&mcp, "session expiry");
    assert_contains(&found, SESSIONS);
    assert_contains(&found, "Searched by keyword only");
    assert_lacks(search(&mcp, SIGN_OUT_QUESTION), SESSIONS);

    let online = offline.with_embedding_model().spawn();
    eventually("vectors", || best_hit(&search(&online, SIGN_OUT_QUESTION)).contains(SESSIONS));
}

#[test]
fn changing_to_ollama_embeds_again_and_a_missing_model_is_named() {
    let (ollama, launch) = (Ollama::start(), Launch::new().with_embedding_model());
    let builtin = launch.spawn();
    learn(&builtin, SESSIONS);
    let launch = launch.env("OCMCP_EMBEDDER", "ollama").env("OLLAMA_HOST", ollama.host());

    let without_model = launch.spawn();
    assert_contains(search(&without_model, "sessions"), "ollama pull nomic-embed-text");
    assert_lacks(search(&without_model, SIGN_OUT_QUESTION), SESSIONS);

    let switched = launch.env("OCMCP_EMBEDDING_MODEL", Ollama::EMBEDDER).spawn();
    learn(&switched, DEPLOYS);
    for mcp in [&switched, &builtin] {
        eventually("each embedder has its own vectors", || {
            !search(mcp, SIGN_OUT_QUESTION).contains("keyword only")
        });
        assert_contains(best_hit(&search(mcp, SIGN_OUT_QUESTION)), SESSIONS);
        assert_contains(best_hit(&search(mcp, "Which weekday is for releases?")), DEPLOYS);
    }

    drop(ollama);
    let found = search(&switched, "sessions");
    assert_contains(&found, SESSIONS);
    assert_contains(&found, "Ollama does not answer");
}
