//! The tasks of one session, which take turns.

use std::{sync::Arc, time::Duration};

use super::{board::Jobs, run::Run};
use crate::{
    error::Result,
    task::{Status, Task},
};

impl Jobs {
    /// Newest first.
    pub async fn of_session(self: &Arc<Self>, session: &str) -> Result<Vec<Task>> {
        self.all_current(self.table.of_session(session).await?).await
    }

    /// Waits for the session's earlier tasks, since a prompt to a busy session would take over its
    /// turn. Returns whether there were any.
    pub async fn wait_for_session(self: &Arc<Self>, run: &Arc<Run>, session: &str) -> Result<bool> {
        // The store is asked once: while the disk is full, it goes on listing tasks that have ended.
        let ahead = self.table.ahead_of(&run.id, session).await?;
        for earlier in &ahead {
            let is_over = |task: &Task| task.has_ended() || task.status() == Status::Unknown;
            // One that has expired meanwhile is no obstacle.
            let mut seen = self.get(earlier).await.ok();
            while let Some(task) = seen.filter(|task| !is_over(task)) {
                let blocker = task.as_blocker();
                run.note(|progress| {
                    (progress.queued_behind, progress.blocked_by) =
                        (Some(task.id), blocker.clone());
                });
                let has_news = |task: &Task| is_over(task) || task.as_blocker() != blocker;
                seen = self.wait_for(earlier, Duration::MAX, has_news).await.ok();
            }
        }
        Ok(!ahead.is_empty())
    }
}
