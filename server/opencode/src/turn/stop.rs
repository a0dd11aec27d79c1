//! Stops a turn, so that nothing of it runs later.

use tokio::time::Instant;

use super::{
    command::SentCommand,
    ending::{End, Ending},
    engine::{TIME_TO_RETURN, TIME_TO_SETTLE, TIME_TO_START, Turn},
    stored::Standing,
};
use crate::error::Result;

impl Turn {
    /// Stops the turn. It counts as cancelled unless it had already been completed.
    pub async fn stop(&mut self) -> Ending {
        // An abort before the turn has started would miss it.
        let started = async {
            while !self.has_started && self.reported.is_none() && !self.missed_events {
                tokio::select! {
                    Some(heard) = self.events.recv() => { self.hear(heard); }
                    _ = SentCommand::answered(&mut self.command) => {
                        if self.read().await.is_ok_and(|stored| self.command_without_turn(&stored).is_some()) {
                            break;
                        }
                    }
                }
            }
        };
        _ = tokio::time::timeout(TIME_TO_START, started).await;
        if let Some(command) = &mut self.command {
            command.withdraw();
        }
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
