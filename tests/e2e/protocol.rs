//! The protocol and the settings, for which no host is needed.

use crate::support::*;

#[test]
fn every_protocol_version_lists_the_tools_without_touching_anything() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    for version in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"] {
        let mcp = Launch::new()
            .attach(&listener.local_addr().unwrap().to_string(), "")
            .protocol(version)
            .spawn();

        assert!(mcp.tool_names().contains(&"opencode_delegate".into()));

        assert!(
            version == STATELESS_VERSION || mcp.initialize_result()["protocolVersion"] == version
        );
        assert!(
            listener.accept().is_err() && !mcp.home().path().join(".local/state/ocmcp").exists()
        );
        assert!(mcp.close_stdin().success());
    }
}

#[test]
fn a_bad_argument_is_a_tool_error_that_names_the_field() {
    let mcp = Launch::new().spawn();
    let cases = [
        ("opencode_run", json!({}), "`prompt` is required"),
        (
            "opencode_run",
            json!({ "promt": "x" }),
            "no parameter `promt`. The parameters are: prompt,",
        ),
        ("opencode_run", json!({ "prompt": ["x"] }), "`prompt` must be text"),
        (
            "opencode_run",
            json!({ "prompt": "x", "maxDurationSeconds": "soon" }),
            "`maxDurationSeconds` must be a number",
        ),
        (
            "opencode_run",
            json!({ "prompt": "x", "format": { "type": "xml" } }),
            "`format.type` must be one of",
        ),
        ("opencode_job_list", json!({ "limit": 1001 }), "`limit` must be at most 1000"),
        (
            "opencode_job_input",
            json!({ "jobId": "j", "responses": "[{}]" }),
            "`responses[0].id` is required",
        ),
    ];
    for (tool, arguments, expected) in cases {
        let result = mcp.call(tool, arguments);

        assert_eq!(result.error_code(), "INVALID_ARGUMENT");
        assert_contains(result.text, expected);
    }
    assert_eq!(
        mcp.call("opencode_run", json!({ "prompt": "x".repeat(5 << 20) })).error_code(),
        "LIMIT_EXCEEDED"
    );
    assert_contains(mcp.call("opencode_rnu", json!({})).text, "nearest are: opencode_run");
}

#[test]
fn the_log_goes_to_its_file() {
    let home = Home::new();
    let mcp = Launch::new()
        .env("MCP_LOG_FILE", home.path().join("log"))
        .env("MCP_LOG_LEVEL", "DEBUG")
        .spawn();

    mcp.call("list_workspaces", json!({})).ok();

    assert_contains(
        std::fs::read_to_string(home.path().join("log")).unwrap(),
        "calling list_workspaces",
    );
    assert_eq!(mcp.stderr(), "");
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_config_file() {
    let home = Home::new();
    home.write(".config/ocmcp/config.toml", "default_directory = '/from/file'");
    let default = |launch: Launch| {
        launch.run(&["call", "list_workspaces"]).json()["workspaces"][0]["cwd"].clone()
    };
    let launch = Launch::new().home(&home);

    assert_eq!(default(launch.clone()), "/from/file");
    assert_eq!(
        default(launch.clone().env("OPENCODE_DEFAULT_CWD", "/from/variable")),
        "/from/variable"
    );
    assert_eq!(
        default(
            launch
                .env("OPENCODE_DEFAULT_CWD", "/from/variable")
                .args(["--default-directory", "/from/flag"])
        ),
        "/from/flag"
    );
}

#[test]
fn a_wrong_setting_stops_the_start_and_says_where_it_is() {
    let home = Home::new();
    let cases = [
        ("OPENCODE_PORT", "high".into(), "OPENCODE_PORT is `high`"),
        ("OPENCODE_TOOL_PROFILE", "most".into(), "no profile `most`"),
        ("OCMCP_CONFIG", home.write("typo.toml", "read_onyl = true"), "the nearest is `read_only`"),
        ("OCMCP_CONFIG", home.write("broken.toml", "\npassword = hunter2"), "line 2"),
    ];
    for (variable, value, expected) in cases {
        let output = Launch::new().env(variable, value).run(&[]);

        assert_eq!(
            (output.code, output.stdout.as_str(), output.stderr.contains("hunter2")),
            (Some(2), "", false)
        );
        assert_contains(output.stderr, expected);
    }
}
