//! The one event stream of a host, handed out to whoever follows a session.

use std::{
    collections::HashSet,
    sync::{Arc, Weak},
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use parking_lot::Mutex;
use sse_stream::SseByteStream;
use tokio::sync::{broadcast, mpsc};

use super::{
    Dialect, Site,
    connection::Connection,
    event::{Event, HostEvent},
};
use crate::{
    error::{Code, Result},
    routes::CLEARING_EVENTS,
};

/// Both hosts send a heartbeat at least every 15 s.
const SILENCE: Duration = Duration::from_secs(45);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

type Stream = BoxStream<'static, HostEvent>;

pub(super) struct Events {
    pub requests: crate::supervised::Requests,
    /// Whether a task is reading the stream or trying to get it back.
    reading: tokio::sync::Mutex<bool>,
    followers: Mutex<Vec<Follower>>,
    everything: broadcast::Sender<Arc<HostEvent>>,
}

impl Default for Events {
    fn default() -> Self {
        Self {
            requests: Default::default(),
            reading: false.into(),
            followers: Mutex::default(),
            everything: broadcast::Sender::new(1024),
        }
    }
}

struct Follower {
    root: String,
    descendants: HashSet<String>,
    sender: mpsc::UnboundedSender<Heard>,
}

pub(super) struct Heard {
    pub event: Event,
    /// It is from the followed session itself, not from a subagent.
    pub is_own: bool,
}

impl Events {
    pub fn follow(&self, session: &str) -> mpsc::UnboundedReceiver<Heard> {
        let (sender, receiver) = mpsc::unbounded_channel();
        self.followers.lock().push(Follower {
            root: session.into(),
            descendants: HashSet::new(),
            sender,
        });
        receiver
    }

    /// Adds descendants whose creation the stream did not show.
    pub fn adopt(&self, session: &str, descendants: &[String]) {
        for follower in self.followers.lock().iter_mut().filter(|follower| follower.root == session)
        {
            follower.descendants.extend(descendants.iter().cloned());
        }
    }

    fn deliver(&self, event: HostEvent, dialect: Dialect) {
        self.requests.hear(&event, dialect);
        let mut followers = self.followers.lock();
        followers.retain(|follower| !follower.sender.is_closed());
        if let Some(session) = event.session() {
            for follower in followers.iter_mut() {
                if event.parent().is_some_and(|parent| follower.covers(parent)) {
                    follower.descendants.insert(session.into());
                }
                if let Some(event) =
                    follower.covers(session).then(|| event.for_turn(dialect)).flatten()
                {
                    _ = follower.sender.send(Heard { event, is_own: follower.root == session });
                }
            }
        }
        _ = self.everything.send(event.into());
    }

    /// Returns whether anyone heard it.
    fn announce_gap(&self) -> bool {
        let mut followers = self.followers.lock();
        followers.retain(|follower| {
            follower.sender.send(Heard { event: Event::Gap, is_own: true }).is_ok()
        });
        !followers.is_empty()
    }
}

impl Follower {
    fn covers(&self, session: &str) -> bool {
        self.root == session || self.descendants.contains(session)
    }
}

impl Connection {
    /// Opens the stream unless it is open. From then on a loss of events is announced as a gap.
    pub async fn listen(self: &Arc<Self>) -> Result<()> {
        let mut reading = self.events.reading.lock().await;
        if !*reading {
            tokio::spawn(read(Arc::downgrade(self), self.open_stream().await?));
            *reading = true;
        }
        Ok(())
    }

    async fn open_stream(&self) -> Result<Stream> {
        let dialect = self.dialect();
        let response = self
            .transport
            .open_stream(if dialect == Dialect::V1 { "global/event" } else { "api/event" })
            .await?;
        let chunks = futures::stream::unfold(response, async |mut response| {
            let chunk = tokio::time::timeout(SILENCE, response.chunk()).await.ok()?.transpose()?;
            Some((chunk, response))
        });
        let mut events = SseByteStream::new(chunks)
            .take_while(|message| std::future::ready(message.is_ok()))
            .filter_map(move |message| {
                std::future::ready(
                    message.ok().and_then(|message| HostEvent::parse(dialect, &message.data?)),
                )
            })
            .boxed();
        // The host has subscribed us only once it has sent `server.connected`.
        match events.next().await {
            Some(_) => Ok(events),
            None => Err(Code::HostUnreachable.error("OpenCode closed its event stream at once.")),
        }
    }
}

async fn read(connection: Weak<Connection>, mut stream: Stream) -> Option<()> {
    loop {
        while let Some(event) = stream.next().await {
            let connection = connection.upgrade()?;
            if let Some(kind) = CLEARING_EVENTS.iter().find(|kind| **kind == event.kind) {
                connection.clear_for_event(&event.directory, kind);
            }
            connection.events.deliver(event, connection.dialect());
        }
        tracing::info!("OpenCode's event stream ended");
        stream = reopen(&*connection.upgrade()?).await?;
    }
}

/// Tries for as long as someone follows a session.
async fn reopen(connection: &Connection) -> Option<Stream> {
    let mut pause = Duration::from_millis(50);
    loop {
        connection.doubt();
        let reopened = async {
            connection.identify().await?;
            connection.open_stream().await
        }
        .await;
        connection.clear_cache();
        let mut reading = connection.events.reading.lock().await;
        let is_followed = connection.events.announce_gap();
        match reopened {
            Ok(stream) => return Some(stream),
            Err(_) if is_followed => drop(reading),
            Err(_) => {
                *reading = false;
                return None;
            }
        }
        tokio::time::sleep(pause).await;
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}

impl Site {
    /// Every event of the host from now on, from all of its directories.
    pub async fn all_events(&self) -> Result<broadcast::Receiver<Arc<HostEvent>>> {
        let events = self.connection.events.everything.subscribe();
        self.connection.listen().await.map(|()| events)
    }
}
