//! Library documentation from Context7. It is told a library's name and a question, nothing else.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use reqwest::{Client, Response, StatusCode, header::RETRY_AFTER, redirect};
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use crate::{
    cache::Cache,
    error::{Code, Error, Result, excerpt},
};

const CACHE_BYTES: u64 = 16 << 20;
const CACHE_TIME: Duration = Duration::from_secs(5 * 60);
const TIME_LIMIT: Duration = Duration::from_secs(15);
/// After a fault that names no time of its own.
const USUAL_PAUSE: Duration = Duration::from_secs(30);
const LONGEST_PAUSE: Duration = Duration::from_secs(60 * 60);
/// More than any budget holds.
const MOST_BYTES: usize = 1 << 20;

/// When Context7 is asked.
#[derive(Clone)]
pub struct LookupRules {
    pub is_enabled: bool,
    /// Empty for none.
    pub key: String,
    pub is_hybrid: bool,
    pub threshold: f64,
}

pub struct Documentation {
    pub name: String,
    pub text: String,
}

pub struct Context7 {
    base: String,
    policy: Mutex<LookupRules>,
    /// Until when no request is sent, and why.
    pause: Mutex<Option<(Instant, Error)>>,
    http: OnceCell<Client>,
    answers: Cache,
}

impl Context7 {
    pub(super) fn new(base: &str, policy: LookupRules) -> Self {
        Self {
            base: base.trim().trim_end_matches('/').to_owned(),
            policy: policy.into(),
            pause: Mutex::default(),
            http: OnceCell::new(),
            answers: Cache::new(CACHE_BYTES),
        }
    }

    pub fn policy(&self) -> LookupRules {
        self.policy.lock().clone()
    }

    /// Also ends a pause, since a new key has limits of its own.
    pub fn configure(&self, change: impl FnOnce(&mut LookupRules)) {
        change(&mut self.policy.lock());
        self.pause.lock().take();
    }

    /// `None` if Context7 has nothing on it. `question` holds at most 500 characters.
    pub async fn documentation(&self, name: &str, question: &str) -> Result<Option<Documentation>> {
        let question = if question.is_empty() { name } else { question };
        let load = async {
            let text = tokio::time::timeout(TIME_LIMIT, self.fetch(name, question)).await;
            let late = |_| Err(self.pause_for(USUAL_PAUSE, failure("did not answer in time")));
            Ok(Arc::new(json!(text.unwrap_or_else(late)?)))
        };
        let key = json!([name, question]).to_string();
        let answer = self.answers.get_or_load(key, CACHE_TIME, load).await?;
        let text = answer.as_str().filter(|text| !text.trim().is_empty());
        Ok(text.map(|text| Documentation { name: name.to_owned(), text: text.to_owned() }))
    }

    async fn fetch(&self, name: &str, question: &str) -> Result<Option<String>> {
        let Some(id) = self.library_id(name, question).await? else { return Ok(None) };
        let ask = async |id: &str| self.get("context", ("libraryId", id), question).await;
        let mut answer = ask(&id).await?;
        if answer.status == StatusCode::MOVED_PERMANENTLY
            && let Some(new_id) = answer.json()["redirectUrl"].as_str()
        {
            answer = ask(new_id).await?;
        }
        self.accept(answer)
    }

    async fn library_id(&self, name: &str, question: &str) -> Result<Option<String>> {
        let answer = self.get("libs/search", ("libraryName", name), question).await?;
        let Some(body) = self.accept(answer)? else { return Ok(None) };
        let found: Value =
            serde_json::from_str(&body).map_err(|_| failure("did not answer with JSON"))?;
        let libraries = found["results"].as_array().into_iter().flatten();
        let mut ready = libraries
            .filter(|library| library["state"].as_str().is_none_or(|state| state == "finalized"));
        Ok(ready.find_map(|library| library["id"].as_str()).map(Into::into))
    }

    /// The body, or `None` for "nothing found".
    fn accept(&self, answer: Answer) -> Result<Option<String>> {
        let status = answer.status;
        match status {
            StatusCode::OK => return Ok(Some(answer.body).filter(|body| !body.trim().is_empty())),
            StatusCode::NOT_FOUND => return Ok(None),
            _ => {}
        }
        let (details, key) = (answer.json(), self.policy().key);
        let said = details["message"].as_str().or(status.canonical_reason()).unwrap_or_default();
        let said = if key.is_empty() { said.to_owned() } else { said.replace(&key, "[key]") };
        let said = excerpt(&said).trim_end_matches('.');
        let error = failure(&format!("answered {}: {said}", status.as_u16()));
        Err(match status.as_u16() {
            401..=403 => error.next("Check CONTEXT7_API_KEY and its plan."),
            301 | 400 | 422 => error.next("Use the library's own documentation."),
            429 | 500.. => self.pause_for(answer.retry_after.unwrap_or(USUAL_PAUSE), error),
            _ => error,
        })
    }

    fn pause_for(&self, time: Duration, error: Error) -> Error {
        *self.pause.lock() = Some((Instant::now() + time.min(LONGEST_PAUSE), error.clone()));
        error
    }

    async fn get(&self, path: &str, library: (&str, &str), question: &str) -> Result<Answer> {
        if let Some((_, error)) = self.pause.lock().clone().filter(|(end, _)| Instant::now() < *end)
        {
            return Err(error);
        }
        // Its 301 names a library, not a place. Reading root certificates is slow.
        let build =
            || crate::blocking(|| Client::builder().redirect(redirect::Policy::none()).build());
        let http = self.http.get_or_try_init(build).await.map_err(unreachable)?;
        let mut request =
            http.get(format!("{}/v2/{path}", self.base)).query(&[library, ("query", question)]);
        let key = self.policy().key;
        if !key.is_empty() {
            request = request.bearer_auth(key);
        }
        Answer::read(request.send().await.map_err(unreachable)?).await.map_err(unreachable)
    }
}

struct Answer {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: String,
}

impl Answer {
    async fn read(mut response: Response) -> reqwest::Result<Self> {
        let seconds = response.headers().get(RETRY_AFTER);
        let seconds = seconds.and_then(|value| value.to_str().ok()?.parse().ok());
        let mut body = Vec::new();
        while body.len() < MOST_BYTES
            && let Some(piece) = response.chunk().await?
        {
            body.extend_from_slice(&piece);
        }
        Ok(Self {
            status: response.status(),
            retry_after: seconds.map(Duration::from_secs),
            body: String::from_utf8_lossy(&body).into_owned(),
        })
    }

    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap_or_default()
    }
}

fn failure(what: &str) -> Error {
    Code::ProviderError.error(format!("Context7 {what}.")).next("Try again later.")
}

fn unreachable(error: reqwest::Error) -> Error {
    let cause = ocmcp_memory::root_cause(&error.without_url());
    failure(&format!("cannot be reached: {cause}")).next("Check the network and CONTEXT7_API_URL.")
}
