//! Cancelling and answering a job. Only the process that drives a job can reach the host that it
//! started, so other processes leave their orders for it in the store.

use std::{sync::Arc, time::Duration};

use rusqlite::{OptionalExtension, params};
use serde::{Deserialize, Serialize};

use super::{GLANCE, Job, Jobs, Run};
use crate::{
    error::{Code, Result},
    opencode::{
        Site,
        input::{Input, Response, not_pending},
    },
    store::Json,
};

const TIME_TO_OBEY: Duration = Duration::from_secs(30);

#[derive(Deserialize, Serialize)]
enum Order {
    Cancel,
    Answer(Vec<Response>),
}

impl Job {
    /// Pairs each new response with its input. A repeat is left out; a changed or late one is an error.
    pub(super) fn match_responses<'a>(
        &'a self,
        responses: &'a [Response],
    ) -> Result<Vec<(&'a Input, &'a Response)>> {
        let mut pairs: Vec<(&Input, &Response)> = Vec::new();
        for response in responses {
            let mut earlier =
                self.answered.iter().chain(pairs.iter().map(|(_, response)| *response));
            match earlier.find(|earlier| earlier.id == response.id) {
                Some(earlier) if earlier.says_the_same_as(response) => {}
                Some(_) => {
                    return Err(Code::Conflict.error(format!(
                        "The input {} already has a different answer.",
                        response.id
                    )));
                }
                None => {
                    let input = self
                        .inputs
                        .iter()
                        .find(|input| input.id == response.id)
                        .ok_or_else(|| not_pending(&response.id))?;
                    response.check(input)?;
                    pairs.push((input, response));
                }
            }
        }
        Ok(pairs)
    }
}

impl Jobs {
    /// Returns once the work has stopped. A job that has ended stays as it is.
    pub async fn cancel(self: &Arc<Self>, id: &str) -> Result<Job> {
        if !self.peek(id)?.0.has_ended() {
            self.order(id, Order::Cancel).await?;
        }
        Ok(self.wait(&[id.into()], TIME_TO_OBEY, |jobs| jobs[0].has_ended()).await?.remove(0))
    }

    /// For a job that must not outlive its caller.
    pub fn cancel_on_drop(&self, id: &str) -> Option<tokio_util::sync::DropGuard> {
        self.run(id).map(|run| run.cancelled.clone().drop_guard())
    }

    /// Stops a session's work, whether or not it runs as a job.
    pub async fn stop_session(self: &Arc<Self>, site: &Site, session: &str) -> Result<()> {
        for job in self.of_session(session)?.iter().filter(|job| !job.has_ended()) {
            self.cancel(&job.id).await?;
        }
        site.stop_session(session).await
    }

    pub async fn answer(self: &Arc<Self>, id: &str, responses: Vec<Response>) -> Result<Job> {
        if !self.get(id).await?.match_responses(&responses)?.is_empty() {
            self.order(id, Order::Answer(responses)).await?;
        }
        self.get(id).await
    }

    /// Answers an input by its id alone, through its job if it has one.
    pub async fn answer_input(
        self: &Arc<Self>,
        site: impl Future<Output = Result<Site>>,
        response: Response,
    ) -> Result<Option<Job>> {
        if let Some(row) = self.row_with_input(&response.id)? {
            return self.answer(&row.job.id, vec![response]).await.map(Some);
        }
        let site = site.await?;
        let input = site.live_inputs().await?.into_iter().find(|input| input.id == response.id);
        site.answer(&input.ok_or_else(|| not_pending(&response.id))?, &response)
            .await
            .map(|()| None)
    }

    async fn order(self: &Arc<Self>, id: &str, order: Order) -> Result<()> {
        if let Some(run) = self.run(id) {
            return obey(&run, order).await;
        }
        let Some(owner) = self.row(id)?.and_then(|row| row.owner) else { return too_late(&order) };
        if !self.store.owner.is_alive(&owner) {
            return Err(Code::HostUnreachable
                .error("The job runs on an OpenCode that this ocmcp is not set up for.")
                .next("Use the settings that started it."));
        }
        let sql = "INSERT INTO orders (job, owner, body) VALUES (?, ?, ?) RETURNING id";
        let number: i64 = self
            .store
            .with(|db| db.query_row(sql, params![id, owner, Json(&order)], |row| row.get(0)))?;
        let receipt = async {
            while self.store.owner.is_alive(&owner) {
                tokio::time::sleep(GLANCE).await;
                let sql = "SELECT receipt FROM orders WHERE id = ? AND receipt != ''";
                if let Some(Json(receipt)) = self
                    .store
                    .with(|db| db.query_row(sql, [number], |row| row.get(0)).optional())?
                {
                    return receipt;
                }
            }
            Err(Code::HostLost
                .error("The ocmcp process that ran the job has just ended.")
                .next("Call again."))
        };
        let receipt = tokio::time::timeout(TIME_TO_OBEY, receipt).await;
        self.store.with(|db| db.execute("DELETE FROM orders WHERE id = ?", [number]))?;
        receipt.unwrap_or_else(|_| {
            Err(Code::HostTimeout
                .error("The ocmcp process that runs the job does not react.")
                .next("Call again."))
        })
    }

    pub(super) async fn carry_out_orders(self: Arc<Self>) {
        let mut changes = self.changes.subscribe();
        loop {
            let is_idle = self.runs.lock().is_empty();
            if is_idle {
                _ = changes.changed().await;
            }
            tokio::time::sleep(GLANCE).await;
            for (number, job, order) in self.new_orders().unwrap_or_default() {
                let jobs = self.clone();
                tokio::spawn(async move {
                    let receipt = match jobs.run(&job) {
                        Some(run) => obey(&run, order).await,
                        None => too_late(&order),
                    };
                    jobs.store.with(|db| {
                        db.execute(
                            "UPDATE orders SET receipt = ? WHERE id = ?",
                            params![Json(receipt), number],
                        )
                    })
                });
            }
        }
    }

    /// An empty receipt marks an order as taken.
    fn new_orders(&self) -> Result<Vec<(i64, String, Order)>> {
        self.store.with(|db| {
            let orders: Vec<(i64, String, Order)> = db
                .prepare_cached(
                    "SELECT id, job, body FROM orders WHERE owner = ? AND receipt IS NULL",
                )?
                .query_map([&self.store.owner.id], |row| {
                    Ok((row.get(0)?, row.get(1)?, row.get::<_, Json<Order>>(2)?.0))
                })?
                .collect::<rusqlite::Result<_>>()?;
            for (number, ..) in &orders {
                db.execute("UPDATE orders SET receipt = '' WHERE id = ?", [number])?;
            }
            Ok(orders)
        })
    }
}

async fn obey(run: &Run, order: Order) -> Result<()> {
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
