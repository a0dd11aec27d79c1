//! Requests to one host, and its failures as our errors.

use std::{
    error::Error as _,
    net::IpAddr,
    time::{Duration, Instant},
};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url, header::CONTENT_TYPE};
use serde_json::{Value, json};

use super::{
    route::{Http, Segment},
    shaping::text,
};
use crate::error::{Code, Error, Result, excerpt};

const MAX_ANSWER_BYTES: usize = 64 << 20;
/// 2.x says this before it acts on a request, so asking again repeats nothing.
const STILL_LOADING: &str = "plugins did not finish activating";
const LOADING_PAUSE: Duration = Duration::from_millis(100);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Endpoint {
    /// Holds no credentials, so it can be shown.
    pub url: Url,
    pub username: String,
    pub password: Option<String>,
}

impl Endpoint {
    pub fn new(written: &str, username: &str, password: Option<String>) -> Result<Self> {
        let written = written.trim();
        let url = Url::parse(&if written.contains("://") {
            written.into()
        } else {
            format!("http://{written}")
        });
        let mut url =
            url.ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                Code::InvalidSetting
                    .error("OpenCode's URL is not valid.")
                    .next("Write it like http://127.0.0.1:4096.")
            })?;
        let decode = |part: &str| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let username =
            if url.username().is_empty() { username.into() } else { decode(url.username()) };
        let password = url.password().map(decode).or(password);
        _ = (url.set_username(""), url.set_password(None));
        Ok(Self { url, username, password })
    }

    pub fn is_loopback(&self) -> bool {
        let host = self.url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }
}

pub(super) struct Transport {
    pub endpoint: Endpoint,
    client: Client,
    timeout: Duration,
}

pub(super) struct Answer {
    pub body: Value,
    pub headers: Value,
}

impl Transport {
    pub fn new(endpoint: Endpoint, timeout: Duration) -> Result<Self> {
        let mut client = Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            // Both hosts close an idle connection after 5 s, and a request that meets the close is lost.
            .pool_idle_timeout(Duration::from_secs(4))
            .redirect(reqwest::redirect::Policy::none())
            // Reading the system's certificates takes longer than a request.
            .tls_built_in_root_certs(endpoint.url.scheme() == "https");
        if endpoint.is_loopback() {
            client = client.no_proxy();
        }
        Ok(Self {
            endpoint,
            client: client.build().map_err(|error| Code::Internal.error(error))?,
            timeout,
        })
    }

