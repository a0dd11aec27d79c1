//! Reads the one event stream of a host, and gets it back when it breaks.

use std::{
    sync::{Arc, Weak},
    time::Duration,
};

use futures::{StreamExt, stream::BoxStream};
use sse_stream::SseByteStream;

use super::{Dialect, connection::Connection, event::HostEvent};
use crate::{
    error::{Code, Result},
    routes::CLEARING_EVENTS,
};

/// Both hosts send a heartbeat at least every 15 s.
const SILENCE: Duration = Duration::from_secs(45);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

type Stream = BoxStream<'static, HostEvent>;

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
