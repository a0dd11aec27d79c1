//! A slash command on its way. The host writes its prompt, and may write none.

use std::future::pending;

use serde_json::Value;
use tokio::task::JoinHandle;

use crate::{
    Dialect, Site,
    error::{Code, Result},
    routes,
};

pub(super) struct SentCommand {
    /// 1.x answers only when the turn has ended, so the request is left to run.
    request: Option<JoinHandle<Result<()>>>,
    /// The host's answer, once it has come.
    pub answer: Option<Result<()>>,
    /// The prompts that the session had before, where the host chooses the id of the new one.
    earlier_prompts: Vec<String>,
}

impl SentCommand {
    pub async fn send(site: &Site, session: &str, arguments: Value) -> Result<Self> {
        let earlier_prompts = match site.dialect() {
            Dialect::V1 => Vec::new(),
            Dialect::V2 => latest_prompts(site, session).await?,
        };
        let site = site.clone();
        let request = async move { site.run(&routes::MESSAGE_COMMAND, arguments).await.map(drop) };
        Ok(Self { request: Some(tokio::spawn(request)), answer: None, earlier_prompts })
    }

    /// Ends once, when the host answers. It is cancel-safe.
    pub async fn answered(command: &mut Option<Self>) {
        let Some(command) = command else { return pending().await };
        let Some(request) = &mut command.request else { return pending().await };
        let answer = request.await.unwrap_or_else(|error| Err(Code::Internal.error(error)));
        (command.request, command.answer) = (None, Some(answer));
    }

    /// The id of its prompt on 2.x, in case no event has told it.
    pub async fn find_prompt(&self, site: &Site, session: &str) -> Result<Option<String>> {
        let prompts = latest_prompts(site, session).await?;
        Ok(prompts.into_iter().find(|id| !self.earlier_prompts.contains(id)))
    }
}

/// A prompt moves from the inbox to the messages, so reading in that order cannot miss it.
async fn latest_prompts(site: &Site, session_id: &str) -> Result<Vec<String>> {
    let mut prompts: Vec<String> = site.fetch(routes::TurnWaitingPrompts { session_id }).await?;
    let turn = site.messages_from(session_id, |message| message.role == "user").await?;
    prompts.extend(turn.into_iter().next().map(|prompt| prompt.id));
    Ok(prompts)
}
