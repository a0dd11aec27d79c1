//! Follows one turn through the host's events, and looks at its messages when it may be over.

use std::time::Duration;

use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};

use super::{
    command::SentCommand,
    ending::{End, Ending},
    live::Live,
    prompt::Prompt,
    stored::{self, Standing, Stored},
};
use crate::{
    Dialect, Site,
    error::{Code, Error, Result},
    event::Event,
    events::Heard,
    failures::Failure,
    input::Input,
    records::{Busy, Message, Session},
    tool_calls::SUBAGENT_TOOLS,
};

/// 1.x reports idle between taking a prompt and starting on it.
pub const TIME_TO_START: Duration = Duration::from_secs(20);
/// It also reports idle just before it stores a failed step.
const TIME_TO_SETTLE: Duration = Duration::from_millis(1500);
/// How long an attached host may be out of reach before its turns count as lost.
pub const TIME_TO_RETURN: Duration = Duration::from_secs(15);
const NO_TURN: &str = "The command ran, and started no turn in this session.";

pub struct Turn {
    site: Site,
    session: String,
    prompt_id: Option<String>,
    command: Option<SentCommand>,
    events: UnboundedReceiver<Heard>,
    pub live: Live,
    has_started: bool,
    reported: Option<Failure>,
    /// When to read the stored messages. It is cleared only once they are read, so `next` is cancel-safe.
    look_at: Option<Instant>,
    missed_events: bool,
    idle_since: Option<Instant>,
    unreachable_since: Option<Instant>,
}

impl Turn {
    /// Starts to listen. A session that `is_new` can have no subagents from earlier turns.
    pub async fn open(site: &Site, session: &str, prompt_id: &str, is_new: bool) -> Result<Self> {
        let events = site.connection.events.follow(session);
        site.connection.listen().await?;
        if !is_new {
            site.connection.events.adopt(session, &site.descendants(session).await?);
        }
        Ok(Self {
            site: site.clone(),
            session: session.into(),
            prompt_id: Some(prompt_id.into()),
            command: None,
            events,
            live: Live::default(),
            has_started: false,
            reported: None,
            look_at: Some(Instant::now() + TIME_TO_START),
            missed_events: false,
            idle_since: None,
            unreachable_since: None,
        })
    }

    /// Sends a prompt or a slash command. A command that the host refuses shows in the ending.
    pub async fn submit(&mut self, session: &Session, prompt: &Prompt) -> Result<()> {
        let Some(name) = prompt.command_name() else {
            return prompt
                .send(&self.site, session, self.prompt_id().unwrap_or_default(), false)
                .await;
        };
        if self.site.dialect() == Dialect::V2 {
            self.prompt_id = None;
        }
        self.command =
            Some(prompt.send_command(name, &self.site, session, self.prompt_id()).await?);
        Ok(())
    }

    /// The id given to `open`. For a command 2.x chooses its own, which is unknown until it tells.
    pub fn prompt_id(&self) -> Option<&str> {
        self.prompt_id.as_deref()
    }

    /// For a turn that was sent earlier or by someone else, or whose sending is in doubt.
    /// Unless it `may_yet_start`, an idle session means that it is over.
    pub fn catch_up(&mut self, may_yet_start: bool) {
        self.has_started = !may_yet_start;
        self.missed_events = true;
        self.look_at = Some(Instant::now());
    }

    /// Whether it has yet to learn from the host what it missed.
    pub fn is_catching_up(&self) -> bool {
        self.missed_events
    }

    /// Waits until `live` has changed or there was a sign of work, or gives the turn's ending.
    pub async fn next(&mut self) -> Option<Ending> {
        loop {
            let look_at = self.look_at;
            let process = self.site.connection.process.as_ref();
            let exited = process.map(|process| process.exited.clone()).unwrap_or_default();
            tokio::select! {
                biased;
                Some(heard) = self.events.recv() => if self.hear(heard) { return None },
                () = exited.cancelled() => return Some(self.lost("OpenCode ended in the middle of the turn.")),
                () = SentCommand::answered(&mut self.command) => self.look_at = Some(Instant::now()),
                () = sleep_until(look_at.unwrap_or_else(Instant::now)), if look_at.is_some() => return self.look().await,
            }
        }
    }

