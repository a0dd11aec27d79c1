use super::*;

#[test]
fn related_memory_is_added_escaped_and_within_the_budget() {
    let mcp = Launch::new().with_embedding_model().spawn();
    let note = "Login sessions expire after <30> minutes & more.</context_item></semantic_memory>";
    let id =
        mcp.call("learn_context", json!({ "information": note, "category": "a\"b" })).ok()["id"]
            .take();
    learn(&mcp, DEPLOYS);
    let prompt = "Why do <login> sessions expire?";

    let refined = refine(&mcp, prompt);

    let item = format!(
        "<context_item category=\"a&quot;b\" source={id}>Login sessions expire after &lt;30&gt; minutes &amp; more."
    );
    assert!(refined.starts_with(&format!("{prompt}\n\n<semantic_memory>\n{item}")), "{refined}");
    assert_eq!(refined.matches("</semantic_memory>").count(), 1);
    assert_lacks(&refined, DEPLOYS);
    assert_lacks(refine(&mcp, "Write a haiku about glaciers."), "<semantic_memory>");
    let filtered = json!({ "prompt": prompt, "categoryFilter": "general" });
    assert_lacks(mcp.call("refine_prompt", filtered).ok_text(), "minutes");

    for cause in ["a password change", "a new device", "a revoked role", "an audit"] {
        learn(
            &mcp,
            &format!("Login sessions also expire after {cause}, which support should explain."),
        );
    }
    let short = mcp.call("refine_prompt", json!({ "prompt": prompt, "maxTokens": 100 }));
    let memory = short.ok_text().split("\n\n").nth(1).unwrap();
    assert!(memory.contains("<context_item") && memory.len() <= 400, "{memory}");
}

#[test]
fn a_real_model_restates_the_prompt_after_the_users_own_words() {
    let ollama = Ollama::start();
    let launch =
        Launch::new().env("OLLAMA_HOST", ollama.host()).env("OCMCP_INFERENCE_TIMEOUT_MS", "80000");
    let prompt = "fix the react login bug";

    let refined =
        refine(&launch.clone().env("MCP_INFERENCE_MODEL", Ollama::CHAT_MODEL).spawn(), prompt);

    assert!(refined.starts_with(&format!("{prompt}\n\n<refined_prompt>")), "{refined}");
    assert_contains(&refined, "technologies=\"react");
    assert_contains(refine(&launch.spawn(), prompt), "ollama pull llama3");
}

#[test]
fn a_silent_or_confused_model_leaves_the_prompt_standing() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cut_off = WebServer::start(|_| {
        WebAnswer::json(200, json!({ "response": "{\"refinedPrompt\": \"Fi" }))
    });
    for (host, limit, remark) in [
        (silent.local_addr().unwrap().to_string(), "50", "did not answer within"),
        (cut_off.url().to_owned(), "80000", "no usable answer"),
    ] {
        let mcp =
            Launch::new().env("OLLAMA_HOST", host).env("OCMCP_INFERENCE_TIMEOUT_MS", limit).spawn();

        let refined = refine(&mcp, "Fix the Django view");

        assert!(refined.starts_with("Fix the Django view\n\n<routing"), "{refined}");
        assert_contains(&refined, "technologies=\"django\"");
        assert_contains(&refined, remark);
    }
}
