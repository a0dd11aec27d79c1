//! Which tools are listed and can be called, and what else a client is told.

use crate::support::*;

/// Attached, since some profiles name a port of their own.
fn server(arguments: &[&str]) -> Mcp {
    Launch::attached(Host::shared(Dialect::V2)).args(arguments).spawn()
}

fn through_call_tool(mcp: &Mcp, name: &str, arguments: Value) -> ToolResult {
    mcp.call("call_tool", json!({ "name": name, "arguments": arguments }))
}

#[test]
fn the_default_list_is_short() {
    let tools = Launch::new().spawn().tools();

    let bytes = json!(tools).to_string().len();
    assert!(tools.len() <= 20 && bytes <= 12_000, "{} tools in {bytes} bytes", tools.len());
}

#[test]
fn the_default_list_has_the_guarded_tools_and_the_plain_ones_say_that_they_are_not() {
    let (usual, full) = (server(&[]), json!(server(&["--profile", "full"]).tools()));
    let listed = json!(usual.tools());
    let plain = [
        "opencode_run",
        "opencode_fire",
        "opencode_ask",
        "opencode_reply",
        "opencode_message_send",
        "opencode_message_send_async",
        "opencode_command_execute",
        "opencode_shell_execute",
        "opencode_session_init",
        "opencode_tui_submit_prompt",
        "send_message",
    ];

    assert_eq!(listed[0]["name"], "opencode_delegate");
    assert_eq!(record(&listed, "name", "opencode_diff")["annotations"]["readOnlyHint"], true);
    for tool in plain {
        let description = &record(&full, "name", tool)["description"];
        assert_contains(description, "as the user set it up, with no sandbox");
        assert!(!listed.to_string().contains(tool), "the default list names {tool}");
    }
    assert_completed(&run(&usual, &Script::saying("Still here."), &Project::new()), "Still here.");
}

#[test]
fn prompts_prefer_delegation_and_say_which_tools_are_not_listed() {
    let all = server(&["--profile", "full"]).tool_names();
    for (profile, starter) in [
        ("default", "opencode_delegate"),
        ("opencode-delegate", "opencode_delegate"),
        ("essential", "opencode_run"),
    ] {
        let mcp = server(&["--profile", profile]);
        let listed = mcp.tool_names();
        for name in column(&mcp.request("prompts/list", json!({}))["prompts"], "name") {
            let arguments = json!({ "sessionId": "ses_1", "issue": "A.", "description": "B." });
            let prompt =
                mcp.request("prompts/get", json!({ "name": name, "arguments": arguments }));
            let text = prompt["messages"][0]["content"]["text"].as_str().unwrap();
            let (notes, body): (Vec<_>, Vec<_>) =
                text.split("\n\n").partition(|part| part.to_lowercase().contains("these tools"));

            for tool in
                all.iter().filter(|tool| tool.contains('_') && body.concat().contains(*tool))
            {
                assert_ne!(listed.contains(tool), notes.concat().contains(tool), "{tool}: {text}");
            }
            assert!(profile == "default" || !text.contains("call_tool"), "{text}");
            if ["opencode-best-practices", "opencode-debug", "opencode-implement"].contains(&&*name)
            {
                assert_contains(text, starter);
            }
        }
    }
}

#[test]
fn each_servers_profile_lists_its_tools_with_its_defaults() {
    for (profile, count, key) in
        [("essential", 25, "data"), ("opencode-mcp", 87, "data"), ("opencode-http-mcp", 92, "jobs")]
    {
        let mcp = Launch::attached(Host::shared(Dialect::V2))
            .env("OPENCODE_TOOL_PROFILE", profile)
            .spawn();
        let tools = json!(mcp.tools());

        assert_eq!(
            column(&tools, "name").iter().filter(|name| *name != "read_more").count(),
            count
        );
        assert_eq!(
            record(&tools, "name", "opencode_run")["inputSchema"]["properties"]["maxDurationSeconds"]
                ["default"],
            600
        );
        assert_eq!(mcp.call("opencode_job_list", json!({})).ok(), json!({ key: [] }));
        assert_eq!(mcp.call("list_workspaces", json!({})).error_code(), "TOOL_DISABLED");
    }
}

#[test]
fn in_place_of_opencode_delegate_work_is_done_in_the_project_and_reported_in_its_shape() {
    let (mcp, project) = (server(&["--profile", "opencode-delegate"]), Project::new());
    let checked = |command: &str| json!({ "verifyCmd": command, "maxHealRetries": 0 });

    let failed = delegate(&mcp, &writing("a.txt", "x"), &project, checked("false"));
    let idle = delegate(&mcp, &Script::saying("Nothing."), &project, checked("true"));

    assert_outcome(&failed, "VERIFIED_FAIL_AFTER_RETRIES", &["a.txt"]);
    assert_eq!(project.read("a.txt"), "x");
    assert_contains(&failed["sandbox"], "lacks a shell");
    let waited = wait(&mcp, &failed).json();
    assert_eq!((&waited["status"], &waited["result"]), (&json!("failed"), &failed));
    assert_eq!(
        (&idle["schema"], &idle["status"], &idle["touchedFiles"], &idle["verifyResult"]["passed"]),
        (&json!("opencode-bridge.result.v1"), &json!("VERIFIED_PASS"), &json!([]), &json!(true))
    );
}

