//! What a handler gets from its caller, and what it gives back.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{
    app::App,
    error::{Error, Result},
    jobs::{Job, Status},
    opencode::{
        Site,
        input::{Input, Response},
    },
    routing::Client,
};

pub type Running<'a> = BoxFuture<'a, Result<Reply>>;

/// A handler is cancelled by being dropped, so work that must go on belongs in a job.
pub struct Call {
    pub app: Arc<App>,
    pub client: Arc<Client>,
    /// What the call is doing, in a few words.
    pub progress: watch::Sender<String>,
    /// The caller follows a job by itself, and wants its handle at once.
    pub takes_tasks: bool,
    pub person: Person,
}

/// Whether the caller can put a form to the person.
pub enum Person {
    OutOfReach,
    Reachable,
    Answered(Vec<Response>),
}

pub enum Reply {
    Json(Value),
    /// A result that reports a failure.
    Failure(Value),
    Text(String),
    Task(Box<Job>),
    /// Put these to the person, then call again.
    Ask(Vec<Input>),
}

impl Call {
    pub fn new(app: &Arc<App>, client: &Arc<Client>) -> Self {
        Self {
            app: app.clone(),
            client: client.clone(),
            progress: watch::Sender::default(),
            takes_tasks: false,
            person: Person::OutOfReach,
        }
    }

    pub async fn site(&self, directory: Option<&str>, session: Option<&str>) -> Result<Site> {
        self.app.routing.site(&self.client, directory, session).await
    }
}

impl Reply {
    /// `view` is the job's, with whatever the tool adds.
    pub fn about(job: &Job, view: Value) -> Self {
        if job.status == Status::Failed { Self::Failure(view) } else { Self::Json(view) }
    }
}

impl From<&Job> for Reply {
    fn from(job: &Job) -> Self {
        Self::about(job, job.view())
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::Failure(json!({ "error": error }))
    }
}