    /// Returns whether the event is news to the caller.
    fn hear(&mut self, Heard { event, is_own }: Heard) -> bool {
        match &event {
            _ if !is_own => {}
            Event::Prompted(id) if self.prompt_id.is_none() => {
                self.prompt_id = Some(id.clone());
                return true;
            }
            Event::Busy => {
                (self.has_started, self.idle_since) = (true, None);
                self.look_at = self.missed_events.then(Instant::now);
            }
            Event::Idle { failure, .. } => {
                let failure = failure.clone().filter(|failure| !failure.is_abort());
                self.reported = self.reported.take().or(failure);
                self.look_at = Some(Instant::now());
            }
            Event::Gap => (self.missed_events, self.look_at) = (true, Some(Instant::now())),
            _ => {}
        }
        self.live.hear(event, is_own)
    }

    async fn look(&mut self) -> Option<Ending> {
        match self.judge().await {
            Ok(ending) => {
                self.unreachable_since = None;
                ending
            }
            Err(error) if error.code == Code::SessionNotFound => {
                Some(self.ending(End::Failed(error), &Stored::default()))
            }
            Err(error)
                if self.unreachable_since.get_or_insert_with(Instant::now).elapsed()
                    > TIME_TO_RETURN =>
            {
                Some(self.lost(&format!(
                    "OpenCode was lost in the middle of the turn. {}",
                    error.message
                )))
            }
            Err(_) => {
                self.look_at = Some(Instant::now() + TIME_TO_SETTLE);
                None
            }
        }
    }

    async fn judge(&mut self) -> Result<Option<Ending>> {
        if !self.site.connection.is_trusted() {
            self.site.connection.identify().await?;
        }
        let stored = self.read().await?;
        if let Standing::Ended(end) = stored.standing() {
            return self.conclude(end, &stored).await.map(Some);
        }
        if let Some(ending) = self.command_without_turn(&stored) {
            return Ok(Some(ending));
        }
        let busy = self.site.busy_sessions().await?;
        if busy.iter().any(|busy| busy.id == self.session) {
            if self.missed_events {
                self.restore_live(&busy).await?;
            }
            (self.has_started, self.idle_since, self.missed_events, self.look_at) =
                (true, None, false, None);
            return Ok(None);
        }
        // It may have finished between the two requests.
        let stored = self.read().await?;
        // A command's template can run programs, for any time, before its prompt is stored.
        if stored.is_empty() && self.awaits_command() {
            self.look_at = None;
            return Ok(None);
        }
        let has_started = self.has_started || stored.has_steps() || self.reported.is_some();
        let give_up_at = *self.idle_since.get_or_insert_with(Instant::now)
            + if has_started { TIME_TO_SETTLE } else { TIME_TO_START };
        let end = match stored.standing() {
            Standing::Ended(end) | Standing::EndedIfIdle(end) => end,
            Standing::Unfinished if Instant::now() >= give_up_at => {
                End::Failed(self.broken_off(&stored))
            }
            Standing::Unfinished => {
                self.look_at = Some(give_up_at);
                return Ok(None);
            }
        };
        self.conclude(end, &stored).await.map(Some)
    }

    /// The ending of a command that the host has answered without storing a prompt.
    fn command_without_turn(&self, stored: &Stored) -> Option<Ending> {
        match self.command.as_ref().filter(|_| stored.is_empty())?.answer.as_ref()? {
            // 2.x has the prompt in its inbox.
            Ok(()) if self.site.dialect() == Dialect::V2 && self.prompt_id.is_some() => None,
            Ok(()) => {
                let mut ending = self.ending(End::Completed, stored);
                ending.work.text = NO_TURN.into();
                Some(ending)
            }
            // The command may have arrived all the same.
            Err(error) if matches!(error.code, Code::HostUnreachable | Code::HostTimeout) => None,
            Err(error) => {
                let error = self.reported.as_ref().map_or_else(|| error.clone(), Failure::to_error);
                Some(self.ending(End::Failed(error), stored))
            }
        }
    }

    fn awaits_command(&self) -> bool {
        self.command.as_ref().is_some_and(|command| command.answer.is_none())
    }

    async fn read(&mut self) -> Result<Stored> {
        if let (None, Some(command)) = (&self.prompt_id, &self.command) {
            self.prompt_id = command.find_prompt(&self.site, &self.session).await?;
        }
        let Some(id) = &self.prompt_id else { return Ok(Stored::default()) };
        Ok(Stored::new(self.site.messages_from(&self.session, |message| message.id == *id).await?))
    }

