//! The turn engine: sends one prompt, and follows the host's events until that turn has ended.
//!
//! Events only say when to look. Whether and how a turn ended is read from its stored messages.

mod prompt;
mod verdict;

use std::time::Duration;

pub use prompt::{Attachment, Prompt};
use tokio::{
    sync::mpsc::UnboundedReceiver,
    time::{Instant, sleep_until},
};
pub use verdict::{End, Work};
use verdict::{Stored, Verdict};

use super::{
    Site,
    event::Event,
    events::Heard,
    failures::{Failure, Retry},
    input::Input,
    records::Session,
    tool_calls::SUBAGENT_TOOLS,
};
use crate::error::{Code, Error, Result};
pub use crate::message_id::new_message_id;

/// 1.x reports idle between taking a prompt and starting on it.
pub const TIME_TO_START: Duration = Duration::from_secs(20);
/// It also reports idle just before it stores a failed step.
const TIME_TO_SETTLE: Duration = Duration::from_millis(1500);
/// How long an attached host may be out of reach before its turns count as lost.
pub const TIME_TO_RETURN: Duration = Duration::from_secs(15);
const MAX_LIVE_TEXT: usize = 1 << 20;

pub struct Turn {
    site: Site,
    session: String,
    prompt_id: String,
    events: UnboundedReceiver<Heard>,
    pub live: Live,
    streaming_part: Option<String>,
    has_started: bool,
    reported: Option<Failure>,
    /// When to read the stored messages. It is cleared only once they are read, so `next` is cancel-safe.
    look_at: Option<Instant>,
    missed_events: bool,
    idle_since: Option<Instant>,
    unreachable_since: Option<Instant>,
}

/// What can be seen of a turn while it runs.
#[derive(Default)]
pub struct Live {
    pub inputs: Vec<Input>,
    pub retry: Option<Retry>,
    /// The latest text, which the host stores only when it is whole.
    pub text: String,
    pub tool: Option<String>,
}

pub struct Ending {
    pub end: End,
    pub work: Work,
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
            prompt_id: prompt_id.into(),
            events,
            live: Live::default(),
            streaming_part: None,
            has_started: false,
            reported: None,
            look_at: Some(Instant::now() + TIME_TO_START),
            missed_events: false,
            idle_since: None,
            unreachable_since: None,
        })
    }

    pub async fn submit(&self, session: &Session, prompt: &Prompt) -> Result<()> {
        prompt.send(&self.site, session, &self.prompt_id, false).await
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
                () = sleep_until(look_at.unwrap_or_else(Instant::now)), if look_at.is_some() => return self.look().await,
            }
        }
    }

    /// Returns whether the event is news to the caller.
    fn hear(&mut self, Heard { event, is_own }: Heard) -> bool {
        match event {
            Event::Busy | Event::Idle(_) if !is_own => return false,
            Event::Busy => {
                (self.has_started, self.idle_since) = (true, None);
                self.look_at = self.look_at.filter(|_| self.missed_events);
                return false;
            }
            Event::Idle(failure) => {
                self.reported =
                    self.reported.take().or(failure.filter(|failure| !failure.is_abort()));
                self.look_at = Some(Instant::now());
                return false;
            }
            Event::Gap => {
                (self.missed_events, self.look_at) = (true, Some(Instant::now()));
                return false;
            }
            Event::Retrying(retry) => {
                self.live.retry = Some(retry);
                return true;
            }
            Event::Asked(input) if self.live.inputs.contains(&input) => {}
            Event::Asked(input) => self.live.inputs.push(input),
            Event::Answered(id) => self.live.inputs.retain(|input| input.id != id),
            Event::TextStarted { part } if is_own => {
                (self.streaming_part, self.live.text, self.live.tool) =
                    (Some(part), String::new(), None)
            }
            Event::Text { part, delta }
                if self.streaming_part.as_ref() == Some(&part)
                    && self.live.text.len() < MAX_LIVE_TEXT =>
            {
                self.live.text.push_str(&delta);
            }
            Event::ToolStarted(name) => self.live.tool = Some(name),
            Event::TextStarted { .. } | Event::Text { .. } | Event::Working => {}
        }
        self.live.retry = None;
        true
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
        if let Verdict::Ended(end) = stored.verdict() {
            return self.conclude(end, &stored).await.map(Some);
        }
        if let Some(busy) =
            self.site.busy_sessions().await?.into_iter().find(|busy| busy.id == self.session)
        {
            if self.missed_events {
                self.refresh_inputs().await?;
                self.live.retry = busy.retry.or(self.live.retry.take());
            }
            (self.has_started, self.idle_since, self.missed_events, self.look_at) =
                (true, None, false, None);
            return Ok(None);
        }
        // It may have finished between the two requests.
        let stored = self.read().await?;
        let has_started = self.has_started || stored.has_steps() || self.reported.is_some();
        let give_up_at = *self.idle_since.get_or_insert_with(Instant::now)
            + if has_started { TIME_TO_SETTLE } else { TIME_TO_START };
        let end = match stored.verdict() {
            Verdict::Ended(end) | Verdict::EndedIfIdle(end) => end,
            Verdict::Unfinished if Instant::now() >= give_up_at => {
                End::Failed(self.broken_off(&stored))
            }
            Verdict::Unfinished => {
                self.look_at = Some(give_up_at);
                return Ok(None);
            }
        };
        self.conclude(end, &stored).await.map(Some)
    }

    async fn read(&self) -> Result<Stored> {
        Ok(Stored::new(
            self.site.messages_from(&self.session, |message| message.id == self.prompt_id).await?,
        ))
    }

    async fn refresh_inputs(&mut self) -> Result<()> {
        let descendants = self.site.descendants(&self.session).await?;
        self.site.connection.events.adopt(&self.session, &descendants);
        let ours = |input: &Input| {
            input.session_id == self.session || descendants.contains(&input.session_id)
        };
        self.live.inputs = self.site.pending_inputs().await?.into_iter().filter(ours).collect();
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
            None => verdict::broken_off(),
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
        Ending { end, work }
    }

    /// Stops the turn. It counts as cancelled unless it had already been completed.
    pub async fn stop(&mut self) -> Ending {
        // An abort before the turn has started would miss it.
        let started = async {
            while !self.has_started && self.reported.is_none() && !self.missed_events {
                let Some(heard) = self.events.recv().await else { break };
                self.hear(heard);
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

    async fn abort(&self) -> Result<Ending> {
        let mut stored = self.read().await?;
        // What runs after a newer prompt is someone else's.
        if !stored.has_newer_prompt {
            self.site.stop_session(&self.session).await?;
            stored = self.read().await?;
        }
        let was_completed = stored.verdict() == Verdict::Ended(End::Completed);
        self.with_subagents(
            self.ending(if was_completed { End::Completed } else { End::Cancelled }, &stored),
            &stored,
        )
        .await
    }
}
