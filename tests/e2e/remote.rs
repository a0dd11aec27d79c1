//! `ocmcp serve --http`: its guards, its limits, and keeping clients apart.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    thread,
};

use crate::support::*;

const TOKEN_FILE: &str = ".local/state/ocmcp/http-token";

fn status_with(server: &HttpServer, headers: &[(&str, &str)]) -> u16 {
    server.client_at("/mcp", STATELESS_VERSION).post("tools/list", json!({}), headers).status
}

/// Sends a request's head with the token, and leaves the connection open.
fn open(server: &HttpServer, request: &str, more_headers: &str) -> BufReader<TcpStream> {
    let mut stream = TcpStream::connect(server.address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    let token = &server.token;
    let head = format!(
        "{request} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n{more_headers}\r\n"
    );
    stream.write_all(head.as_bytes()).unwrap();
    BufReader::new(stream)
}

/// The rest of the next line that starts so.
fn line_after(stream: &mut BufReader<TcpStream>, start: &str) -> String {
    stream.lines().find_map(|line| line.unwrap().strip_prefix(start).map(Into::into)).unwrap()
}

fn default_workspace(client: &HttpClient) -> Value {
    let listed = client.call("list_workspaces", json!({})).ok();
    let all = listed["workspaces"].as_array().unwrap();
    all.iter().find(|workspace| workspace["default"] == true).unwrap()["name"].clone()
}

#[test]
fn every_endpoint_needs_the_token_and_the_log_never_holds_it() {
    let server = Launch::new().env("MCP_LOG_LEVEL", "trace").serve_http();
    let (longer, basic) = (format!("Bearer {}0", server.token), format!("Basic {}", server.token));

    for (method, path) in [("POST", "/mcp"), ("GET", "/sse"), ("POST", "/messages"), ("GET", "/")] {
        for offered in ["", "Bearer", &longer, &basic] {
            let client = server.bare_client(path, STATELESS_VERSION);
            let response = client.send(method, &[("authorization", offered)], String::new());
            assert_eq!(response.status, 401, "{path} with `{offered}`");
            assert_eq!(response.header("www-authenticate"), Some("Bearer"));
        }
    }
    assert_eq!(
        status_with(&server, &[("authorization", &format!("bearer {}", server.token))]),
        200
    );
    assert_contains(server.stderr(), "401");
    assert!(!server.stderr().contains(&server.token));
}

#[test]
fn the_token_is_made_once_and_kept_private() {
    let home = Home::new();
    let (launch, file) = (Launch::new().home(&home), home.path().join(TOKEN_FILE));
    let first = launch.serve_http();

    assert!(first.url.starts_with("http://127.0.0.1:"), "{}", first.url);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(launch.serve_http().token, first.token);
    assert_ne!(Launch::new().serve_http().token, first.token);

    fs::set_permissions(&file, fs::Permissions::from_mode(0o644)).unwrap();
    assert_contains(launch.run(&["serve", "--http", "--port=0"]).stderr, "other users have access");
}

#[test]
fn the_variables_of_the_replaced_server_start_it_too() {
    let home = Home::new();
    let launch = Launch::new().home(&home).env("MCP_MODE", "sse").env("PORT", "0");
    let server = launch.env("OCMCP_HTTP_TOKEN", "a-token-of-my-own-choice").listening();

    assert_eq!(status_with(&server, &[]), 200);
    assert!(!home.path().join(TOKEN_FILE).exists());
}

#[test]
fn a_wrong_setting_stops_the_start_with_its_cause() {
    let server = Launch::new().serve_http();
    let taken = server.address().rsplit(':').next().unwrap();
    for (name, value, cause) in [
        ("OCMCP_HTTP_TOKEN", "short", "at least 16"),
        ("PORT", taken, "Choose another --port"),
        ("MCP_MODE", "websocket", "not stdio, http or sse"),
        ("OCMCP_HTTP_ALLOWED_HOSTS", "*.example.test", "not a host name"),
    ] {
        let output =
            Launch::new().env("MCP_MODE", "http").env("PORT", "0").env(name, value).run(&[]);
        assert_eq!(output.code, Some(2), "{output:?}");
        assert_contains(output.stderr, cause);
    }
}

#[test]
fn foreign_pages_and_host_names_are_refused() {
    let server = Launch::new().args(["--allowed-hosts=mcp.example.test"]).serve_http();
    let rebound = [("host", "other.test"), ("origin", "http://other.test")];

    for origin in
        ["https://other.test", "null", "http://127.0.0.1:1", "http://localhost.other.test"]
    {
        assert_eq!(status_with(&server, &[("origin", origin)]), 403, "{origin}");
    }
    assert_eq!(status_with(&server, &rebound), 403);
    assert_eq!(status_with(&server, &rebound[..1]), 403);
    assert_eq!(status_with(&server, &[("origin", &server.url)]), 200);
    assert_eq!(status_with(&server, &[("host", "MCP.example.test:8443")]), 200);
    assert_eq!(status_with(&server, &[("origin", "https://mcp.example.test")]), 200);
}

#[test]
fn a_body_over_the_limit_is_refused_whether_or_not_it_declares_its_length() {
    const TOO_MANY: usize = (4 << 20) + 1;
    let server = Launch::new().serve_http();

    let mut declared = open(&server, "POST /mcp", &format!("Content-Length: {TOO_MANY}\r\n"));
    assert_contains(line_after(&mut declared, "HTTP/1.1"), "413");

    let mut chunked = open(&server, "POST /messages", "Transfer-Encoding: chunked\r\n");
    let chunk = format!("{TOO_MANY:x}\r\n{}", " ".repeat(TOO_MANY));
    chunked.get_mut().write_all(chunk.as_bytes()).unwrap();
    assert_contains(line_after(&mut chunked, "HTTP/1.1"), "413");

    let large = json!({ "_meta": { "padding": "x".repeat(3 << 20) } });
    assert!(server.client().request("tools/list", large)["tools"].is_array());
}

#[test]
fn a_connection_over_the_limit_is_turned_away_until_another_closes() {
    let server = Launch::new().args(["--max-connections=1"]).serve_http();
    let mut first = open(&server, "GET /sse", "");
    line_after(&mut first, "data: ");

    assert_eq!(status_with(&server, &[]), 503);
    drop(first);
    eventually("its place is free", || status_with(&server, &[]) == 200);
}

#[test]
fn a_session_over_the_limit_is_refused_until_another_ends() {
    let server = Launch::new().args(["--max-sessions=1"]).serve_http();
    let (first, second) = (server.client(), server.bare_client("/mcp", LAST_HANDSHAKE_VERSION));

    assert_eq!(second.handshake().status, 503);
    assert_eq!(status_with(&server, &[]), 200, "a client without a session needs no place");
    first.send("DELETE", &[], String::new());
    assert_eq!(first.post("tools/list", json!({}), &[]).status, 404);
    assert_eq!(second.handshake().status, 200);
}

#[test]
fn an_sse_session_survives_a_bad_message_and_ends_with_its_stream() {
    let server = Launch::new().serve_http();
    let mut events = open(&server, "GET /sse", "");
    let path = format!("/{}", line_after(&mut events, "data: "));
    let client = server.bare_client(&path, "2024-11-05");

    assert_eq!(client.send("POST", &[], "{".into()).status, 400);
    assert_eq!(client.handshake().status, 202);
    assert_contains(line_after(&mut events, "data: "), r#""protocolVersion":"2024-11-05""#);
    drop(events);
    eventually("the session has ended", || client.post("ping", json!({}), &[]).status == 404);
}

#[test]
fn one_clients_default_workspace_does_not_move_anothers() {
    let (server, project) = (Launch::new().serve_http(), Project::without_git());
    let (first, second) = (server.client(), server.client());

    first
        .call("set_workspace", json!({ "name": "app", "cwd": project.dir(), "default": true }))
        .ok();

    assert_eq!(default_workspace(&first), "app");
    for other in [second, server.client(), server.client_at("/mcp", STATELESS_VERSION)] {
        assert_eq!(default_workspace(&other), "default");
    }
}

#[test]
fn a_client_without_a_session_chooses_its_workspace_in_the_url() {
    let (server, project) = (Launch::new().serve_http(), Project::without_git());
    let client = server.client_at("/mcp", STATELESS_VERSION);
    client.call("set_workspace", json!({ "name": "app", "cwd": project.dir() })).ok();

    let switch = client.call("set_workspace", json!({ "name": "app" }));

    assert_eq!(switch.error_code(), "UNSUPPORTED_CAPABILITY");
    assert_contains(switch.text, "?workspace=NAME");
    assert_eq!(default_workspace(&client), "default");
    for version in ERAS {
        assert_eq!(default_workspace(&server.client_at("/mcp?workspace=app", version)), "app");
    }
}

#[test]
fn stopping_answers_the_open_call_and_ends_the_event_streams() {
    let server = Launch::attached(Host::shared(Dialect::V2)).serve_http();
    let (project, gate) = (Project::new(), Gate::new());
    let script = Script::new([Step::gate(&gate), Step::say("Just in time.")]);
    let mut events = open(&server, "GET /sse", "");
    line_after(&mut events, "data: ");

    thread::scope(|threads| {
        let call = threads.spawn(|| server.client().call("opencode_run", task(&script, &project)));
        script.wait_for_requests(1);
        server.ask_to_stop();
        let mut rest = String::new();
        events.read_to_string(&mut rest).unwrap();
        assert!(rest.ends_with("0\r\n\r\n"), "the stream was cut, not ended: {rest:?}");
        gate.open();
        assert_completed(&call.join().unwrap(), "Just in time.");
    });
    assert!(server.wait().success());
}
