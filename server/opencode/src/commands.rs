//! Starting a slash command, whose prompt the host writes.

use std::time::Duration;

use serde_json::json;

use super::{
    Site,
    records::Session,
    shaping::{items, text},
    turn::Prompt,
};
use crate::{
    error::{Code, Result, excerpt, nearest},
    routes,
};

const GLANCE: Duration = Duration::from_millis(50);

pub struct Command<'a> {
    pub name: &'a str,
    pub message_id: Option<&'a str>,
    /// Its text is the command's arguments.
    pub prompt: Prompt,
}

impl Site {
    /// Gives the id of the command's prompt once that is stored, or nothing if it sent none.
    pub async fn start_command(
        &self,
        session: &Session,
        command: Command<'_>,
    ) -> Result<Option<String>> {
        let name = command.name.trim_start_matches('/');
        self.require_command(name).await?;
        self.require_idle(&session.id).await?;
        let before = self.newest_prompt(&session.id).await?;
        let model = command.prompt.model.as_ref().or(session.model.as_ref());
        let agent = command.prompt.agent.as_ref().or(session.agent.as_ref());
        let args = json!(routes::MessageCommand {
            session_id: &session.id,
            command: name,
            arguments: &command.prompt.text,
            message_id: command.message_id,
            model: model.map(|model| json!(model)),
            agent: agent.map(String::as_str),
            switch_model: model != session.model.as_ref(),
            switch_agent: agent != session.agent.as_ref(),
        });
        // 1.x answers only when the turn has ended, so the request is left to run.
        let site = self.clone();
        let mut request =
            Some(tokio::spawn(async move { site.run(&routes::MESSAGE_COMMAND, args).await }));
        loop {
            if let Some(answered) = request.take_if(|request| request.is_finished()) {
                answered.await.map_err(|error| Code::Internal.error(error))??;
            }
            let is_over = request.is_none() && !self.is_busy(&session.id).await?;
            match self.newest_prompt(&session.id).await? {
                newest if newest != before => return Ok(newest),
                _ if is_over => return Ok(None),
                _ => tokio::time::sleep(GLANCE).await,
            }
        }
    }

    /// For what would take over a running turn, and cannot wait in line as a job does.
    pub async fn require_idle(&self, session_id: &str) -> Result<()> {
        if self.is_busy(session_id).await? {
            return Err(Code::SessionBusy
                .error(format!("The session {session_id} is in the middle of a turn.")));
        }
        Ok(())
    }

    async fn require_command(&self, name: &str) -> Result<()> {
        let commands = self.call(routes::CommandList).await?;
        let names: Vec<String> =
            items(&commands).iter().map(|command| text(&command["name"])).collect();
        if names.iter().any(|known| known == name) {
            return Ok(());
        }
        let why = format!(
            "There is no command `{}`. The nearest are: {}.",
            excerpt(name),
            nearest(name, names, 8)
        );
        Err(Code::NotFound.error(why).next(crate::advice::LIST_COMMANDS))
    }

    async fn newest_prompt(&self, session_id: &str) -> Result<Option<String>> {
        let turn = self.messages_from(session_id, |message| message.role == "user").await?;
        Ok(turn.into_iter().next().map(|prompt| prompt.id))
    }
}
