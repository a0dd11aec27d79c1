//! A raw MCP client over stdio. It shares no code with the server, so it sees what is really sent.

mod connection;
mod http;
mod launch;
mod pending;
mod tool_result;

use std::process::ExitStatus;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use connection::Connection;
pub use http::{HttpClient, HttpResponse, HttpServer};
pub use launch::Launch;
use nix::sys::signal::Signal;
pub use pending::Pending;
use serde_json::{Value, json};
pub use tool_result::ToolResult;

use crate::background::lock;
use crate::process::Process;
use crate::{Dialect, Home, Host, PATIENCE};

/// The newest protocol version that begins with `initialize`, and this client's default.
pub const LAST_HANDSHAKE_VERSION: &str = "2025-11-25";
/// The first protocol version in which each request carries the version and the capabilities.
pub const STATELESS_VERSION: &str = "2026-07-28";
/// One protocol version of each era.
pub const ERAS: [&str; 2] = [LAST_HANDSHAKE_VERSION, STATELESS_VERSION];

/// How long a dropped server gets to stop its own children.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(5);

/// A running server. Threads may share it. If the test fails, the server's stderr is shown.
pub struct Mcp {
    process: Mutex<Process>,
    connection: Arc<Connection>,
    launch: Launch,
    next_id: AtomicU64,
    initialize_result: Value,
}

impl Mcp {
    #[track_caller]
    pub fn attached(host: &Host) -> Self {
        Launch::attached(host).spawn()
    }

    #[track_caller]
    pub fn with_own_host(dialect: Dialect) -> Self {
        Launch::with_own_host(dialect).spawn()
    }

    fn connect(launch: &Launch) -> Self {
        let (process, stdin, stdout) = Process::spawn(&mut launch.command());
        Self {
            connection: Connection::open(
                stdin,
                stdout,
                process.stderr.clone(),
                launch.answerer.clone(),
            ),
            process: Mutex::new(process),
            launch: launch.clone(),
            next_id: AtomicU64::new(1),
            initialize_result: Value::Null,
        }
    }

    #[track_caller]
    fn handshake(&mut self) {
        if self.is_stateless() {
            return;
        }
        let params = json!({
            "protocolVersion": self.launch.protocol,
            "capabilities": self.launch.capabilities,
            "clientInfo": client_info(),
        });
        self.initialize_result = self.request("initialize", params);
        self.notify("notifications/initialized", json!({}));
    }

    fn is_stateless(&self) -> bool {
        self.launch.protocol.as_str() >= STATELESS_VERSION
    }

    /// Null if there was no handshake.
    pub fn initialize_result(&self) -> &Value {
        &self.initialize_result
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> ToolResult {
        self.start(tool, arguments).wait()
    }

    /// Sends a tool call without waiting for it.
    #[track_caller]
    pub fn start(&self, tool: &str, arguments: Value) -> Pending<'_> {
        self.start_request("tools/call", json!({ "name": tool, "arguments": arguments }))
    }

    /// Like [`Mcp::start`], with a progress token.
    #[track_caller]
    pub fn start_with_progress(&self, tool: &str, arguments: Value) -> Pending<'_> {
        let meta = json!({ "progressToken": format!("progress-{}", self.take_id()) });
        self.start_request(
            "tools/call",
            json!({ "name": tool, "arguments": arguments, "_meta": meta }),
        )
    }

    #[track_caller]
    pub fn tools(&self) -> Vec<Value> {
        let tools = self.request("tools/list", json!({}))["tools"].take();
        serde_json::from_value(tools).expect("a list of tools")
    }

    #[track_caller]
    pub fn tool_names(&self) -> Vec<String> {
        self.tools()
            .iter()
            .map(|tool| tool["name"].as_str().expect("a tool's name").into())
            .collect()
    }

    /// Gives the result, and fails on a protocol error.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.start_request(method, params).result()
    }

    /// Gives the result or the protocol error.
    #[track_caller]
    pub fn try_request(&self, method: &str, params: Value) -> Result<Value, Value> {
        self.start_request(method, params).response_within(PATIENCE)
    }

    #[track_caller]
    pub fn start_request(&self, method: &str, mut params: Value) -> Pending<'_> {
        if self.is_stateless() {
            let meta = &mut params["_meta"];
            meta["io.modelcontextprotocol/protocolVersion"] = json!(self.launch.protocol);
            meta["io.modelcontextprotocol/clientCapabilities"] = self.launch.capabilities.clone();
            meta["io.modelcontextprotocol/clientInfo"] = client_info();
        }
        let id = self.take_id();
        self.send_line(json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }));
        Pending { mcp: self, id, method: method.into(), params }
    }

    #[track_caller]
    pub fn notify(&self, method: &str, params: Value) {
        self.send_line(json!({ "jsonrpc": "2.0", "method": method, "params": params }));
    }

    /// Sends anything, valid or not.
    #[track_caller]
    pub fn send_line(&self, line: impl std::fmt::Display) {
        if let Err(error) = self.connection.write(format!("{line}\n").as_bytes()) {
            panic!("cannot write to the server: {error}");
        }
    }

    /// The parameters of each notification of this method so far.
    pub fn notifications(&self, method: &str) -> Vec<Value> {
        self.connection.read(|inbox| params_of(&inbox.notifications, method))
    }

    pub fn stderr(&self) -> String {
        self.connection.stderr.text()
    }

    pub fn home(&self) -> &Home {
        &self.launch.home
    }

    pub fn pid(&self) -> u32 {
        lock(&self.process).id()
    }

    /// Closes the server's input and waits for its end.
    #[track_caller]
    pub fn close_stdin(&self) -> ExitStatus {
        self.connection.close_stdin();
        lock(&self.process).wait()
    }

    /// Sends SIGTERM to the server alone and waits for its end.
    #[track_caller]
    pub fn terminate(&self) -> ExitStatus {
        self.end_with(Signal::SIGTERM)
    }

    /// Sends SIGKILL to the server alone and waits for its end.
    #[track_caller]
    pub fn kill(&self) -> ExitStatus {
        self.end_with(Signal::SIGKILL)
    }

    #[track_caller]
    fn end_with(&self, signal: Signal) -> ExitStatus {
        let mut process = lock(&self.process);
        process.signal(signal);
        process.wait()
    }

    fn take_id(&self) -> u64 {
        self.next_id.fetch_add(1, Ordering::Relaxed)
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        self.connection.close_stdin();
        let mut process = lock(&self.process);
        process.signal(Signal::SIGTERM);
        process.wait_within(SHUTDOWN_GRACE);
        if thread::panicking() {
            eprintln!("The server's stderr:\n{}", self.connection.stderr.final_text());
        } else if let Some(line) = self.connection.read(|inbox| inbox.stray_line.clone()) {
            panic!("a line on stdout is not JSON-RPC: {line}");
        }
    }
}

fn client_info() -> Value {
    json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION") })
}

fn params_of(messages: &[Value], method: &str) -> Vec<Value> {
    let matching = messages.iter().filter(|message| message["method"] == method);
    matching.map(|message| message["params"].clone()).collect()
}