#[test]
fn no_reply_means_what_the_profiles_server_meant() {
    for (profile, status, requests) in
        [("opencode-mcp", "added", 0), ("opencode-http-mcp", "running", 1)]
    {
        let (mcp, project) = (server(&["--profile", profile]), Project::new());
        let script = Script::new([Step::gate(&Gate::new())]);
        let id = mcp
            .call(
                "opencode_session_create",
                json!({ "directory": project.dir(), "title": "Quiet" }),
            )
            .ok()["sessionId"]
            .take();

        let sent = mcp
            .call(
                "opencode_message_send",
                json!({ "sessionId": id, "text": script.prompt(), "noReply": true }),
            )
            .ok();

        script.wait_for_requests(requests);
        mcp.call("opencode_session_abort", json!({ "id": id })).ok();
        assert_eq!((&sent["status"], script.requests().len()), (&json!(status), requests));
    }
}

#[test]
fn toolsets_are_the_whole_list_or_add_to_a_named_profile() {
    let alone = server(&["--toolsets", "file,opencode_health", "--exclude", "opencode_file_read"]);
    let added = server(&["--profile", "essential", "--toolsets", "file"]).tool_names();

    let expected = [
        "opencode_file_list",
        "opencode_file_status",
        "opencode_find_file",
        "opencode_find_text",
        "opencode_find_symbol",
        "opencode_health",
        "read_more",
    ];
    assert_eq!(alone.tool_names(), expected);
    assert_eq!(alone.call("opencode_run", json!({ "prompt": "Hi" })).error_code(), "TOOL_DISABLED");
    assert!(added.contains(&"opencode_run".into()) && added.contains(&"opencode_file_read".into()));
}

#[test]
fn an_excluded_tool_is_out_of_reach_by_every_way() {
    let mcp = server(&["--exclude", "config,opencode_job_input"]);

    for tool in ["opencode_config_get", "opencode_job_input", "opencode_job_update"] {
        assert_eq!(mcp.call(tool, json!({})).error_code(), "TOOL_DISABLED");
        assert_eq!(through_call_tool(&mcp, tool, json!({})).error_code(), "TOOL_DISABLED");
        assert!(!mcp.call("find_tools", json!({})).text.contains(tool));
    }
    let resources = column(&mcp.request("resources/list", json!({}))["resources"], "uri");
    assert!(
        resources.contains(&"opencode://health".into())
            && !resources.contains(&"opencode://config".into())
    );
    assert!(mcp.try_request("resources/read", json!({ "uri": "opencode://config" })).is_err());
    assert_eq!(through_call_tool(&mcp, "opencode_health", json!({})).ok()["data"]["healthy"], true);
}

#[test]
fn read_only_wins_over_the_profile_and_the_toolsets() {
    let (mcp, project) =
        (server(&["--profile", "full", "--toolsets", "tasks", "--read-only"]), Project::new());
    let place = json!({ "directory": project.dir() });

    let writing: Vec<Value> = mcp
        .tools()
        .into_iter()
        .filter(|tool| tool["annotations"]["readOnlyHint"] != true)
        .collect();
    assert_eq!(writing, [Value::Null; 0]);
    let nested = json!({ "name": "opencode_session_create", "arguments": place });
    assert_eq!(mcp.call("call_tool", nested.clone()).error_code(), "TOOL_DISABLED");
    assert_eq!(through_call_tool(&mcp, "call_tool", nested).error_code(), "TOOL_DISABLED");
    assert_eq!(through_call_tool(&mcp, "opencode_session_list", place).ok()["data"], json!([]));
    assert_contains(
        mcp.request("resources/read", json!({ "uri": "opencode://health" })),
        "healthy",
    );
}

#[test]
fn the_instructions_name_only_listed_tools() {
    let instructions = |arguments: &[&str]| {
        Launch::new().args(arguments).spawn().initialize_result()["instructions"].to_string()
    };

    let (usual, restricted) =
        (instructions(&[]), instructions(&["--read-only", "--exclude", "find_tools"]));

    for tool in ["opencode_job_input", "find_tools"] {
        assert!(usual.contains(tool) && !restricted.contains(tool), "{tool}");
    }
    assert_contains(restricted, "opencode_wait");
}

#[test]
fn the_lists_may_be_cached_and_a_resource_may_not() {
    let mcp = Launch::attached(Host::shared(Dialect::V2)).protocol(STATELESS_VERSION).spawn();

    for list in ["tools/list", "prompts/list", "resources/list", "resources/templates/list"] {
        assert_eq!(mcp.request(list, json!({}))["ttlMs"], 3_600_000, "{list}");
    }
    assert_eq!(mcp.request("resources/read", json!({ "uri": "opencode://health" }))["ttlMs"], 0);
}

on_both_hosts! {
    fn folders_and_sessions_are_completed(host: &Host) {
        let project = Project::new();
        let (mcp, session) = (Mcp::attached(host), host.api(project.path()).create_session());
        mcp.call("set_workspace", json!({ "name": "garden", "cwd": project.dir() })).ok();
        let complete = |target: &Value, name: &str, value: &str| {
            let params = json!({ "ref": target, "argument": { "name": name, "value": value }, "context": { "arguments": { "directory": "garden" } } });
            mcp.request("completion/complete", params)["completion"]["values"].take()
        };
        let template = json!({ "type": "ref/resource", "uri": "opencode://projects/{directory}/sessions/{sessionId}" });
        let prompt = json!({ "type": "ref/prompt", "name": "opencode-code-review" });

        assert_eq!(complete(&template, "directory", "gar"), json!(["garden"]));
        assert_eq!(complete(&template, "sessionId", "ses"), json!([session]));
        assert_eq!(complete(&prompt, "sessionId", ""), json!([session]));
        assert_eq!(complete(&prompt, "sessionId", "other"), json!([]));
    }
}
