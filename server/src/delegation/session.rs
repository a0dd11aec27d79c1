//! Gives a worker a session with the rules of its contract.

use super::{Contract, Plan};
use crate::{
    error::Result,
    jobs::Jobs,
    opencode::{
        Site,
        records::Session,
        rules::{self, Rule},
    },
    spec::routes,
};

pub(super) struct WorkerSession {
    pub record: Session,
    pub is_new: bool,
}

impl Plan {
    /// An existing session gets its rules only from `restrict`, once its earlier jobs have ended.
    pub(super) async fn open_session(&self, jobs: &Jobs, site: &Site) -> Result<WorkerSession> {
        if let Some(session_id) = &self.brief.session {
            return Ok(WorkerSession {
                record: site.fetch(routes::SessionGet { session_id }).await?,
                is_new: false,
            });
        }
        let worker = (Some(self.agent.name.as_str()), self.brief.models.first());
        let record = site
            .create_session(self.brief.title.as_deref(), None, worker, &self.rules(site).await?)
            .await?;
        self.contract_after("It was broken off, and none of its changes were applied.")
            .save(&jobs.store, &record.id)?;
        Ok(WorkerSession { record, is_new: true })
    }

    /// The contract to keep. A worktree goes with its job, so a follow-up must be told how that ended.
    pub(super) fn contract_after(&self, ending: &str) -> Contract {
        let earlier = self.contract.recap.as_deref().unwrap_or_default();
        let recap = self.contract.isolated.then(|| {
            format!("{earlier}\n\nAn earlier task:\n\n{}\n\n{ending}", self.brief.text)
                .trim()
                .into()
        });
        Contract { recap, ..self.contract.clone() }
    }

    pub(super) async fn restrict(&self, jobs: &Jobs, site: &Site, session: &str) -> Result<()> {
        self.contract.save(&jobs.store, session)?;
        site.replace_rules(session, &self.agent, &self.rules(site).await?).await
    }

    /// `site` is the project, or a worktree of it.
    async fn rules(&self, site: &Site) -> Result<Vec<Rule>> {
        let mut all = self.contract.inherited_rules.clone();
        let others = if self.brief.servers.is_empty() {
            Vec::new()
        } else {
            site.offer_servers(&self.brief.servers).await?
        };
        match &self.writing {
            None => all.extend(rules::read_only(&self.agent, &self.brief.servers, &others)),
            Some(writing) => {
                all.extend(site.keeping_to(&self.agent, writing.scope.entries()).await?)
            }
        }
        if site.directory() != self.site.directory() {
            all.push(rules::keep_out_of(self.site.directory()));
        }
        if self.brief.unattended {
            all.push(rules::no_questions());
        }
        Ok(all)
    }
}
