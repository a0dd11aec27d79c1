use super::*;

const KEY: &str = "ctx7sk-test-key";
const REACT_QUESTION: &str = "How does useTransition work in React?";

fn launch(context7: &WebServer) -> Launch {
    Launch::new().env("CONTEXT7_API_URL", context7.url())
}

#[test]
fn it_is_off_until_it_is_given_a_key_or_turned_on() {
    let context7 = WebServer::start(context7_answer);
    let with_key = launch(&context7).env("CONTEXT7_API_KEY", KEY);
    let mcp = launch(&context7).spawn();

    assert_contains(refine(&mcp, REACT_QUESTION), "Context7 is off.");
    assert_contains(
        refine(&with_key.clone().env("ENABLE_CONTEXT7", "false").spawn(), REACT_QUESTION),
        "is off.",
    );
    assert!(context7.requests().is_empty());

    assert_contains(refine(&with_key.spawn(), REACT_QUESTION), "--- [Docs for react] ---");
    let configured =
        mcp.call("configure_context7", json!({ "enable": true, "apiKey": "ctx7sk-other" }));
    assert_eq!(
        configured.ok(),
        json!({ "enabled": true, "hasApiKey": true, "useHybrid": true, "threshold": 0.7 })
    );
    assert_contains(refine(&mcp, REACT_QUESTION), "&lt;Example number={1} /&gt;");
    let keys: Vec<_> =
        context7.requests().into_iter().filter_map(|request| request.authorization).collect();
    assert_eq!(keys, [KEY, KEY, "ctx7sk-other", "ctx7sk-other"].map(|key| format!("Bearer {key}")));

    mcp.call("configure_context7", json!({ "enable": false })).ok();
    assert_lacks(refine(&mcp, REACT_QUESTION), "<external_documentation>");
}

#[test]
fn it_is_asked_only_when_memory_is_unsure_and_never_sees_memory_or_code() {
    let (context7, project) = (WebServer::start(context7_answer), Project::without_git());
    project
        .write("package.json", r#"{ "dependencies": { "react": "19", "zebra-internal": "1" } }"#);
    project.write("session.js", "function expireSession() { return zebraClock(); }\n");
    let launch = launch(&context7).with_embedding_model().cwd(project.path());
    let mcp = launch.env("ENABLE_CONTEXT7", "true").spawn();
    learn(&mcp, "Login sessions expire after thirty minutes, by the Zebra rule.");
    mcp.call("index_codebase", json!({ "timeoutSeconds": 80 })).ok();
    let known = "When do login sessions expire?";

    assert_contains(refine(&mcp, known), "<routing source=\"local\"");
    assert!(context7.requests().is_empty());

    let fetched = refine(&mcp, REACT_QUESTION);
    assert_contains(&fetched, "<routing source=\"context7\"");
    assert_contains(&fetched, "Example 1 of /docs/react");
    assert!(fetched.len() < 4 * 2000 + 200, "{} bytes", fetched.len());
    assert_eq!(refine(&mcp, REACT_QUESTION), fetched);
    assert_eq!(context7.requests().len(), 2, "the second answer came from the cache");

    mcp.call("configure_context7", json!({ "enable": true, "useHybrid": false })).ok();
    let both = refine(&mcp, known);
    assert_contains(&both, "Zebra rule");
    assert_contains(&both, "[Docs for react]");
    assert_contains(refine(&mcp, &both), "[Docs for react]");
    let pasted =
        format!("Why is this slow?\n```js\nzebraClock()\n```\n{}", "It is slow. ".repeat(90));
    assert_contains(refine(&mcp, &pasted), "source=\"context7\"");
    assert_lacks(format!("{:?}", context7.requests()).to_lowercase(), "zebra");
}

#[test]
fn every_documented_answer_leaves_the_local_one_standing() {
    // The question names the status, and whether the search or the second call gives it.
    let context7 = WebServer::start(|request| {
        let words: Vec<&str> = request.query["query"].split(' ').collect();
        let &[.., call, status] = &words[..] else { panic!("{words:?}") };
        let is_new_id = request.query.get("libraryId").is_some_and(|id| id == "/moved/react");
        match status.parse().unwrap() {
            _ if !request.path.ends_with(call) || is_new_id => context7_answer(request),
            200 if call == "search" => WebAnswer::json(200, json!({ "results": [] })),
            200 => WebAnswer::new(200, ""),
            301 => WebAnswer::json(
                301,
                json!({ "error": "library_redirected", "redirectUrl": "/moved/react" }),
            ),
            504 => WebAnswer::new(504, "<html>Gateway</html>"),
            status => WebAnswer::json(
                status,
                json!({ "error": "any", "message": format!("<No> for {KEY}") }),
            )
            .header("retry-after", "600"),
        }
    });
    let mcp = launch(&context7).env("CONTEXT7_API_KEY", KEY).env("USE_HYBRID", "false").spawn();
    let note = "React sessions expire after thirty minutes.";
    learn(&mcp, note);
    let ask = |call, status| {
        let refined =
            refine(&mcp, &format!("React sessions expire after thirty minutes {call} {status}"));
        assert_contains(&refined, &format!("{note}</context_item>"));
        refined
    };

    assert_contains(ask("context", 301), "Example 1 of /moved/react");
    for call in ["search", "context"] {
        for status in [200, 202, 400, 401, 402, 403, 404, 422, 429, 500, 503, 504] {
            let refined = ask(call, status);
            let remark = match status {
                200 | 404 => "Context7 has nothing on react.".into(),
                504 => "Context7 answered 504: Gateway Timeout.".into(),
                _ => format!("Context7 answered {status}: &lt;No&gt; for [key]."),
            };
            assert_contains(&refined, &remark);
            assert_contains(&refined, "source=\"local\"");

            let asked = context7.requests().len();
            assert_eq!(ask(call, status), refined);
            let is_cached_or_paused = matches!(status, 200 | 404 | 429 | 500..);
            assert_eq!(context7.requests().len() == asked, is_cached_or_paused, "{status}");
            // Ends the pause.
            mcp.call("configure_context7", json!({ "enable": true })).ok();
        }
    }
    let unreachable = Launch::new().env("ENABLE_CONTEXT7", "true").spawn();
    assert_contains(refine(&unreachable, REACT_QUESTION), "Context7 cannot be reached");
}
