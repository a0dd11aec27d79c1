//! Gives a task its session, with the rules that the task needs.

use std::path::Path;

use super::{
    plan::{Guards, Plan},
    request::Assignee,
};
use crate::{
    advice,
    error::{Code, Result},
    opencode::{
        Edits, Site, WorkerLimits,
        records::Session,
        rules::{self, Rule},
        turn::Prompt,
    },
    routing::{self, lists::find_agent, models::Models},
    settings::Settings,
};

/// A session for plain prompts.
pub async fn create_session(
    site: &Site,
    settings: &Settings,
    title: Option<&str>,
    parent: Option<&str>,
    assignee: Assignee<'_>,
) -> Result<Session> {
    if site.local_folder().is_some_and(|folder| folder.parent().is_none()) {
        let why =
            "The project would be the root of the file system, where nothing counts as outside it.";
        return Err(Code::GuardRefused.error(why).next(advice::NAME_THE_PROJECT));
    }
    let models = Models::for_prompt(site, settings, assignee.model)?;
    let (agent, model, ()) = tokio::try_join!(
        find_agent(site, assignee.agent),
        models.choose(assignee.model, None),
        site.prepare_for_session()
    )?;
    let rules = site.asking_outside(&agent).await?;
    site.create_session(title, parent, (assignee.agent, model.as_ref()), &rules).await
}

/// Reads a session that is to get a plain prompt, and settles who works on that prompt.
pub async fn continue_session(
    site: &Site,
    settings: &Settings,
    session_id: &str,
    assignee: Assignee<'_>,
    prompt: &mut Prompt,
) -> Result<Session> {
    // The folder may have gone since the session was made.
    routing::open(&site.host, site.directory()).await?;
    let session = site.session(session_id).await?;
    let models = Models::for_prompt(site, settings, assignee.model)?;
    prompt.model = models.choose(assignee.model, session.model.as_ref()).await?;
    if assignee.agent.is_some() {
        prompt.agent = Some(find_agent(site, assignee.agent).await?.name);
    }
    Ok(session)
}

/// A plain session's rules repeat one agent's, so a prompt for another agent needs others.
pub(super) async fn fit_to_agent(plan: &Plan, site: &Site, session: &Session) -> Result<()> {
    let wanted = plan.prompt.agent.as_deref();
    if wanted.is_none() || wanted == session.agent.as_deref() {
        return Ok(());
    }
    // The old agent may be gone, and then its rules were never ours.
    let Ok(old) = find_agent(site, session.agent.as_deref()).await else { return Ok(()) };
    site.fit_rules_to(&session.id, &old, &find_agent(site, wanted).await?, plan.is_session_guarded)
        .await
}

/// Where a guarded worker works: `site` is the project or its copy, and `top` the repository around that.
pub(super) struct Post<'a> {
    pub plan: &'a Plan,
    pub guards: &'a Guards,
    pub site: &'a Site,
    pub top: &'a Path,
}

impl Post<'_> {
    pub async fn create_session(&self) -> Result<Session> {
        let assignee = (Some(self.guards.agent.name.as_str()), self.plan.contract.models.first());
        self.site
            .create_session(self.plan.title.as_deref(), None, assignee, &self.rules().await?)
            .await
    }

    pub async fn restrict(&self, session: &str) -> Result<()> {
        self.site.replace_rules(session, &self.guards.agent, &self.rules().await?).await
    }

    pub fn limits(&self) -> WorkerLimits {
        let (contract, writing) = (&self.plan.contract, self.guards.writing.as_ref());
        let original = writing.map(|writing| writing.project.top()).filter(|top| *top != self.top);
        WorkerLimits {
            edits: writing.map(|writing| Edits {
                top: self.top.into(),
                allowed: writing.scope.allow_patterns(),
                denied: writing.scope.deny_patterns(),
            }),
            shell: self.guards.confinement.gives_shell(self.site),
            network: contract.network,
            handed_over: self.guards.servers.clone(),
            unattended: contract.unattended,
            readable_outside: original.into_iter().map(Into::into).collect(),
            scratch: dunce::canonicalize(&self.guards.confinement.scratch).ok(),
            inherited: self.guards.terms.inherited_rules.clone(),
        }
    }

    async fn rules(&self) -> Result<Vec<Rule>> {
        let Self { plan, guards, site, .. } = *self;
        if !guards.confinement.is_off() {
            return site.worker_rules(&guards.agent, &self.limits()).await;
        }
        let mut all = guards.terms.inherited_rules.clone();
        let others = match &guards.servers[..] {
            [] => Vec::new(),
            servers => site.offer_servers(servers).await?,
        };
        match &guards.writing {
            None => all.extend(rules::read_only(&guards.agent, &guards.servers, &others)),
            Some(writing) => {
                let patterns = writing
                    .scope
                    .allow_patterns()
                    .into_iter()
                    .filter(|_| !writing.scope.entries().is_empty());
                let paths: Vec<String> = patterns
                    .map(|pattern| self.top.join(pattern).to_string_lossy().into())
                    .collect();
                all.extend(site.keeping_to(&guards.agent, &paths).await?);
            }
        }
        if site.directory() != plan.site.directory() {
            all.push(rules::keep_out_of(plan.site.directory()));
        }
        all.extend(plan.contract.unattended.then(rules::no_questions));
        Ok(all)
    }
}
