//! Creating and stopping sessions.

use std::time::Duration;

use serde_json::json;

use super::{
    Dialect, Site,
    input::Response,
    records::{Busy, Message, ModelChoice, Page, Session},
    rules::Rule,
};
use crate::{
    error::{Code, Result},
    routes,
};

const FIRST_PAGE: i64 = 12;
const LATER_PAGES: i64 = 100;
const MOST_SWEEPS: usize = 10;
const TIME_TO_WAKE: Duration = Duration::from_millis(100);

impl Site {
    /// Fills the cache with what a new session's rules need, so that this can overlap other requests.
    pub async fn prepare_for_session(&self) -> Result<()> {
        self.call(routes::DirectoryPaths).await.map(drop)
    }

    pub async fn create_session(
        &self,
        title: Option<&str>,
        parent_id: Option<&str>,
        (agent, model): (Option<&str>, Option<&ModelChoice>),
        rules: &[Rule],
    ) -> Result<Session> {
        let (model, rules) = (model.map(|model| json!(model)), Some(json!(rules)));
        self.fetch(routes::SessionCreate { title, parent_id, agent, model, rules }).await
    }

    /// With the agent and model that its next prompt should get.
    pub async fn session(&self, session_id: &str) -> Result<Session> {
        let mut session: Session = self.fetch(routes::SessionGet { session_id }).await?;
        // A 1.x fork names neither, so that of a `plan` session would go on as `build`.
        if self.dialect() == Dialect::V1
            && session.agent.is_none()
            && let Some(step) = self
                .messages_from(session_id, |message| message.role == "assistant")
                .await?
                .into_iter()
                .next()
        {
            let model = step.model.as_deref().and_then(|name| name.split_once('/'));
            session.model = session.model.or(model.map(|(provider, id)| ModelChoice {
                provider: provider.into(),
                id: id.into(),
                variant: None,
            }));
            session.agent = step.agent;
        }
        Ok(session)
    }

    pub async fn descendant_sessions(&self, session_id: &str) -> Result<Vec<Session>> {
        let mut family: Vec<Session> = self.fetch(routes::SessionChildren { session_id }).await?;
        let mut visited = 0;
        while let Some(parent) = family.get(visited) {
            family.extend(
                self.fetch::<Vec<Session>>(routes::SessionChildren { session_id: &parent.id })
                    .await?,
            );
            visited += 1;
        }
        Ok(family)
    }

    pub async fn descendants(&self, session_id: &str) -> Result<Vec<String>> {
        Ok(self
            .descendant_sessions(session_id)
            .await?
            .into_iter()
            .map(|session| session.id)
            .collect())
    }

    pub async fn busy_sessions(&self) -> Result<Vec<Busy>> {
        self.fetch(routes::SessionBusy).await
    }

    pub(super) async fn is_busy(&self, session_id: &str) -> Result<bool> {
        Ok(self.busy_sessions().await?.iter().any(|busy| busy.id == session_id))
    }

    /// The messages from the newest one that `is_start` accepts; none if there is no such message.
    pub async fn messages_from(
        &self,
        session_id: &str,
        is_start: impl Fn(&Message) -> bool,
    ) -> Result<Vec<Message>> {
        let (mut later, mut cursor, mut limit) =
            (Vec::<Message>::new(), None::<String>, FIRST_PAGE);
        loop {
            let page = self
                .fetch(routes::MessageList { session_id, limit, cursor: cursor.as_deref() })
                .await;
            let mut page: Page<Message> = match page {
                // 1.x cannot serve a page that holds a prompt with a JSON schema, so we step up to it.
                Err(error) if error.message.contains("Expected OutputFormat") => {
                    if std::mem::replace(&mut limit, 1) > 1 {
                        continue;
                    }
                    let id =
                        later.first().and_then(|step| step.parent_id.clone()).unwrap_or_default();
                    Page {
                        data: vec![Message { id, role: "user".into(), ..Message::default() }],
                        next_cursor: None,
                    }
                }
                other => other?,
            };
            let start = page.data.iter().rposition(&is_start);
            page.data.append(&mut later);
            match (start, page.next_cursor) {
                (Some(start), _) => return Ok(page.data.split_off(start)),
                (None, None) => return Ok(Vec::new()),
                (None, next) => {
                    (later, cursor, limit) =
                        (page.data, next, if limit > 1 { LATER_PAGES } else { 1 })
                }
            }
        }
    }

    /// Stops a session and its subagents so that nothing of theirs can run later.
    pub async fn stop_session(&self, session_id: &str) -> Result<()> {
        self.call(routes::SessionAbort { session_id }).await?;
        // The end of anything in the background wakes the session again.
        for _ in 0..MOST_SWEEPS {
            let mut family = self.descendants(session_id).await?;
            family.push(session_id.into());
            if !self.sweep(&family).await? {
                return Ok(());
            }
            tokio::time::sleep(TIME_TO_WAKE).await;
        }
        Err(Code::SessionBusy
            .error(format!("The session {session_id} keeps starting again."))
            .next("Something else is prompting it."))
    }

    /// Ends whatever these sessions run or wait for. Returns whether any was running.
    async fn sweep(&self, family: &[String]) -> Result<bool> {
        let mut was_running = false;
        if self.dialect() == Dialect::V2 {
            let shells: Vec<(String, String)> = self.fetch(routes::TurnShells).await?;
            for (shell_id, _) in shells.iter().filter(|(_, session)| family.contains(session)) {
                was_running = true;
                unless_gone(self.call(routes::TurnEndShell { shell_id }).await)?;
            }
        }
        for busy in self.busy_sessions().await?.iter().filter(|busy| family.contains(&busy.id)) {
            was_running = true;
            self.call(routes::SessionAbort { session_id: &busy.id }).await?;
        }
        match self.dialect() {
            // Its requests stay listed, and approving one would still run the tool.
            Dialect::V1 => {
                for input in self
                    .pending_inputs()
                    .await?
                    .iter()
                    .filter(|input| family.contains(&input.session_id))
                {
                    self.answer(input, &Response::rejection(input, None)).await?;
                }
            }
            // The next prompt would deliver what is left in the inbox.
            Dialect::V2 => {
                for session_id in family {
                    for message_id in
                        self.fetch::<Vec<String>>(routes::TurnInbox { session_id }).await?
                    {
                        unless_gone(
                            self.call(routes::TurnWithdraw { session_id, message_id: &message_id })
                                .await,
                        )?;
                    }
                }
            }
        }
        Ok(was_running)
    }
}

fn unless_gone<T>(removal: Result<T>) -> Result<()> {
    match removal {
        Err(error) if !matches!(error.code, Code::NotFound | Code::Conflict) => Err(error),
        _ => Ok(()),
    }
}