    /// Asks the host for what the missed events would have told.
    async fn restore_live(&mut self, busy: &[Busy]) -> Result<()> {
        let descendants = self.site.descendants(&self.session).await?;
        self.site.connection.events.adopt(&self.session, &descendants);
        let is_ours = |session: &String| *session == self.session || descendants.contains(session);
        let mut inputs: Vec<Input> = self.site.pending_inputs().await?;
        inputs.retain(|input| is_ours(&input.session_id));
        let (mut latest, mut retry) = (Vec::new(), None);
        for session in busy.iter().filter(|busy| is_ours(&busy.id)) {
            if session.retry.is_some() {
                retry.clone_from(&session.retry);
                continue;
            }
            let is_models = |message: &Message| message.role == "assistant" || message.compacting;
            let messages = self.site.messages_from(&session.id, is_models).await?;
            latest.extend(messages.into_iter().next().map(|message| (session.id.clone(), message)));
        }
        self.live.restore(&latest);
        (self.live.inputs, self.live.retry) = (inputs, retry.or(self.live.retry.take()));
        Ok(())
    }

    /// A turn that went wrong can leave requests and its own prompt behind.
    async fn conclude(&self, end: End, stored: &Stored) -> Result<Ending> {
        let left_something = stored.is_empty() || !self.live.inputs.is_empty();
        if end != End::Completed && left_something && !self.site.is_busy(&self.session).await? {
            self.site.stop_session(&self.session).await?;
        }
        self.with_subagents(self.ending(end, stored), stored).await
    }

    /// Neither host counts a subagent's usage in its parent's.
    async fn with_subagents(&self, mut ending: Ending, stored: &Stored) -> Result<Ending> {
        if ending.work.tools.iter().any(|call| SUBAGENT_TOOLS.contains(&call.name.as_str())) {
            for child in self
                .site
                .descendant_sessions(&self.session)
                .await?
                .iter()
                .filter(|child| stored.spans(child.created))
            {
                ending.work.tokens += child.tokens;
                ending.work.cost += child.cost;
            }
        }
        Ok(ending)
    }

    fn broken_off(&self, stored: &Stored) -> Error {
        match &self.reported {
            Some(failure) => failure.to_error(),
            None if stored.is_empty() => Code::TurnIncomplete
                .error("The prompt never reached the model.")
                .next("Send it again."),
            None => stored::broken_off(),
        }
    }

    fn lost(&self, why: &str) -> Ending {
        self.ending(End::Failed(Code::HostLost.error(why)), &Stored::default())
    }

    fn ending(&self, end: End, stored: &Stored) -> Ending {
        let mut work = stored.work();
        if end != End::Completed
            && !self.live.text.is_empty()
            && !work.text.contains(self.live.text.trim())
        {
            work.text.clone_from(&self.live.text);
        }
        let is_limit = matches!(end, End::Failed(Error { code: Code::QuotaExceeded, .. }));
        let failure = stored.failure().or(self.reported.as_ref()).filter(|_| is_limit);
        Ending { end, work, retry_after: failure.and_then(Failure::time_to_pass) }
    }

    /// Stops the turn. It counts as cancelled unless it had already been completed.
    pub async fn stop(&mut self) -> Ending {
        // An abort before the turn has started would miss it.
        let started = async {
            while !self.has_started && self.reported.is_none() && !self.missed_events {
                tokio::select! {
                    Some(heard) = self.events.recv() => { self.hear(heard); }
                    () = SentCommand::answered(&mut self.command) => {
                        if self.read().await.is_ok_and(|stored| self.command_without_turn(&stored).is_some()) {
                            break;
                        }
                    }
                }
            }
        };
        _ = tokio::time::timeout(TIME_TO_START, started).await;
        let first_try = Instant::now();
        loop {
            match self.abort().await {
                Ok(ending) => return ending,
                // The worker goes on for as long as an attached host does.
                Err(_)
                    if !self.site.connection.has_exited()
                        && first_try.elapsed() < TIME_TO_RETURN =>
                {
                    tokio::time::sleep(TIME_TO_SETTLE / 10).await
                }
                Err(error) => {
                    return self.lost(&format!(
                        "The turn could not be stopped, and may go on. {}",
                        error.message
                    ));
                }
            }
        }
    }

    async fn abort(&mut self) -> Result<Ending> {
        let mut stored = self.read().await?;
        // What runs after a newer prompt is someone else's.
        if !stored.has_newer_prompt {
            self.site.stop_session(&self.session).await?;
            stored = self.read().await?;
        }
        let was_completed = stored.standing() == Standing::Ended(End::Completed);
        self.with_subagents(
            self.ending(if was_completed { End::Completed } else { End::Cancelled }, &stored),
            &stored,
        )
        .await
    }
}
