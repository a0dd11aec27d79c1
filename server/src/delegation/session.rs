//! Gives a worker a session with the rules of its contract.

use super::Plan;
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
        self.contract.save(&jobs.store, &record.id)?;
        Ok(WorkerSession { record, is_new: true })
    }

    pub(super) async fn restrict(&self, jobs: &Jobs, session: &str) -> Result<()> {
        self.contract.save(&jobs.store, session)?;
        self.site.replace_rules(session, &self.agent, &self.rules(&self.site).await?).await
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
            Some(writing) if writing.scope.entries().is_empty() => {
                all.extend(rules::confined(&self.agent))
            }
            Some(writing) => {
                let mut paths = Vec::new();
                for entry in writing.scope.entries() {
                    paths.push(
                        site.as_in_rules(&std::path::Path::new(site.directory()).join(entry))
                            .await?,
                    );
                }
                all.extend(rules::edits_within(&self.agent, &paths));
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
