//! Puts a session of a supervised host under a supervisor.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::future::BoxFuture;
use serde_json::{Value, json};

use super::{
    arguments::Paths,
    desk::{Desk, Sessions, Watch},
    limits::{Supervisor, WorkerLimits},
    project_config::ProjectConfig,
};
use crate::{
    Dialect, Site, blocking,
    error::{Code, Result},
    records::Agent,
    routes,
    rules::{Action, rule},
};

/// Once this is dropped, the session and its subagents can use no tool.
pub struct Supervision {
    desk: Arc<Desk>,
    session: String,
    watch: Arc<Watch>,
    site: Site,
}

impl Supervision {
    /// Also takes a reviewer's shell out of the stored rules, until `replace_rules` gives it again.
    /// They make a plain host ask first, but 1.x never asks about a bare redirection such as `> file`.
    pub async fn end(self) -> Result<()> {
        let limits = &self.watch.limits;
        if self.site.dialect() == Dialect::V1 && limits.shell && limits.edits.is_none() {
            let subagents = self.watch.subagents.lock().clone();
            for session_id in subagents.iter().chain([&self.session]) {
                let rules = json!([rule("bash", "*", Action::Deny)]);
                self.site.call(routes::SessionWriteRules { session_id, rules }).await?;
            }
        }
        Ok(())
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        let mut watches = self.desk.watches.lock();
        if watches.get(&self.session).is_some_and(|watch| Arc::ptr_eq(watch, &self.watch)) {
            watches.remove(&self.session);
        }
    }
}

impl Site {
    /// Lets the session use tools, as far as the limits and the supervisor allow. It replaces an
    /// earlier supervision of that session, and does not outlast a restart of the host.
    pub async fn supervise(
        &self,
        session_id: &str,
        limits: &WorkerLimits,
        supervisor: Arc<dyn Supervisor>,
    ) -> Result<Supervision> {
        let desk = self
            .desk()
            .cloned()
            .ok_or_else(|| Code::Internal.error("This host is not supervised."))?;
        let directory = PathBuf::from(self.directory());
        self.check_project_config(&desk).await?;
        if !self.has_plugin(&desk).await? {
            // It may have failed on a config that has been put right since.
            self.call(routes::DirectoryRelease).await?;
            if !self.has_plugin(&desk).await? {
                let why = format!(
                    "OpenCode did not load the plugin that guards a worker in {}.",
                    directory.display()
                );
                return Err(Code::GuardRefused.error(why).next(
                    "Check that OpenCode's config lets it load plugins, and restart ocmcp.",
                ));
            }
        }
        let watch = Arc::new(Watch {
            supervisor,
            limits: limits.clone(),
            paths: Paths { dialect: self.dialect(), directory, home: desk.environment.home() },
            sessions: Box::new(self.clone()),
            subagents: Default::default(),
            shell_calls: Default::default(),
        });
        desk.watches.lock().insert(session_id.into(), watch.clone());
        Ok(Supervision { desk, session: session_id.into(), watch, site: self.clone() })
    }

    async fn has_plugin(&self, desk: &Desk) -> Result<bool> {
        let directory = Path::new(self.directory());
        if !desk.has_plugin_in(directory) {
            self.forget_cached(routes::ModelLoaded).await;
            self.call(routes::ModelLoaded).await?;
        }
        Ok(desk.has_plugin_in(directory))
    }

    async fn check_project_config(&self, desk: &Arc<Desk>) -> Result<()> {
        let paths = self.call(routes::DirectoryPaths).await?;
        let (desk, dialect) = (desk.clone(), self.dialect());
        let checked = blocking(move || {
            let [directory, top] = ["directory", "repository"]
                .map(|key| Path::new(paths[key].as_str().unwrap_or("/")));
            let project = ProjectConfig::new(directory, top, &desk.environment);
            // Only a failed load leaves 1.x without the plugin, and making the layers again tells why.
            if dialect == Dialect::V1 && !desk.has_plugin_in(directory) {
                project.layers(&Value::Null)?;
            }
            project.check()
        });
        checked.await.map_err(|why| {
            Code::GuardRefused
                .error(format!("A guarded task cannot use this project's OpenCode config: {why}."))
                .next("Move that setting to your own OpenCode config, or set OPENCODE_DISABLE_PROJECT_CONFIG=1.")
        })
    }
}

impl Sessions for Site {
    fn parent_of<'a>(&'a self, session_id: &'a str) -> BoxFuture<'a, Result<Option<String>>> {
        Box::pin(async move {
            let session = self.call(routes::SessionGet { session_id }).await?;
            Ok(session["parentId"].as_str().map(Into::into))
        })
    }

    fn restrict<'a>(
        &'a self,
        session: &'a str,
        agent: Option<&'a str>,
        limits: &'a WorkerLimits,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let agent: Agent = self.agent_of(session, agent).await?;
            self.replace_rules(session, &agent, &self.worker_rules(&agent, limits).await?).await
        })
    }
}
