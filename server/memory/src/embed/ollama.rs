//! A client for the few Ollama calls that memory needs.

use std::time::Duration;

use reqwest::{RequestBuilder, StatusCode, Url};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Error, Result, error::root_cause};

const DEFAULT_PORT: u16 = 11434;
const STATUS_LIMIT: Duration = Duration::from_secs(3);
/// Long enough for Ollama to load a model first.
const EMBED_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Ollama {
    base: String,
    http: reqwest::Client,
}

#[derive(Clone, Debug, Serialize)]
pub struct OllamaStatus {
    pub version: String,
    pub models: Vec<OllamaModel>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OllamaModel {
    pub name: String,
    pub digest: String,
}

impl OllamaStatus {
    /// A name without a tag means `:latest`.
    pub fn model(&self, name: &str) -> Option<&OllamaModel> {
        let latest = format!("{name}:latest");
        self.models.iter().find(|model| {
            model.name.eq_ignore_ascii_case(name) || model.name.eq_ignore_ascii_case(&latest)
        })
    }
}

impl Ollama {
    /// Takes any form of address that Ollama accepts in `OLLAMA_HOST`. Connects to nothing yet.
    pub fn new(host: &str) -> Result<Self> {
        let url = base_url(host).ok_or_else(|| Error::OllamaHost(host.to_owned()))?;
        // Ollama is nearby, so a proxy for the internet must not see the notes. Reading root certificates is slow.
        let http = reqwest::Client::builder()
            .no_proxy()
            .tls_built_in_root_certs(url.scheme() == "https")
            .build();
        let base = url.as_str().trim_end_matches('/').to_owned();
        let http = http.map_err(|error| Error::OllamaUnreachable {
            url: base.clone(),
            cause: root_cause(&error),
        })?;
        Ok(Self { base, http })
    }

    pub async fn status(&self) -> Result<OllamaStatus> {
        #[derive(Deserialize)]
        struct Version {
            version: String,
        }
        #[derive(Deserialize)]
        struct Tags {
            models: Vec<OllamaModel>,
        }
        let get = |path| self.http.get(format!("{}/api/{path}", self.base));
        let Version { version } = self.send(get("version"), None, STATUS_LIMIT).await?;
        let Tags { models } = self.send(get("tags"), None, STATUS_LIMIT).await?;
        Ok(OllamaStatus { version, models })
    }

    /// Has `model` answer `prompt` with JSON that fits `schema`, within `limit`.
    pub async fn generate(
        &self,
        model: &str,
        prompt: &str,
        schema: &Value,
        limit: Duration,
    ) -> Result<Value> {
        #[derive(Deserialize)]
        struct Generated {
            response: String,
        }
        let body = json!({ "model": model, "prompt": prompt, "format": schema, "stream": false, "options": { "temperature": 0 } });
        let Generated { response } =
            self.send(self.post("generate", &body), Some(model), limit).await?;
        serde_json::from_str(&response)
            .map_err(|_| Error::OllamaAnswer("its JSON is cut off or malformed".to_owned()))
    }

    pub(super) async fn model(&self, name: &str) -> Result<OllamaModel> {
        self.status()
            .await?
            .model(name)
            .cloned()
            .ok_or_else(|| Error::OllamaModelMissing(name.to_owned()))
    }

    pub(super) async fn embed(&self, model: &str, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        #[derive(Deserialize)]
        struct Embedded {
            embeddings: Vec<Vec<f32>>,
        }
        let request = self.post("embed", &json!({ "model": model, "input": texts }));
        let Embedded { embeddings } = self.send(request, Some(model), EMBED_LIMIT).await?;
        if embeddings.len() != texts.len() || embeddings.iter().any(Vec::is_empty) {
            return Err(Error::OllamaAnswer("it left a text without a vector".to_owned()));
        }
        Ok(embeddings)
    }

    fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.http.post(format!("{}/api/{path}", self.base)).json(body)
    }

    async fn send<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
        model: Option<&str>,
        limit: Duration,
    ) -> Result<T> {
        let failed = |error: reqwest::Error| match error {
            _ if error.is_timeout() => Error::OllamaTimeout(limit),
            _ if error.is_decode() => Error::OllamaAnswer(root_cause(&error)),
            _ => Error::OllamaUnreachable { url: self.base.clone(), cause: root_cause(&error) },
        };
        let response = request.timeout(limit).send().await.map_err(failed)?;
        match (response.status(), model) {
            (StatusCode::OK, _) => response.json().await.map_err(failed),
            (StatusCode::NOT_FOUND, Some(model)) => {
                Err(Error::OllamaModelMissing(model.to_owned()))
            }
            (status, _) => {
                let body: Value = response.json().await.unwrap_or_default();
                Err(Error::OllamaAnswer(
                    body["error"].as_str().map_or_else(|| status.to_string(), str::to_owned),
                ))
            }
        }
    }
}

fn base_url(host: &str) -> Option<Url> {
    let host = host.trim().trim_matches(['"', '\'']).trim();
    if host.contains("://") {
        return Url::parse(host).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    }
    let (authority, path) = host.split_once('/').unwrap_or((host, ""));
    let (name, port) = match authority.rsplit_once(':') {
        Some((name, port)) if !authority.ends_with(']') => (name, port.parse().ok()?),
        _ => (authority, DEFAULT_PORT),
    };
    // A server told to listen everywhere is reached on loopback.
    let name = if matches!(name, "" | "0.0.0.0") { "127.0.0.1" } else { name };
    Url::parse(&format!("http://{name}:{port}/{path}")).ok()
}

#[test]
fn hosts_are_read_as_ollama_reads_them() {
    for (host, url) in [
        ("", "http://127.0.0.1:11434/"),
        (":8080", "http://127.0.0.1:8080/"),
        (" \"localhost\" ", "http://localhost:11434/"),
        ("[::1]", "http://[::1]:11434/"),
        ("0.0.0.0:1/", "http://127.0.0.1:1/"),
        ("https://example.com/ollama", "https://example.com/ollama"),
    ] {
        assert_eq!(base_url(host).unwrap().as_str(), url);
    }
    assert_eq!(base_url("localhost:port"), None);
}
