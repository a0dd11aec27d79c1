//! Cancelling and answering a task. Only the process that drives a task can reach the host that it
//! started, so other processes leave their orders for it in the store.

use std::{sync::Arc, time::Duration};

use rusqlite::{Connection, OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{
    board::{Jobs, POLL_INTERVAL},
    run::{Run, match_responses},
};
use crate::{
    error::{Code, Result},
    opencode::{
        Site,
        input::{Response, not_pending},
    },
    store::Json,
    task::Task,
};

const TIME_TO_OBEY: Duration = Duration::from_secs(30);

#[derive(Deserialize, Serialize)]
enum Order {
    Cancel,
    Answer(Vec<Response>),
}

impl Jobs {
    /// Returns once the work has stopped. A task that has ended stays as it is.
    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<Task> {
        if !self.peek(id).await?.has_ended() {
            self.order(id, Order::Cancel).await?;
        }
        self.wait_for(id, TIME_TO_OBEY, Task::has_ended).await
    }

    /// For a task that must not outlive its caller.
    pub fn cancel_on_drop(&self, id: &str) -> Option<tokio_util::sync::DropGuard> {
        self.run(id).map(|run| run.cancelled.clone().drop_guard())
    }

    /// Stops a session's work, whether or not it runs as a task.
    pub async fn stop_session(self: &Arc<Self>, site: &Site, session: &str) -> Result<()> {
        let mut unfinished = self.of_session(session).await?;
        unfinished.retain(|task| !task.has_ended());
        // The running one goes last, since its end would let the next in the queue start.
        if let Some((running, queued)) = unfinished.split_last() {
            futures::future::try_join_all(queued.iter().map(|task| self.cancel(&task.id))).await?;
            self.cancel(&running.id).await?;
        }
        site.stop_session(session).await
    }

    pub async fn answer(self: &Arc<Self>, id: &str, responses: Vec<Response>) -> Result<Task> {
        if !match_responses(&self.get(id).await?.progress, &responses)?.is_empty() {
            self.order(id, Order::Answer(responses)).await?;
        }
        self.get(id).await
    }

    /// Answers an input by its id alone, through its task if it has one.
    pub async fn answer_input(
        self: &Arc<Self>,
        site: impl Future<Output = Result<Site>>,
        response: Response,
    ) -> Result<Option<Task>> {
        // A task of ours may have shown an input that is not stored yet.
        let asks = |task: &Task| task.progress.inputs.iter().any(|input| input.id == response.id);
        let ours = self.runs.lock().values().map(|run| run.task()).find(asks);
        let task = match ours {
            None => self.table.with_input(&response.id).await?.map(|row| row.task),
            ours => ours,
        };
        if let Some(task) = task {
            return self.answer(&task.id, vec![response]).await.map(Some);
        }
        let site = site.await?;
        let input = site.live_inputs().await?.into_iter().find(|input| input.id == response.id);
        site.answer(&input.ok_or_else(|| not_pending(&response.id))?, &response).await?;
        Ok(None)
    }

    async fn order(self: &Arc<Self>, id: &str, order: Order) -> Result<()> {
        if let Some(run) = self.run(id) {
            return obey(&run, order).await;
        }
        let store = &self.table.store;
        let Some(owner) = self.table.row(id).await?.and_then(|row| row.owner) else {
            return too_late(&order);
        };
        if !store.owner.is_alive(&owner) {
            return Err(Code::HostUnreachable
                .error("The job runs on an OpenCode that this ocmcp is not set up for.")
                .next("Use the settings that started it."));
        }
        let values = (id.to_owned(), owner.clone(), Json(order));
        let sql = "INSERT INTO orders (job, owner, body) VALUES (?, ?, ?) RETURNING id";
        let number: i64 =
            store.write(move |db| db.query_row(sql, values, |row| row.get(0))).await?;
        let receipt = async {
            while store.owner.is_alive(&owner) {
                tokio::time::sleep(POLL_INTERVAL).await;
                let sql = "SELECT receipt FROM orders WHERE id = ? AND receipt != ''";
                let read =
                    move |db: &Connection| db.query_row(sql, [number], |row| row.get(0)).optional();
                if let Some(Json(receipt)) = store.read(read).await? {
                    return receipt;
                }
            }
            Err(Code::HostLost
                .error("The ocmcp process that ran the job has just ended.")
                .next("Call again."))
        };
        let receipt = tokio::time::timeout(TIME_TO_OBEY, receipt).await;
        store.write(move |db| db.execute("DELETE FROM orders WHERE id = ?", [number])).await?;
        receipt.unwrap_or_else(|_| {
            Err(Code::HostTimeout
                .error("The ocmcp process that runs the job does not react.")
                .next("Call again."))
        })
    }

    /// Runs for as long as the process does.
    pub async fn carry_out_orders(self: Arc<Self>) {
        let mut changes = self.changes.subscribe();
        loop {
            let is_idle = self.runs.lock().is_empty();
            if is_idle {
                _ = changes.changed().await;
            }
            tokio::time::sleep(POLL_INTERVAL).await;
            for (number, id, Json(order)) in self.take_orders().await.unwrap_or_default() {
                let jobs = self.clone();
                tokio::spawn(async move {
                    let receipt = match jobs.run(&id) {
                        Some(run) => obey(&run, order).await,
                        None => too_late(&order),
                    };
                    let sql = "UPDATE orders SET receipt = ? WHERE id = ?";
                    jobs.table
                        .store
                        .write(move |db| db.execute(sql, params![Json(receipt), number]))
                        .await
                });
            }
        }
    }

    /// An empty receipt marks an order as taken.
    async fn take_orders(&self) -> Result<Vec<(i64, String, Json<Order>)>> {
        let store = &self.table.store;
        let owner = [store.owner.id.clone()];
        let (sql, values) =
            ("SELECT 1 FROM orders WHERE owner = ? AND receipt IS NULL", owner.clone());
        if !store.read(move |db| db.prepare_cached(sql)?.exists(values)).await? {
            return Ok(Vec::new());
        }
        let sql = "UPDATE orders SET receipt = '' WHERE owner = ? AND receipt IS NULL RETURNING id, job, body";
        store
            .write(move |db| db.prepare(sql)?.query_map(owner, |row| row.try_into())?.collect())
            .await
    }
}

async fn obey(run: &Arc<Run>, order: Order) -> Result<()> {
    match order {
        Order::Cancel => run.cancelled.cancel(),
        Order::Answer(responses) => run.answer(&responses).await?,
    }
    Ok(())
}

fn too_late(order: &Order) -> Result<()> {
    match order {
        Order::Cancel => Ok(()),
        Order::Answer(_) => Err(Code::RequestNotPending.error("The job has ended.")),
    }
}
