//! Hands a host's events out to whoever follows a session.

use std::{collections::HashSet, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::{broadcast, mpsc};

use super::{
    Dialect,
    event::{Event, HostEvent},
};

/// Events that say nothing new. 1.x repeats each stored event as a `sync`.
const NOISE: [&str; 2] = ["server.heartbeat", "sync"];

pub(super) struct Events {
    pub requests: crate::supervised::Requests,
    /// Whether a task is reading the stream or trying to get it back.
    pub reading: tokio::sync::Mutex<bool>,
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

    pub fn subscribe(&self) -> broadcast::Receiver<Arc<HostEvent>> {
        self.everything.subscribe()
    }

    pub fn deliver(&self, event: HostEvent, dialect: Dialect) {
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
        if !NOISE.contains(&event.kind.as_str()) {
            _ = self.everything.send(event.into());
        }
    }

    /// Returns whether anyone heard it.
    pub fn announce_gap(&self) -> bool {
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
