//! What a turn is asked to do.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    Dialect, Site,
    error::Result,
    records::{ModelChoice, Session},
    routes,
};

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub text: String,
    pub files: Vec<Attachment>,
    /// Without these the session keeps its own.
    pub model: Option<ModelChoice>,
    pub agent: Option<String>,
    pub system: Option<String>,
    pub format: Option<Value>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Attachment {
    pub url: String,
    pub name: String,
    pub mime: &'static str,
}

impl Attachment {
    /// `path` is absolute.
    pub fn of(path: &std::path::Path) -> Self {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let mime = match extension.as_str() {
            "png" => "image/png",
            "jpg" | "jpeg" => "image/jpeg",
            "gif" => "image/gif",
            "webp" => "image/webp",
            "pdf" => "application/pdf",
            _ => "text/plain",
        };
        let url = reqwest::Url::from_file_path(path).map(String::from).unwrap_or_default();
        Self { url, name: path.file_name().unwrap_or_default().to_string_lossy().into(), mime }
    }
}

impl Prompt {
    /// Fails if the host cannot honour it, before anything is created for it.
    pub fn check(&self, site: &Site) -> Result<()> {
        routes::TURN_PROMPT.accepts(site.dialect(), &json!({ "format": self.json_format() }))
    }

    /// With `no_reply` the model sees the text only with the session's next prompt.
    pub async fn send(
        &self,
        site: &Site,
        session: &Session,
        message_id: &str,
        no_reply: bool,
    ) -> Result<()> {
        // On 1.x, an abort that meets the loading of a directory's providers breaks that directory.
        if site.dialect() == Dialect::V1 {
            site.call(routes::ModelList).await?;
        }
        let (model, agent) = (
            self.model.as_ref().or(session.model.as_ref()),
            self.agent.as_ref().or(session.agent.as_ref()),
        );
        let prompt = routes::TurnPrompt {
            session_id: &session.id,
            message_id,
            text: &self.text,
            files: Some(json!(self.files)),
            model: model.map(|model| json!(model)),
            agent: agent.map(String::as_str),
            switch_model: model != session.model.as_ref(),
            switch_agent: agent != session.agent.as_ref(),
            system: self.system.as_deref(),
            format: self.json_format(),
            no_reply,
        };
        site.call(prompt).await.map(drop)
    }

    fn json_format(&self) -> Option<Value> {
        self.format.clone().filter(|format| format["type"] != "text")
    }
}
