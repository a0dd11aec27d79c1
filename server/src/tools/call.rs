//! What a handler gets from its caller, and what it gives back.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{
    app::App,
    error::{Error, Result},
    opencode::{
        Site,
        input::{Input, Response},
    },
    projections::Shown,
    routing::{Client, Purpose},
    task::Task,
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
    Task(Box<Task>),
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
        self.site_for(Purpose::Plain, directory, session).await
    }

    pub async fn site_for(
        &self,
        purpose: Purpose,
        directory: Option<&str>,
        session: Option<&str>,
    ) -> Result<Site> {
        self.app.routing.site(purpose, &self.client, directory, session).await
    }

    pub fn show(&self, task: &Task) -> Reply {
        self.app.shape.of(task).into()
    }
}

impl From<Shown> for Reply {
    fn from(Shown { value, is_error }: Shown) -> Self {
        if is_error { Self::Failure(value) } else { Self::Json(value) }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::Failure(json!({ "error": error }))
    }
}
