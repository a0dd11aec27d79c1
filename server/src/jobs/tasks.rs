//! The plain job: one prompt, one turn. Every tool that means "send this and wait" comes here.

use std::sync::Arc;

use super::{Job, Jobs};
use crate::{
    error::{Code, Result},
    opencode::{
        Site,
        records::Session,
        turn::{End, Prompt},
    },
    routing::{
        self,
        models::{Wanted, choose_model, find_agent},
    },
    settings::Settings,
};

const TITLE_BYTES: usize = 60;

/// Who is to work on a prompt.
#[derive(Clone, Copy, Default)]
pub struct Worker<'a> {
    pub model: Wanted<'a>,
    pub agent: Option<&'a str>,
}

pub struct Task<'a> {
    /// Without one, the task gets a new session.
    pub session: Option<&'a str>,
    pub title: Option<&'a str>,
    pub worker: Worker<'a>,
    pub prompt: Prompt,
}

pub async fn create_session(
    site: &Site,
    settings: &Settings,
    title: Option<&str>,
    parent: Option<&str>,
    worker: Worker<'_>,
) -> Result<Session> {
    if site.local_folder().is_some_and(|folder| folder.parent().is_none()) {
        let why =
            "The project would be the root of the file system, where nothing counts as outside it.";
        return Err(Code::GuardRefused
            .error(why)
            .next("Pass the project's path as `directory`, or set OPENCODE_DEFAULT_CWD."));
    }
    let (agent, model, ()) = tokio::try_join!(
        find_agent(site, worker.agent),
        choose_model(site, worker.model, None, Wanted::by_default(settings)),
        site.prepare_for_session()
    )?;
    site.create_session(
        title,
        parent,
        (worker.agent, model.as_ref()),
        &site.asking_outside(&agent).await?,
    )
    .await
}

/// Reads a session that is to get another prompt, and settles who works on that prompt.
pub async fn continue_session(
    site: &Site,
    settings: &Settings,
    session_id: &str,
    worker: Worker<'_>,
    prompt: &mut Prompt,
) -> Result<Session> {
    // The folder may have gone since the session was made.
    routing::open(&site.host, site.directory()).await?;
    let session = site.session(session_id).await?;
    prompt.model =
        choose_model(site, worker.model, session.model.as_ref(), Wanted::by_default(settings))
            .await?;
    if worker.agent.is_some() {
        prompt.agent = Some(find_agent(site, worker.agent).await?.name);
    }
    Ok(session)
}

/// Without a title, OpenCode spends a model request on one.
pub fn title_for(prompt: &str) -> &str {
    let line = prompt.trim().lines().next().unwrap_or_default();
    &line[..line.floor_char_boundary(TITLE_BYTES)]
}

impl Jobs {
    /// Returns the job's id.
    pub async fn start_task(
        self: &Arc<Self>,
        mut site: Site,
        settings: &Settings,
        task: Task<'_>,
    ) -> Result<String> {
        let Task { session, title, worker, mut prompt } = task;
        prompt.check(&site).await?;
        let is_new = session.is_none();
        let mut session = match session {
            Some(id) => continue_session(&site, settings, id, worker, &mut prompt).await?,
            None => {
                create_session(
                    &site,
                    settings,
                    Some(title.unwrap_or(title_for(&prompt.text))),
                    None,
                    worker,
                )
                .await?
            }
        };
        let job = Job {
            session_id: Some(session.id.clone()),
            ..Job::new(&site, title.map(Into::into).or(session.title.clone()))
        };
        let run = self.start(job, |run| async move {
            if !is_new && !run.wait_for_session(&session.id).await? {
                return Ok(End::Cancelled.into());
            }
            // The jobs ahead may have changed the session's model or agent.
            if run.job().queued_behind.is_some() {
                site = site.reopened().await?;
                session = site.session(&session.id).await?;
            }
            if prompt.agent.is_some() && prompt.agent != session.agent {
                // The old agent may be gone, and then its rules were never ours.
                if let Ok(old) = find_agent(&site, session.agent.as_deref()).await {
                    site.fit_rules_to(
                        &session.id,
                        &old,
                        &find_agent(&site, prompt.agent.as_deref()).await?,
                        crate::delegation::Contract::stored(&run.jobs.store, &session.id)?
                            .is_some(),
                    )
                    .await?;
                }
            }
            let turn = run.submit(&site, &session, is_new, &prompt).await?;
            Ok(run.follow(turn).await.into())
        })?;
        Ok(run.id.clone())
    }
}
