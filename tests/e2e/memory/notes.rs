use super::*;

#[test]
fn the_profile_lists_the_tools_compactly_and_start_up_touches_nothing() {
    let web = WebServer::start(|_| WebAnswer::new(500, ""));
    let launch = Launch::new().args(["--profile", "open-code-as-mcp"]);
    let mcp = launch.env("HF_ENDPOINT", web.url()).env("OLLAMA_HOST", web.url()).spawn();

    let everyday =
        ["learn_context", "forget_context", "search_memory", "index_codebase", "refine_prompt"];
    assert_eq!(mcp.tool_names(), [&everyday[..], &["configure_context7", "read_more"]].concat());
    let bytes = json!(mcp.tools()[..5]).to_string().len();
    assert!(bytes <= 2700, "the tools of the default profile take {bytes} bytes");
    assert_contains(&mcp.initialize_result()["instructions"], "search_memory");
    assert!(mcp.close_stdin().success());
    assert!(!mcp.home().path().join(".local/share/ocmcp").exists());
    assert!(web.requests().is_empty());
}

#[test]
fn a_note_is_found_by_meaning_and_can_be_replaced_and_forgotten() {
    let mcp = Launch::new().with_embedding_model().spawn();
    let old = learn(&mcp, SESSIONS);
    learn(&mcp, DEPLOYS);
    assert_eq!(best_hit(&search(&mcp, SIGN_OUT_QUESTION)), format!("[general] {old}\n{SESSIONS}"));

    let repeat =
        mcp.call("learn_context", json!({ "information": format!(" {SESSIONS}\r\n") })).ok();
    assert_eq!((&repeat["id"], &repeat["status"]), (&json!(old), &json!("already_known")));
    let rival =
        mcp.call("learn_context", json!({ "information": SESSIONS.replace("thirty", "ten") })).ok();
    assert_eq!(rival["close"], json!([{ "id": old, "text": SESSIONS }]));

    let newer = json!({ "information": SESSIONS.replace("thirty", "sixty"), "replaces": old });
    assert_eq!(mcp.call("learn_context", newer).ok()["replaced"], old);
    mcp.call("forget_context", json!({ "id": rival["id"] })).ok();
    let found = search(&mcp, SIGN_OUT_QUESTION);
    assert_contains(best_hit(&found), "sixty minutes");
    assert_lacks(&found, "thirty minutes");
    assert_lacks(&found, "ten minutes");
    assert_eq!(mcp.call("forget_context", json!({ "id": old })).error_code(), "NOT_FOUND");
}

#[test]
fn a_long_note_gives_only_the_answering_passage_with_its_lead_in() {
    let mcp = Launch::new().with_embedding_model().spawn();
    let filler = |part: usize| {
        format!("Section {part} of the garden guide covers watering, pruning and the soil of bed {part}. ").repeat(4)
    };
    let mut paragraphs: Vec<_> = (0..24).map(filler).collect();
    paragraphs.insert(
        13,
        "Never do the following:\n\n- force-push to main\n- commit generated files".into(),
    );
    learn(&mcp, &paragraphs.join("\n\n"));

    let found = search(&mcp, "May I force-push?");

    assert_contains(best_hit(&found), "Never do the following:");
    assert_contains(best_hit(&found), "force-push to main");
    assert!(best_hit(&found).len() < 500, "{found}");
}

#[test]
fn notes_stay_in_their_project_unless_they_are_global() {
    let (mcp, shop, blog) = (Launch::new().spawn(), Project::new(), Project::without_git());
    shop.write("src/lib.rs", "");
    mcp.call("set_workspace", json!({ "name": "shop", "cwd": shop.dir() })).ok();
    let own = json!({ "information": "Indent the shop with tabs.", "directory": "shop" });
    let own = mcp.call("learn_context", own).ok();
    let shared =
        json!({ "information": "Indent by four.", "scope": "global", "category": "style" });
    mcp.call("learn_context", shared).ok();
    let find = |directory: &str, more| {
        let arguments = json!({ "query": "indent", "directory": directory });
        mcp.call("search_memory", with(arguments, more)).ok_text().to_owned()
    };

    assert_contains(find(&format!("{}/src", shop.dir()), json!({})), "with tabs");
    assert_lacks(find(blog.dir(), json!({})), "with tabs");
    assert_contains(find(blog.dir(), json!({})), "(global)\nIndent by four.");
    assert_lacks(find("shop", json!({ "category": "style" })), "with tabs");
    assert_eq!(find("shop", json!({ "limit": 1, "category": "" })).matches("Indent").count(), 1);
    let from_blog = json!({ "id": own["id"], "directory": blog.dir() });
    assert_eq!(mcp.call("forget_context", from_blog).error_code(), "NOT_FOUND");
}

#[test]
fn wrong_input_and_wrong_settings_are_named() {
    let mcp = Launch::new().spawn();
    for (tool, arguments, code) in [
        ("learn_context", json!({ "information": " \n" }), "INVALID_ARGUMENT"),
        ("learn_context", json!({ "information": "a".repeat(2 << 20) }), "LIMIT_EXCEEDED"),
        ("search_memory", json!({ "query": "a", "limit": 0 }), "INVALID_ARGUMENT"),
        (
            "search_memory",
            json!({ "query": "a", "directory": "/no/such/folder" }),
            "CWD_NOT_EXISTS",
        ),
        ("refine_prompt", json!({ "prompt": "" }), "INVALID_ARGUMENT"),
        ("index_codebase", json!({ "path": "~" }), "INVALID_ARGUMENT"),
        ("configure_context7", json!({ "enable": true, "threshold": 7 }), "INVALID_ARGUMENT"),
    ] {
        assert_eq!(mcp.call(tool, arguments).error_code(), code, "{tool}");
    }
    for (name, value) in [
        ("OCMCP_EMBEDDER", "magic"),
        ("LOCAL_CONFIDENCE_THRESHOLD", "70"),
        ("MCP_MEMORY_PATH", "floppy://notes"),
    ] {
        let result =
            Launch::new().env(name, value).spawn().call("search_memory", json!({ "query": "a" }));
        assert_eq!(result.error_code(), "INVALID_SETTING");
        assert_contains(result.text, value);
    }
}
