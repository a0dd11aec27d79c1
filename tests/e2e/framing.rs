//! Every request gets an answer, however it is written, and the next request works.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Stdio},
    sync::mpsc::{Receiver, channel},
};

use crate::support::*;

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
/// The answer to this call quotes the name.
const CUT_EMOJI: &str = r#"{"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"set_workspace","arguments":{"name":"\ud83d\ude00 cut \ud83d"}}}"#;
const MENDED: &str = "😀 cut \u{fffd}";

/// A client that writes bytes, where the harness's own writes only JSON.
struct RawClient {
    server: Child,
    answers: Receiver<Value>,
    _launch: Launch,
}

impl RawClient {
    fn start() -> Self {
        let launch = Launch::new();
        let mut server =
            launch.command().stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, answers) = channel();
        let lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines.for_each(|line| _ = sender.send(serde_json::from_str(&line).unwrap()));
        });
        let mut client = Self { server, answers, _launch: launch };
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "raw", "version": "1" } });
        let handshake =
            json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params });
        assert!(client.ask(format!("\u{feff}{handshake}\r"))["result"].is_object());
        client
    }

    fn write(&mut self, bytes: &[u8]) {
        self.server.stdin.as_mut().unwrap().write_all(bytes).unwrap();
    }

    /// Gives the next answer, and checks that no other comes before that to a ping.
    fn ask(&mut self, line: impl AsRef<[u8]>) -> Value {
        self.write(&[line.as_ref(), b"\n"].concat());
        let answer = self.answers.recv_timeout(PATIENCE).expect("the request got no answer");
        self.assert_only_a_ping_is_answered();
        answer
    }

    fn assert_only_a_ping_is_answered(&mut self) {
        self.write(b"{\"jsonrpc\":\"2.0\",\"id\":\"next\",\"method\":\"ping\"}\r\n");
        let answer = self.answers.recv_timeout(PATIENCE).expect("the next request got no answer");
        assert_eq!((&answer["id"], &answer["result"]), (&json!("next"), &json!({})));
    }
}

impl Drop for RawClient {
    fn drop(&mut self) {
        _ = self.server.kill();
        _ = self.server.wait();
    }
}

/// A ping with this value among its params, and with the id 5 first, in the middle and last.
fn with_id_anywhere(value: &str) -> [String; 3] {
    let (start, params) =
        (r#""jsonrpc":"2.0","method":"ping""#, format!(r#""params":{{"id":6,"x":{value}}}"#));
    [
        format!(r#"{{"id":5,{start},{params}}}"#),
        format!(r#"{{{params},"id":5,{start}}}"#),
        format!(r#"{{{start},{params},"id":5}}"#),
    ]
}

/// Each text, with the id and the code of its answer.
fn unreadable() -> Vec<(String, Value, i64)> {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let values = [nested(130), nested(200_000), "NaN".into(), "1e999".into(), r#""\x""#.into()];
    let broken = values.iter().flat_map(|value| with_id_anywhere(value));
    let others = [
        ("this is not JSON", json!(null), PARSE_ERROR),
        (r#"{"jsonrpc":"2.0","method":"ping","params":{}},"id":5}"#, json!(null), PARSE_ERROR),
        (
            r#"{"jsonrpc":"2.0","id":"a\"b","method":"ping","params":{"cut":"he"#,
            json!("a\"b"),
            PARSE_ERROR,
        ),
        (r#"{"jsonrpc":"2.0","method":"ping","params":{"cut":"he"#, json!(null), PARSE_ERROR),
        (r#"{"jsonrpc":"1.0","id":5,"method":"ping"}"#, json!(5), INVALID_REQUEST),
        (r#"{"jsonrpc":"2.0","id":5.5,"method":"ping"}"#, json!(5.5), INVALID_REQUEST),
        (r#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#, json!(null), INVALID_REQUEST),
        (r#"{"jsonrpc":"2.0","id":5,"method":7}"#, json!(5), INVALID_REQUEST),
        (r#"{"jsonrpc":"2.0","id":5}"#, json!(5), INVALID_REQUEST),
        ("[]", json!(null), INVALID_REQUEST),
        ("7", json!(null), INVALID_REQUEST),
    ];
    let others = others.map(|(text, id, code)| (text.to_owned(), id, code));
    broken.map(|text| (text, json!(5), PARSE_ERROR)).chain(others).collect()
}

#[track_caller]
fn assert_refused(answer: &Value, id: &Value, code: i64) {
    assert_eq!((answer.get("id"), &answer["error"]["code"]), (Some(id), &json!(code)), "{answer}");
}

#[test]
fn a_cut_emoji_is_served_with_a_replacement_character() {
    assert_contains(RawClient::start().ask(CUT_EMOJI)["result"].to_string(), MENDED);
}

#[test]
fn what_cannot_be_read_is_refused_by_its_id() {
    let mut client = RawClient::start();

    for (text, id, code) in unreadable() {
        assert_refused(&client.ask(text), &id, code);
    }
    for text in with_id_anywhere("\"café\"") {
        let answer = client.ask(Vec::from_iter(text.chars().map(|latin_1| latin_1 as u8)));
        assert_refused(&answer, &json!(5), PARSE_ERROR);
        assert_contains(answer.to_string(), "not UTF-8");
    }
}

#[test]
fn an_overlong_line_is_refused_by_its_id() {
    let mut client = RawClient::start();

    for text in with_id_anywhere(&format!("\"{}\"", "x".repeat(17 << 20))) {
        let answer = client.ask(text);
        assert_refused(&answer, &json!(5), INVALID_REQUEST);
        assert_contains(answer.to_string(), "16 MiB");
    }
}

#[test]
fn each_request_of_a_batch_is_refused_and_notifications_get_no_answer() {
    let mut client = RawClient::start();
    let ping = |id| json!({ "jsonrpc": "2.0", "id": id, "method": "ping" });
    let notification = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });

    let answers = client.ask(json!([ping(1), notification, ping(2)]).to_string());

    assert_eq!(answers.as_array().map(Vec::len), Some(2), "{answers}");
    assert_refused(&answers[0], &json!(1), INVALID_REQUEST);
    assert_refused(&answers[1], &json!(2), INVALID_REQUEST);
    assert_contains(answers.to_string(), "no batches");
    client.write(format!("\r\n\n[{notification}]\n").as_bytes());
    client.write(b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\",\"params\":NaN}\n");
    client.assert_only_a_ping_is_answered();
}

#[test]
fn a_last_request_without_a_line_break_is_answered() {
    let mut client = RawClient::start();

    client.write(br#"{"jsonrpc":"2.0","id":5,"method":"ping"}"#);
    client.server.stdin.take();

    assert_eq!(client.answers.recv_timeout(PATIENCE).unwrap()["id"], 5);
}

#[test]
fn both_http_transports_answer_as_stdio_does() {
    let server = Launch::new().serve_http();
    let session = server.client();
    let older = server.bare_client("/messages?sessionId=none", "2024-11-05");

    for (text, id, code) in unreadable() {
        for client in [&session, &older] {
            let response = client.send("POST", &[], text.clone());
            assert_eq!(response.status, 400);
            assert_refused(&serde_json::from_str(&response.body).unwrap(), &id, code);
        }
    }
    assert_contains(session.send("POST", &[], format!("\u{feff}{CUT_EMOJI}")).body, MENDED);
}