    fn request<'a>(
        &self,
        method: Method,
        path: impl IntoIterator<Item = &'a str>,
    ) -> RequestBuilder {
        let Endpoint { url, username, password } = &self.endpoint;
        let mut url = url.clone();
        url.path_segments_mut().expect("an HTTP URL has a path").pop_if_empty().extend(path);
        let request = self.client.request(method, url);
        if password.is_some() { request.basic_auth(username, password.as_ref()) } else { request }
    }

    /// Asks again with more patience, since 1.x never answers a request that it took while starting.
    pub async fn probe(&self, path: &str) -> Result<Value> {
        let mut patience = Duration::from_secs(2);
        loop {
            let request =
                self.request(Method::GET, path.split('/')).timeout(patience.min(self.timeout));
            match self.checked(request).await {
                Err(error)
                    if error.code == Code::HostTimeout
                        && patience < CONNECT_TIMEOUT.min(self.timeout) =>
                {
                    patience *= 2
                }
                response => return self.json(response?).await,
            }
        }
    }

    pub async fn open_stream(&self, path: &str) -> Result<Response> {
        let response = tokio::time::timeout(
            self.timeout,
            self.checked(self.request(Method::GET, path.split('/'))),
        );
        response.await.unwrap_or_else(|_| {
            Err(Code::HostTimeout.error("OpenCode did not open its event stream."))
        })
    }

    pub async fn send(&self, route: &Http, directory: &str, vars: &Value) -> Result<Answer> {
        let begun = Instant::now();
        loop {
            match self.send_once(route, directory, vars).await {
                Err(error)
                    if error.message.ends_with(STILL_LOADING) && begun.elapsed() < self.timeout =>
                {
                    tokio::time::sleep(LOADING_PAUSE).await
                }
                answer => return answer,
            }
        }
    }

    async fn send_once(&self, route: &Http, directory: &str, vars: &Value) -> Result<Answer> {
        let method = route.method.parse().expect("the generator checked it");
        let mut request = self.request(method, path(route.path, vars)?).timeout(self.timeout);
        if !directory.is_empty() {
            request = request.header(
                "x-opencode-directory",
                utf8_percent_encode(directory, NON_ALPHANUMERIC).to_string(),
            );
        }
        for (name, value) in (route.query)(vars, &Value::Null).as_object().into_iter().flatten() {
            request = request.query(&[(name, text(value))]);
        }
        if let Some(body) = route.body {
            request = request.json(&body(vars, &Value::Null));
        }
        let response = self.checked(request).await?;
        let custom = response.headers().iter().filter(|(name, _)| name.as_str().starts_with("x-"));
        let headers = custom
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap_or_default()))
            .collect();
        let body = if route.raw {
            let bytes = self.bytes(response).await?;
            json!({ "bytes": bytes.len(), "text": String::from_utf8(bytes).ok() })
        } else {
            self.json(response).await?
        };
        Ok(Answer { body, headers })
    }

    async fn checked(&self, request: RequestBuilder) -> Result<Response> {
        let response = request.send().await.map_err(|error| self.broken(&error))?;
        let status = response.status();
        tracing::debug!("{} answered {status}", response.url().path());
        if status.is_success() {
            return Ok(response);
        }
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let why = if self.endpoint.password.is_some() {
                "refused the user name or password"
            } else {
                "needs a password"
            };
            return Err(
                Code::HostAuthFailed.error(format!("OpenCode at {} {why}.", self.endpoint.url))
            );
        }
        Err(refusal(
            status,
            &serde_json::from_slice(&self.bytes(response).await?).unwrap_or_default(),
        ))
    }

    async fn json(&self, response: Response) -> Result<Value> {
        // Both hosts answer a path that they do not know with their web app.
        if response
            .headers()
            .get(CONTENT_TYPE)
            .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"))
        {
            return Err(Code::UnsupportedCapability
                .error(format!("This OpenCode has no route {}.", response.url().path())));
        }
        let bytes = self.bytes(response).await?;
        if bytes.is_empty() {
            return Ok(Value::Null);
        }
        serde_json::from_slice(&bytes).map_err(|error| {
            Code::HostError.error(format!("OpenCode's answer is not JSON: {error}."))
        })
    }

    async fn bytes(&self, mut response: Response) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))? {
            if bytes.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Err(Code::LimitExceeded
                    .error(format!("OpenCode's answer is over {} MiB.", MAX_ANSWER_BYTES >> 20)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    fn broken(&self, error: &reqwest::Error) -> Error {
        let url = &self.endpoint.url;
        if error.is_timeout() && !error.is_connect() {
            return Code::HostTimeout.error(format!("OpenCode at {url} did not answer in time."));
        }
        let cause = std::iter::successors(error.source(), |cause| (*cause).source()).last();
        let cause = cause.map_or("no answer".into(), ToString::to_string);
        Code::HostUnreachable.error(format!("OpenCode at {url} cannot be reached: {cause}."))
    }
}

/// The path's segments, before encoding. No argument can lead to another route.
fn path<'a>(template: &'a [Segment], vars: &'a Value) -> Result<Vec<&'a str>> {
    let mut path = Vec::new();
    for segment in template {
        let (name, may_span) = match segment {
            Segment::Fixed(fixed) => {
                path.push(*fixed);
                continue;
            }
            Segment::Variable(name) => (name, false),
            Segment::Rest(name) => (name, true),
        };
        let value = vars[name].as_str().unwrap_or_default();
        let parts: Vec<&str> =
            value.split('/').filter(|part| !may_span || !["", "."].contains(part)).collect();
        // URL parsers drop tabs and line breaks, after which `.\t.` is `..`.
        let is_odd = |part: &&str| {
            ["", ".", ".."].contains(part) || part.contains(|c: char| c.is_control() || c == '\\')
        };
        if parts.is_empty()
            || (parts.len() > 1 && !may_span)
            || parts.iter().any(is_odd)
            || value.len() > 4096
        {
            return Err(
                Code::InvalidArgument.error(format!("`{}` is not a valid {name}.", excerpt(value)))
            );
        }
        path.extend(parts);
    }
    Ok(path)
}

fn refusal(status: StatusCode, body: &Value) -> Error {
    let kind = body["_tag"].as_str().or(body["name"].as_str()).unwrap_or_default();
    let message = body["message"].as_str().or(body["data"]["message"].as_str()).unwrap_or(kind);
    let code = match (status.as_u16(), kind) {
        (_, "SessionNotFoundError") => Code::SessionNotFound,
        (404, _) if message.starts_with("Session not found") => Code::SessionNotFound,
        (_, "LocationNotFoundError") => Code::CwdNotExists,
        (_, "SessionBusyError") => Code::SessionBusy,
        (404, _) => Code::NotFound,
        (400, _) => Code::InvalidArgument,
        (409, _) => Code::Conflict,
        (502 | 504, _) => Code::HostUnreachable,
        _ => Code::HostError,
    };
    let message = super::secrets::redacted(message);
    code.error(format!("OpenCode answered {status}: {}", super::failures::without_stack(&message)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_argument_leads_to_another_route(id in "(\\.|/|%2e|%2f|\\\\|\t|\\?|#|a){0,5}") {
            let template = [Segment::Fixed("session"), Segment::Variable("id"), Segment::Fixed("abort")];
            let transport = Transport::new(Endpoint::new("127.0.0.1:1", "", None)?, Duration::ZERO)?;
            if let Ok(segments) = path(&template, &json!({ "id": id })) {
                let url = transport.request(Method::GET, segments).build()?.url().clone();
                let sent: Vec<_> = url.path_segments().unwrap().map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
                prop_assert_eq!(sent, ["session", &id, "abort"]);
                prop_assert_eq!((url.query(), url.fragment()), (None, None));
            }
        }
    }
}
