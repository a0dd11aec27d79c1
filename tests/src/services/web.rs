//! A loopback HTTP server that answers as a test says, and remembers what it was asked.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, Response, Uri};
use axum::serve::ListenerExt;
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::background::{RUNTIME, listen, lock};

#[derive(Clone, Debug)]
pub struct WebRequest {
    pub path: String,
    pub query: BTreeMap<String, String>,
    pub authorization: Option<String>,
    pub body: String,
}

#[derive(Clone)]
pub struct WebAnswer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl WebAnswer {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::new(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

pub struct WebServer {
    url: String,
    requests: Arc<Mutex<Vec<WebRequest>>>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl WebServer {
    /// `answer` may block.
    pub fn start(answer: impl Fn(&WebRequest) -> WebAnswer + Send + Sync + 'static) -> Self {
        let (answer, requests) = (Arc::new(answer), Arc::new(Mutex::new(Vec::new())));
        let record = requests.clone();
        let handle = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            let request = WebRequest::parse(&uri, &headers, &body);
            lock(&record).push(request.clone());
            let answer = tokio::task::spawn_blocking(move || answer(&request)).await;
            let answer = answer.expect("an answer from the test");
            let mut response = Response::builder().status(answer.status);
            for (name, value) in answer.headers {
                response = response.header(name, value);
            }
            response.body(axum::body::Body::from(answer.body)).expect("a valid response")
        };
        let (listener, address) = listen();
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let serving =
            RUNTIME.spawn(axum::serve(listener, Router::new().fallback(handle)).into_future());
        Self { url: format!("http://{address}"), requests, serving }
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn requests(&self) -> Vec<WebRequest> {
        lock(&self.requests).clone()
    }
}

impl Drop for WebServer {
    fn drop(&mut self) {
        self.serving.abort();
    }
}

impl WebRequest {
    fn parse(uri: &Uri, headers: &HeaderMap, body: &[u8]) -> Self {
        let url = reqwest::Url::parse(&format!("http://localhost{uri}")).expect("a request's path");
        let authorization = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        Self {
            path: uri.path().into(),
            query: url.query_pairs().into_owned().collect(),
            authorization: authorization.map(Into::into),
            body: String::from_utf8_lossy(body).into_owned(),
        }
    }
}
