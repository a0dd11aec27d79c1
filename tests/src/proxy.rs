//! A proxy in front of a host, which shows and disturbs the traffic.
//!
//! It works on TCP, one request per connection, so that a cut is a real broken connection.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio::task::{JoinHandle, JoinSet};

use crate::background::{RUNTIME, listen, lock};
use crate::{Gate, Host, eventually};

#[derive(Clone, Debug)]
pub struct ProxiedRequest {
    pub method: String,
    /// Without the query.
    pub path: String,
    pub query: String,
    /// From its `x-opencode-directory` header.
    pub directory: Option<String>,
    /// Null unless it is JSON.
    pub body: Value,
}

pub struct Proxy {
    address: SocketAddr,
    password: String,
    state: Arc<State>,
    acceptor: JoinHandle<()>,
}

#[derive(Default)]
struct State {
    requests: Mutex<Vec<ProxiedRequest>>,
    traps: Mutex<Vec<Trap>>,
    /// Each open event stream holds a receiver, and ends at any change.
    refuses_streams: watch::Sender<bool>,
}

/// Catches the response to one request.
struct Trap {
    method: String,
    path_end: String,
    gate: Gate,
    delivers: bool,
}

impl Proxy {
    pub fn start(host: &Host) -> Self {
        let (listener, address) = listen();
        let state = Arc::new(State::default());
        let (shared, port) = (Arc::clone(&state), host.port());
        let acceptor = RUNTIME.spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((client, _)) = listener.accept().await {
                connections.spawn(relay(client, port, Arc::clone(&shared)));
            }
        });
        Self { address, password: host.password().to_owned(), state, acceptor }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The host's password.
    pub fn password(&self) -> &str {
        &self.password
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<ProxiedRequest> {
        lock(&self.state.requests).clone()
    }

    /// How many requests had this method and a path with this ending.
    pub fn count(&self, method: &str, path_end: &str) -> usize {
        lock(&self.state.requests)
            .iter()
            .filter(|request| request.matches(method, path_end))
            .count()
    }

    pub fn open_streams(&self) -> usize {
        self.state.refuses_streams.receiver_count()
    }

    /// Breaks every event stream, and refuses new ones until [`Proxy::allow_streams`].
    #[track_caller]
    pub fn cut_streams(&self) {
        self.state.refuses_streams.send_replace(true);
        eventually("the event streams to close", || self.open_streams() == 0);
    }

    pub fn allow_streams(&self) {
        self.state.refuses_streams.send_if_modified(std::mem::take);
    }

    /// The host gets the next matching request, but its response waits until the gate is opened.
    pub fn hold_response(&self, method: &str, path_end: &str) -> Gate {
        self.trap(method, path_end, true)
    }

    /// The host gets the next matching request, but the connection breaks in place of its response.
    /// The gate is open, and only tells when that happened.
    pub fn drop_response(&self, method: &str, path_end: &str) -> Gate {
        let gate = self.trap(method, path_end, false);
        gate.open();
        gate
    }

    fn trap(&self, method: &str, path_end: &str, delivers: bool) -> Gate {
        let gate = Gate::new();
        let trap =
            Trap { method: method.into(), path_end: path_end.into(), gate: gate.clone(), delivers };
        lock(&self.state.traps).push(trap);
        gate
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.acceptor.abort();
    }
}

impl ProxiedRequest {
    fn parse(head: &str, body: &[u8]) -> Self {
        let mut words = head.split(' ');
        let (method, target) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let body = serde_json::from_slice(body).unwrap_or_default();
        let directory = head.lines().find_map(|line| line.strip_prefix("x-opencode-directory: "));
        let directory = directory.map(|encoded| {
            percent_encoding::percent_decode_str(encoded).decode_utf8_lossy().into()
        });
        Self { method: method.into(), path: path.into(), query: query.into(), directory, body }
    }

    fn matches(&self, method: &str, path_end: &str) -> bool {
        self.method == method && self.path.ends_with(path_end)
    }
}

async fn relay(client: TcpStream, host_port: u16, state: Arc<State>) -> io::Result<()> {
    client.set_nodelay(true)?;
    let mut client = BufReader::new(client);
    let head = read_head(&mut client).await?;
    let length = head.lines().find_map(|line| header(line, "content-length")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    client.read_exact(&mut body).await?;

    let request = ProxiedRequest::parse(&head, &body);
    let is_stream = request.matches("GET", "/event");
    let trap = lock(&state.traps)
        .extract_if(.., |trap| request.matches(&trap.method, &trap.path_end))
        .next();
    lock(&state.requests).push(request);

    let exchange = exchange(client, [head.as_bytes(), b"\r\n", &body].concat(), host_port, trap);
    if !is_stream {
        return exchange.await;
    }
    let mut refusal = state.refuses_streams.subscribe();
    if *refusal.borrow_and_update() {
        return Ok(());
    }
    tokio::select! {
        result = exchange => result,
        _ = refusal.changed() => Ok(()),
    }
}

async fn exchange(
    mut client: BufReader<TcpStream>,
    request: Vec<u8>,
    host_port: u16,
    trap: Option<Trap>,
) -> io::Result<()> {
    let mut host = BufReader::new(TcpStream::connect(("127.0.0.1", host_port)).await?);
    host.write_all(&request).await?;
    let head = read_head(&mut host).await?;
    if let Some(trap) = trap {
        trap.gate.pass().await;
        if !trap.delivers {
            return Ok(());
        }
    }
    let kept: String =
        head.split_inclusive('\n').filter(|line| header(line, "connection").is_none()).collect();
    client.write_all(format!("{kept}connection: close\r\n\r\n").as_bytes()).await?;
    let (mut from_client, mut to_client) = client.into_inner().into_split();
    tokio::select! {
        result = tokio::io::copy(&mut host, &mut to_client) => result.map(drop),
        _closed = from_client.read_u8() => Ok(()),
    }
}

/// The start line and headers, without the empty line that ends them.
async fn read_head(connection: &mut BufReader<TcpStream>) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if connection.read_line(&mut head).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    head.truncate(head.len() - "\r\n".len());
    Ok(head)
}

fn header<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let (key, value) = line.split_once(':')?;
    key.eq_ignore_ascii_case(name).then(|| value.trim())
}
