//! What a turn is asked to do.

use serde::Serialize;
use serde_json::{Value, json};

use super::command::SentCommand;
use crate::{
    Dialect, Site,
    error::{Code, Result},
    records::{ModelChoice, Session},
    routes,
};

#[derive(Debug, Clone, Default)]
pub struct Prompt {
    pub text: String,
    /// The name of a slash command. `text` is then its arguments.
    pub command: Option<String>,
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
    pub async fn check(&self, site: &Site) -> Result<()> {
        let Some(name) = self.command_name() else {
            let arguments = json!({ "format": self.json_format() });
            return routes::TURN_PROMPT.accepts(site.dialect(), &arguments);
        };
        if !self.files.is_empty() || self.system.is_some() || self.json_format().is_some() {
            let why = "A slash command takes no files, system instructions or format.";
            return Err(Code::InvalidArgument.error(why));
        }
        site.require_command(name).await
    }

    /// Sends the text as a plain prompt. With `no_reply` the model sees it only with the next one.
    pub async fn send(
        &self,
        site: &Site,
        session: &Session,
        message_id: &str,
        no_reply: bool,
    ) -> Result<()> {
        load_providers(site).await?;
        let (model, agent) = self.model_and_agent(session);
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

    /// Sends the command of this name, with the text as its arguments.
    pub(super) async fn send_command(
        &self,
        name: &str,
        site: &Site,
        session: &Session,
        message_id: Option<&str>,
    ) -> Result<SentCommand> {
        load_providers(site).await?;
        let (model, agent) = self.model_and_agent(session);
        let command = routes::MessageCommand {
            session_id: &session.id,
            command: name,
            arguments: &self.text,
            message_id,
            model: model.map(|model| json!(model)),
            agent: agent.map(String::as_str),
            switch_model: model != session.model.as_ref(),
            switch_agent: agent != session.agent.as_ref(),
        };
        SentCommand::send(site, &session.id, json!(command)).await
    }

    pub(super) fn command_name(&self) -> Option<&str> {
        self.command.as_deref().map(|name| name.trim_start_matches('/'))
    }

    fn model_and_agent<'a>(
        &'a self,
        session: &'a Session,
    ) -> (Option<&'a ModelChoice>, Option<&'a String>) {
        (
            self.model.as_ref().or(session.model.as_ref()),
            self.agent.as_ref().or(session.agent.as_ref()),
        )
    }

    fn json_format(&self) -> Option<Value> {
        self.format.clone().filter(|format| format["type"] != "text")
    }
}

/// On 1.x, an abort that meets the loading of a directory's providers breaks that directory.
async fn load_providers(site: &Site) -> Result<()> {
    if site.dialect() == Dialect::V1 {
        site.call(routes::ModelList).await?;
    }
    Ok(())
}
