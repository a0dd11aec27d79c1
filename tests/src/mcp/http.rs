//! `ocmcp serve --http`, and a raw client for it.

use std::process::ExitStatus;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, thread};

use nix::sys::signal::Signal;
use reqwest::header::HeaderMap;
use serde_json::{Value, json};

use super::{Launch, SHUTDOWN_GRACE, STATELESS_VERSION, ToolResult, client_info};
use crate::background::{RUNTIME, lock};
use crate::process::Process;
use crate::{PATIENCE, eventually};

/// A running server on a free loopback port.
pub struct HttpServer {
    process: Mutex<Process>,
    launch: Launch,
    /// Such as `http://127.0.0.1:4711`.
    pub url: String,
    pub token: String,
}

impl Launch {
    #[track_caller]
    pub fn serve_http(&self) -> HttpServer {
        self.clone().args(["serve", "--http", "--port=0"]).listening()
    }

    /// Starts the command as it is, which must serve HTTP, and waits until it does.
    #[track_caller]
    pub fn listening(&self) -> HttpServer {
        let mut command = self.command();
        let (mut process, ..) = Process::spawn(&mut command);
        let announcement = |stderr: String| {
            let line = stderr.split_once("serving ")?.1.split_once('\n')?.0;
            let (url, origin) = (line.split_once("/mcp")?.0, line.split_once("token is in ")?.1);
            Some((url.to_owned(), origin.to_owned()))
        };
        eventually("the server listens", || {
            announcement(process.stderr.text()).is_some() || process.status().is_some()
        });
        let Some((url, origin)) = announcement(process.stderr.text()) else {
            panic!("the server did not start:\n{}", process.stderr.final_text());
        };
        let token = match command.get_envs().find(|(name, _)| *name == &*origin) {
            Some((_, value)) => value.unwrap_or_default().to_string_lossy().into(),
            None => fs::read_to_string(origin).expect("the token file").trim().into(),
        };
        HttpServer { process: process.into(), launch: self.clone(), url, token }
    }
}

impl HttpServer {
    /// A client of the launch's protocol version.
    #[track_caller]
    pub fn client(&self) -> HttpClient {
        self.client_at("/mcp", &self.launch.protocol)
    }

    /// A client that has shaken hands, if its version does that.
    #[track_caller]
    pub fn client_at(&self, path: &str, version: &str) -> HttpClient {
        let mut client = self.bare_client(path, version);
        if version < STATELESS_VERSION {
            let response = client.handshake();
            assert_eq!(response.status, 200, "{}", response.body);
            client.session = response.header("mcp-session-id").map(Into::into);
            let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
            assert_eq!(client.send("POST", &[], initialized.to_string()).status, 202);
        }
        client
    }

    /// A client that has sent nothing yet.
    pub fn bare_client(&self, path: &str, version: &str) -> HttpClient {
        let pool = reqwest::Client::builder().no_proxy().tls_built_in_root_certs(false);
        HttpClient {
            pool: pool.timeout(PATIENCE).build().expect("an HTTP client"),
            url: format!("{}{path}", self.url),
            token: self.token.clone(),
            version: version.into(),
            session: None,
            next_id: AtomicU64::new(1),
        }
    }

    /// For a `TcpStream`.
    pub fn address(&self) -> &str {
        self.url.trim_start_matches("http://")
    }

    pub fn pid(&self) -> u32 {
        lock(&self.process).id()
    }

    pub fn stderr(&self) -> String {
        lock(&self.process).stderr.text()
    }

    /// Sends SIGTERM without waiting.
    pub fn ask_to_stop(&self) {
        lock(&self.process).signal(Signal::SIGTERM);
    }

    #[track_caller]
    pub fn wait(&self) -> ExitStatus {
        lock(&self.process).wait()
    }
}

impl Drop for HttpServer {
    fn drop(&mut self) {
        self.ask_to_stop();
        lock(&self.process).wait_within(SHUTDOWN_GRACE);
        if thread::panicking() {
            eprintln!("The server's stderr:\n{}", self.stderr());
        }
    }
}

/// Calls made one after another share one kept-alive connection.
pub struct HttpClient {
    pool: reqwest::Client,
    url: String,
    token: String,
    version: String,
    session: Option<String>,
    next_id: AtomicU64,
}

pub struct HttpResponse {
    pub status: u16,
    pub body: String,
    headers: HeaderMap,
}

impl HttpResponse {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }
}

impl HttpClient {
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        let params = json!({ "name": tool, "arguments": arguments });
        ToolResult::parse(self.request("tools/call", params))
    }

    /// Gives the result, and fails on any error.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        let HttpResponse { status, body, .. } = self.post(method, params, &[]);
        // The answer is the whole body, or the last event of a stream.
        let last_event = body.lines().rev().find_map(|line| line.strip_prefix("data:"));
        let mut answer: Value =
            serde_json::from_str(last_event.unwrap_or(&body)).unwrap_or_default();
        assert!(answer["result"].is_object(), "{method} failed with {status}: {body}");
        answer["result"].take()
    }

    #[track_caller]
    pub fn handshake(&self) -> HttpResponse {
        let params = json!({ "protocolVersion": self.version, "capabilities": {}, "clientInfo": client_info() });
        self.post("initialize", params, &[])
    }

    /// Sends a request of the protocol; `headers` are as for [`HttpClient::send`].
    #[track_caller]
    pub fn post(&self, method: &str, mut params: Value, headers: &[(&str, &str)]) -> HttpResponse {
        if *self.version >= *STATELESS_VERSION {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = json!(self.version);
            meta["io.modelcontextprotocol/clientCapabilities"] = json!({});
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
        }
        let named = [("mcp-method", method), ("mcp-name", params["name"].as_str().unwrap_or(""))];
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let body = json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params });
        self.send("POST", &[&named, headers].concat(), body.to_string())
    }

    /// Sends any body. A header replaces the usual one of its name, and an empty one removes it.
    #[track_caller]
    pub fn send(&self, method: &str, headers: &[(&str, &str)], body: String) -> HttpResponse {
        let bearer = format!("Bearer {}", self.token);
        let usual = [
            ("authorization", &*bearer),
            ("accept", "application/json, text/event-stream"),
            ("content-type", "application/json"),
            ("mcp-protocol-version", &self.version),
            ("mcp-session-id", self.session.as_deref().unwrap_or("")),
        ];
        let chosen: std::collections::HashMap<_, _> =
            usual.iter().chain(headers).copied().collect();
        let mut request =
            self.pool.request(method.parse().expect("a method"), &self.url).body(body);
        for (name, value) in chosen.into_iter().filter(|(_, value)| !value.is_empty()) {
            request = request.header(name, value);
        }
        let exchange = async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            reqwest::Result::Ok(HttpResponse { status, headers, body: response.text().await? })
        };
        RUNTIME.block_on(exchange).expect("an answer from the server")
    }
}
