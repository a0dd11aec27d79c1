//! Requests straight to a host, to arrange or check what `ocmcp` should see.

use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Client, Method};
use serde_json::{Value, json};

use crate::background::RUNTIME;
use crate::{Dialect, Host, PATIENCE};

/// A host's HTTP API in one directory.
pub struct Api<'a> {
    host: &'a Host,
    directory: String,
    client: Client,
}

impl Host {
    pub fn api(&self, directory: impl AsRef<Path>) -> Api<'_> {
        let directory = directory.as_ref().to_str().expect("a UTF-8 path").to_owned();
        // It keeps its connection, as ocmcp does, but not until the host closes it.
        let client = Client::builder().pool_idle_timeout(Duration::from_secs(2));
        let client = client.no_proxy().tls_built_in_root_certs(false).timeout(PATIENCE);
        Api { host: self, directory, client: client.build().expect("an HTTP client") }
    }
}

impl Api<'_> {
    /// Gives the status and the body: JSON, else a string, or null if empty.
    #[track_caller]
    pub fn send(&self, method: &str, path: &str, body: Option<Value>) -> (u16, Value) {
        let verb = Method::from_bytes(method.as_bytes()).expect("an HTTP method");
        let directory = utf8_percent_encode(&self.directory, NON_ALPHANUMERIC).to_string();
        let mut request = self
            .client
            .request(verb, self.host.url() + path)
            .basic_auth("opencode", Some(self.host.password()))
            .header("x-opencode-directory", directory);
        if let Some(body) = body {
            request = request.json(&body);
        }
        let answer = RUNTIME.block_on(async {
            let response = request.send().await?;
            reqwest::Result::Ok((response.status().as_u16(), response.text().await?))
        });
        match answer {
            Ok((status, text)) if text.is_empty() => (status, Value::Null),
            Ok((status, text)) => {
                (status, serde_json::from_str(&text).unwrap_or(Value::String(text)))
            }
            Err(error) => panic!("{method} {path} failed: {error:?}"),
        }
    }

    /// Asserts success and gives the body, without the `data` wrapper of 2.x.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.data("GET", path, None)
    }

    /// Asserts success and gives the body, without the `data` wrapper of 2.x.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> Value {
        self.data("POST", path, Some(body))
    }

    /// The path of a session's routes in this dialect.
    pub fn session_path(&self, session: &str) -> String {
        format!("{}/session/{session}", self.host.dialect.pick("", "/api"))
    }

    /// Creates a session and gives its id.
    #[track_caller]
    pub fn create_session(&self) -> String {
        let (path, body) = self.host.dialect.pick(
            ("/session", json!({ "title": "Direct" })),
            (
                "/api/session",
                json!({ "title": "Direct", "location": { "directory": self.directory } }),
            ),
        );
        self.post(path, body)["id"].as_str().expect("the session's id").to_owned()
    }

    /// A session's messages in the dialect's own shape, oldest first. 2.x gives the newest 50.
    #[track_caller]
    pub fn messages(&self, session: &str) -> Vec<Value> {
        let answer = self.get(&format!("{}/message", self.session_path(session)));
        let mut messages: Vec<Value> = serde_json::from_value(answer).expect("a list of messages");
        if self.host.dialect == Dialect::V2 {
            messages.reverse();
        }
        messages
    }

    /// Runs a turn to its end, and gives the text of the last reply.
    #[track_caller]
    pub fn prompt(&self, session: &str, text: &str) -> String {
        let path = self.session_path(session);
        let parts = match self.host.dialect {
            Dialect::V1 => {
                let body = json!({ "parts": [{ "type": "text", "text": text }] });
                self.post(&format!("{path}/message"), body)["parts"].take()
            }
            Dialect::V2 => {
                self.post(&format!("{path}/prompt"), json!({ "text": text }));
                self.post(&format!("/api/experimental/session/{session}/wait"), json!({}));
                let reply = self
                    .messages(session)
                    .into_iter()
                    .rfind(|message| message["type"] == "assistant");
                reply.unwrap_or_default()["content"].take()
            }
        };
        let texts = parts.as_array().into_iter().flatten().filter(|part| part["type"] == "text");
        texts.filter_map(|part| part["text"].as_str()).collect()
    }

    /// Like [`Api::prompt`], in a new session.
    #[track_caller]
    pub fn run(&self, text: &str) -> String {
        self.prompt(&self.create_session(), text)
    }

    #[track_caller]
    fn data(&self, method: &str, path: &str, body: Option<Value>) -> Value {
        let (status, mut answer) = self.send(method, path, body);
        assert!((200..300).contains(&status), "{method} {path} gave {status}: {answer}");
        match answer.get_mut("data") {
            Some(data) if self.host.dialect == Dialect::V2 => data.take(),
            _ => answer,
        }
    }
}
