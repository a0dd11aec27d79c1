//! What a handler gets from its caller, and what it gives back.

use std::sync::Arc;

use futures::future::BoxFuture;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{
    app::App,
    error::{Error, Result},
    jobs::Terms,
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

    /// The place on the OpenCode that runs as the user set it up.
    pub async fn site(&self, directory: Option<&str>, session: Option<&str>) -> Result<Site> {
        let is_in_copy = match (directory, session) {
            (Some(_), Some(session)) => {
                self.terms(session).await.is_some_and(|terms| terms.isolated)
            }
            _ => false,
        };
        self.site_for(Purpose::Plain, directory.filter(|_| !is_in_copy), session).await
    }

    /// A session's place, on the host that runs its turns.
    pub async fn site_of_session(&self, directory: Option<&str>, session: &str) -> Result<Site> {
        let (purpose, directory) = match self.terms(session).await {
            // The session's own folder may be a copy, where the caller means the project.
            Some(terms) => (Purpose::Guarded, directory.filter(|_| !terms.isolated)),
            None => (Purpose::Plain, directory),
        };
        self.site_for(purpose, directory, Some(session)).await
    }

    /// A session can be read while the store cannot, so a failure of the store counts as no terms.
    async fn terms(&self, session: &str) -> Option<Terms> {
        Terms::of(&self.app.jobs().await.ok()?.table.store, session).await.ok()?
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
