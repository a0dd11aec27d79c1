//! JSON-RPC over a child's standard streams.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::background::lock;
use crate::process::Capture;

/// Gives the result for a method and its parameters.
pub(super) type Answerer = Arc<dyn Fn(&str, &Value) -> Value + Send + Sync>;

pub(super) struct Connection {
    stdin: Mutex<Option<ChildStdin>>,
    inbox: Mutex<Inbox>,
    inbox_changed: Condvar,
    pub stderr: Capture,
    pub answerer: Option<Answerer>,
}

#[derive(Default)]
pub(super) struct Inbox {
    /// Those that nobody has taken yet.
    pub responses: Vec<Value>,
    pub notifications: Vec<Value>,
    pub stray_line: Option<String>,
    pub is_closed: bool,
}

impl Connection {
    pub fn open(
        stdin: ChildStdin,
        stdout: ChildStdout,
        stderr: Capture,
        answerer: Option<Answerer>,
    ) -> Arc<Self> {
        let connection = Arc::new(Self {
            stdin: Mutex::new(Some(stdin)),
            inbox: Mutex::default(),
            inbox_changed: Condvar::new(),
            stderr,
            answerer,
        });
        let reader = Arc::clone(&connection);
        thread::spawn(move || {
            for line in BufReader::new(stdout).split(b'\n').map_while(Result::ok) {
                reader.receive(&line);
            }
            reader.update(|inbox| inbox.is_closed = true);
        });
        connection
    }

    pub fn write(&self, bytes: &[u8]) -> io::Result<()> {
        lock(&self.stdin).as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(bytes)
    }

    pub fn close_stdin(&self) {
        lock(&self.stdin).take();
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Inbox) -> T) -> T {
        let outcome = change(&mut lock(&self.inbox));
        self.inbox_changed.notify_all();
        outcome
    }

    pub fn read<T>(&self, look: impl FnOnce(&Inbox) -> T) -> T {
        look(&lock(&self.inbox))
    }

    /// Blocks until `take` finds something in the inbox, or says why it never will.
    pub fn wait<T>(
        &self,
        limit: Duration,
        mut take: impl FnMut(&mut Inbox) -> Option<T>,
    ) -> Result<T, String> {
        let mut found = None;
        let (inbox, _) = self
            .inbox_changed
            .wait_timeout_while(lock(&self.inbox), limit, |inbox| {
                found = take(inbox);
                found.is_none() && inbox.stray_line.is_none() && !inbox.is_closed
            })
            .unwrap_or_else(PoisonError::into_inner);
        match (&inbox.stray_line, found) {
            (Some(line), _) => Err(format!("a line on stdout is not JSON-RPC: {line}")),
            (None, Some(found)) => Ok(found),
            (None, None) if inbox.is_closed => Err("the server closed stdout".into()),
            (None, None) => Err(format!("nothing came in {limit:?}")),
        }
    }

    fn receive(self: &Arc<Self>, line: &[u8]) {
        let message: Value = serde_json::from_slice(line).unwrap_or_default();
        let has = |key| message.get(key).is_some();
        let is_response = has("result") != has("error");
        if message["jsonrpc"] != "2.0" || has("method") == is_response {
            self.update(|inbox| {
                inbox.stray_line = Some(String::from_utf8_lossy(line).into_owned())
            });
        } else if is_response {
            self.update(|inbox| inbox.responses.push(message));
        } else if has("id") {
            let connection = Arc::clone(self);
            // An answerer may block, as a person would.
            thread::spawn(move || connection.answer(&message));
        } else {
            self.update(|inbox| inbox.notifications.push(message));
        }
    }

    fn answer(&self, request: &Value) -> io::Result<()> {
        let (key, value) = match (request["method"].as_str().unwrap_or_default(), &self.answerer) {
            ("ping", _) => ("result", json!({})),
            (method, Some(answerer)) => ("result", answerer(method, &request["params"])),
            (_, None) => ("error", json!({ "code": -32601, "message": "Method not found" })),
        };
        self.write(
            format!("{}\n", json!({ "jsonrpc": "2.0", "id": request["id"], key: value }))
                .as_bytes(),
        )
    }
}
