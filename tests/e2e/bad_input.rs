//! Wrong arguments for every tool, made from its schema, and disks that refuse.

use crate::support::*;

const PATH_TRICKS: [&str; 6] =
    ["..", "../../config", "ses_x/../../config", "%2e%2e%2fconfig", "ses_x?y=#z", ".\t./x"];

/// Runs ocmcp under the shell's limits.
fn limited(launch: Launch, limits: &str) -> Launch {
    launch
        .program("/bin/sh")
        .args(["-c", &format!("trap '' XFSZ; ulimit {limits}; exec \"$0\" \"$@\"")])
        .args([prerequisites::ocmcp()])
}

/// The method and path segments of every call in `spec/routes`, and those of recognising a host and following it.
fn declared_routes() -> Vec<(String, Vec<String>)> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../spec/routes")).unwrap();
    let specs: String =
        files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let calls = specs
        .lines()
        .filter_map(|line| line.trim().strip_prefix("call: "))
        .chain(["GET /global/event", "GET /api/event"]);
    calls
        .filter_map(|call| call.split_once(' '))
        .map(|(method, path)| (method.into(), path.split('/').map(Into::into).collect()))
        .collect()
}

fn plausible(name: &str, schema: &Value, session: &Value) -> Value {
    match schema["type"].as_str().unwrap() {
        _ if ["id", "sessionId", "session_id"].contains(&name) => session.clone(),
        "string" => schema["enum"].get(0).cloned().unwrap_or(json!("x")),
        "boolean" => json!(false),
        "array" => json!([]),
        "object" => json!({}),
        _ => json!(1),
    }
}

fn wrong_values(schema: &Value) -> Vec<Value> {
    let nested = (0..100).fold(json!(0), |inner, _| json!([inner]));
    let mut values = vec![nested];
    values.extend(match schema["type"].as_str().unwrap() {
        "string" => vec![json!({ "a": 1 })],
        "integer" | "number" => vec![json!("many"), json!(true)],
        "boolean" => vec![json!("perhaps"), json!(2)],
        "array" => vec![json!(7), json!(vec![0; 10_001])],
        _ => vec![json!(7)],
    });
    values
}

on_both_hosts! {
    fn wrong_arguments_are_refused_by_name_and_reach_no_other_route(host: &Host) {
        let (proxy, project) = (Proxy::start(host), Project::new());
        let mcp = limited(Launch::through(&proxy).cwd(project.path()), "-d 1000000").args(["--profile", "full"]).spawn();
        let session = json!(host.api(project.path()).create_session());

        for tool in mcp.tools() {
            let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
            let (properties, required) = (schema["properties"].as_object().unwrap(), serde_json::from_value::<Option<Vec<String>>>(schema["required"].clone()).unwrap().unwrap_or_default());
            let base: Value = required.iter().map(|key| (key, plausible(key, &properties[key], &session))).collect();
            let refused = |arguments: Value, key: &str| {
                let result = mcp.call(name, arguments);
                assert!(["INVALID_ARGUMENT", "LIMIT_EXCEEDED"].contains(&result.error_code()) && result.text.contains(key), "{name}: {}", result.text);
            };
            for (key, property) in properties {
                wrong_values(property).into_iter().for_each(|value| refused(with(base.clone(), json!({ key: value })), key));
                let is_id = property["type"] == "string" && (key.to_lowercase().ends_with("id") || key == "path");
                for trick in PATH_TRICKS.iter().filter(|_| is_id && !["opencode_project_init", "index_codebase"].contains(&name)) {
                    let no_wait = if properties.contains_key("timeoutSeconds") { json!({ "timeoutSeconds": 0 }) } else { json!({}) };
                    let result = mcp.call(name, with(with(base.clone(), no_wait), json!({ key: trick })));
                    assert!(!result.text.contains("INTERNAL") && !result.text.contains(API_KEY), "{name}.{key}: {}", result.text);
                }
            }
            required.iter().for_each(|key| refused(with(base.clone(), json!({ key: null })), key));
        }

        let routes = declared_routes();
        for request in proxy.requests() {
            let sent: Vec<&str> = request.path.split('/').collect();
            let fits = |template: &[String]| {
                let has_room = template.len() == sent.len() || template.last().unwrap().ends_with("*}") && template.len() < sent.len();
                has_room && template.iter().zip(&sent).all(|(part, given)| part == given || part.starts_with('{'))
            };
            assert!(!sent.contains(&"..") && routes.iter().any(|(method, path)| *method == request.method && fits(path)), "{} {}", request.method, request.path);
        }
    }

    fn a_full_disk_gives_a_clear_error_and_loses_nothing(host: &Host) {
        let (launch, project) = (Launch::attached(host), Project::new());
        let first = launch.spawn();
        let job = run(&first, &Script::saying("Kept."), &project).ok();
        first.call("learn_context", json!({ "information": "Deploys are on Tuesdays." })).ok();
        first.close_stdin();
        let (full, script) = (limited(launch.clone(), "-f 0").spawn(), Script::saying("Never."));

        assert_eq!(run(&full, &script, &project).error_code(), "STORE_UNAVAILABLE");
        assert_eq!(full.call("learn_context", json!({ "information": "Lost." })).error_code(), "STORE_UNAVAILABLE");

        let after = launch.spawn();
        assert_eq!((&look(&after, &job)["text"], script.requests().len()), (&json!("Kept."), 0));
        assert_contains(after.call("search_memory", json!({ "query": "deploys" })).text, "Tuesdays");
    }
}

#[test]
fn a_request_past_the_limits_is_refused_and_the_server_goes_on() {
    let mcp = limited(Launch::new(), "-d 300000").spawn();

    let too_long = mcp.try_request(
        "tools/call",
        json!({ "name": "opencode_run", "arguments": { "prompt": "x".repeat(17 << 20) } }),
    );
    mcp.send_line("this is not JSON");
    let too_deep = mcp.call(
        "call_tool",
        json!({ "name": "opencode_run", "arguments": "{\"a\":".repeat(100_000) }),
    );

    assert_eq!(
        (&too_long.unwrap_err()["code"], too_deep.error_code()),
        (&json!(-32600), "INVALID_ARGUMENT")
    );
    mcp.call("list_workspaces", json!({})).ok();
}

#[test]
fn a_state_folder_that_cannot_be_made_is_named() {
    let home = Home::new();
    let mcp = Launch::new().env("OCMCP_STATE_DIR", home.write("file", "").join("state")).spawn();

    let result = mcp.call("opencode_job_list", json!({}));

    assert_eq!(result.error_code(), "STORE_UNAVAILABLE");
    assert_contains(result.text, "file/state");
}
