//! The Tasks extension, as a view of jobs.

use rmcp::model::*;
use serde_json::json;

use super::{Context, Server, forms, from_wire};
use crate::{
    error::Result,
    stamps::rfc3339,
    task::{self, Status},
};

/// Asking costs the host nothing, so a client may ask often.
const POLL_INTERVAL_MS: u64 = 500;

pub fn summary(job: &task::Task) -> Task {
    let mut task =
        Task::new(&job.id, TaskStatus::Working, rfc3339(job.created_at), rfc3339(job.updated_at));
    task.ttl_ms = job.expires_at.map(|expiry| expiry.abs_diff(job.created_at));
    task.status_message = job
        .progress
        .retry
        .as_ref()
        .map(|retry| retry.message.clone())
        .or(job.progress.activity.clone());
    task.with_poll_interval_ms(POLL_INTERVAL_MS)
}

impl Server {
    pub(super) async fn answer_task(&self, request: UpdateTaskParams) -> Result<()> {
        self.app.surface.allows("opencode_job_input")?;
        let responses = forms::responses(&request.input_responses);
        self.app.jobs().await?.answer(&request.task_id, responses).await.map(drop)
    }

    pub(super) async fn stop_task(&self, id: &str) -> Result<()> {
        self.app.surface.allows("opencode_job_cancel")?;
        self.app.jobs().await?.cancel(id).await.map(drop)
    }

    pub(super) async fn task(&self, id: &str, context: &Context) -> Result<GetTaskResult> {
        let job = self.app.jobs().await?.get(id).await?;
        let mut task = summary(&job);
        let finished = async || {
            let result = self.result(self.app.shape.of(&job).into()).await;
            TaskPayload::Completed { result: from_wire(json!(result)) }
        };
        let payload = match job.status() {
            // A client that only polls would never learn that another job needs its answer.
            _ if job.progress.blocked_by.is_some() => finished().await,
            Status::Accepted | Status::Running | Status::Unknown => TaskPayload::Working,
            Status::InputRequired if forms::are_shown(context) => {
                TaskPayload::InputRequired { input_requests: forms::requests(&job.progress.inputs) }
            }
            // Without forms the task would be stuck, so its call ends as it does for any other client.
            Status::InputRequired | Status::Completed | Status::Failed => finished().await,
            Status::Cancelled => TaskPayload::Cancelled,
        };
        task.status_message.take_if(|_| matches!(payload, TaskPayload::Completed { .. }));
        Ok(GetTaskResult::new(DetailedTask::new(task, payload)))
    }
}
