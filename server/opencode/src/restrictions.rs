//! Fits rules to a directory and a dialect, and gives them to sessions.

use std::{path::Path, sync::Arc};

use serde_json::json;

use super::{
    Dialect, Site,
    path_rules::{Naming, PathRules},
    records::Agent,
    rules::{Action, Rule, confined, decide, edits_within, no_subagents, repeated, rule, stance},
    supervised::Desk,
};
use crate::{
    error::{Code, Result},
    routes,
};

impl Site {
    pub fn is_supervised(&self) -> bool {
        self.desk().is_some()
    }

    pub(super) fn desk(&self) -> Option<&Arc<Desk>> {
        self.connection.process.as_ref()?.desk.as_ref()
    }

    pub(super) async fn naming(&self) -> Result<Naming> {
        let paths = self.call(routes::DirectoryPaths).await?;
        let [directory, root, repository] = ["directory", "root", "repository"]
            .map(|key| paths[key].as_str().unwrap_or("/").into());
        Ok(Naming { dialect: self.dialect(), directory, root, repository })
    }

    /// A file's path as the host matches it against patterns.
    async fn as_in_rules(&self, path: &Path) -> Result<String> {
        Ok(self.naming().await?.name(path).replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// The agent of this name or, given none, the session's.
    pub(super) async fn agent_of(&self, session_id: &str, name: Option<&str>) -> Result<Agent> {
        let name = match name {
            Some(name) => Some(name.to_owned()),
            None => self.session(session_id).await?.agent,
        };
        let agents: Vec<Agent> = self.fetch(routes::AgentList).await?;
        // The default agent comes first.
        let agent =
            agents.into_iter().find(|agent| name.as_ref().is_none_or(|name| *name == agent.name));
        agent
            .ok_or_else(|| Code::AgentNotFound.error(format!("The agent of {session_id} is gone.")))
    }

    /// On a supervised host a project's config can protect more files, but none fewer.
    pub async fn read_rules(&self, agent: &Agent) -> Result<PathRules> {
        let (naming, mut without_project) = (self.naming().await?, Vec::<Agent>::new());
        if let Some(elsewhere) = self.desk().and_then(|desk| desk.folder_without_config(&naming)) {
            let site = Site::open(&self.host, &elsewhere.to_string_lossy()).await?;
            site.call(routes::ModelLoaded).await?;
            without_project = site.fetch(routes::AgentList).await?;
        }
        let same = without_project.iter().find(|other| other.name == agent.name);
        let agents: Vec<_> = same.or(without_project.first()).into_iter().chain([agent]).collect();
        Ok(PathRules::new(&agents, "read", naming))
    }

    pub async fn edit_rules(&self, agent: &Agent) -> Result<PathRules> {
        Ok(PathRules::new(&[agent], "edit", self.naming().await?))
    }

    /// Whether the agent may read the file without asking.
    pub async fn lets_read(&self, agent: &Agent, path: &Path) -> Result<bool> {
        Ok(!self.read_rules(agent).await?.protects(path))
    }

    /// Rules under which the edit tools ask before they leave the project.
    pub async fn asking_outside(&self, agent: &Agent) -> Result<Vec<Rule>> {
        self.project_rules(agent, Action::Ask).await
    }

    /// Rules under which the edit tools keep to these paths of the project or, given none, to the project.
    pub async fn keeping_to(&self, agent: &Agent, entries: &[String]) -> Result<Vec<Rule>> {
        let mut paths = Vec::new();
        for entry in entries {
            paths.push(self.as_in_rules(&Path::new(self.directory()).join(entry)).await?);
        }
        let rules = if paths.is_empty() {
            self.project_rules(agent, Action::Deny).await?
        } else {
            edits_within(agent, &paths, Action::Deny)
        };
        Ok(if denies_edits(&rules) { [rules, no_subagents().into()].concat() } else { rules })
    }

    /// To the hosts, all of a repository is inside, also when the project is a folder of it.
    async fn project_rules(&self, agent: &Agent, elsewhere: Action) -> Result<Vec<Rule>> {
        let paths = self.call(routes::DirectoryPaths).await?;
        let is_whole = [self.directory(), "/"].iter().any(|folder| paths["repository"] == *folder);
        Ok(match (stance(agent, "edit").0, self.dialect()) {
            _ if is_whole => confined(agent),
            (Action::Deny, _) => confined(agent),
            (_, Dialect::V1) => edits_within(
                agent,
                &[self.as_in_rules(Path::new(self.directory())).await?],
                elsewhere,
            ),
            (_, Dialect::V2) => {
                let denied = stance(agent, "edit")
                    .1
                    .into_iter()
                    .filter(|own| own.action == Action::Deny && elsewhere != Action::Deny);
                confined(agent)
                    .into_iter()
                    .chain([rule("edit", "../*", elsewhere)])
                    .chain(denied)
                    .collect()
            }
        })
    }

    /// Makes `rules` the only ones that count for an existing session.
    pub async fn replace_rules(
        &self,
        session_id: &str,
        agent: &Agent,
        rules: &[Rule],
    ) -> Result<()> {
        let current: Vec<Rule> = self.fetch(routes::SessionRules { session_id }).await?;
        if current == rules {
            return Ok(());
        }
        let mut wanted = rules.to_vec();
        // 1.x only appends, so the agent's rules come first to undo the old ones. Subagents still get every denial.
        if self.dialect() == Dialect::V1 {
            wanted = [agent.rules.clone(), wanted].concat();
            let cripples_subagents = denies_edits(&current) && !self.is_supervised();
            wanted.extend(cripples_subagents.then(no_subagents).into_iter().flatten());
        }
        if self.dialect() == Dialect::V2 || !current.ends_with(&wanted) {
            self.call(routes::SessionWriteRules { session_id, rules: json!(wanted) }).await?;
        }
        Ok(())
    }

    /// A session's rules repeat one agent's, and must not lift those of the next.
    pub async fn fit_rules_to(
        &self,
        session_id: &str,
        old: &Agent,
        new: &Agent,
        is_guarded: bool,
    ) -> Result<()> {
        let current: Vec<Rule> = self.fetch(routes::SessionRules { session_id }).await?;
        let (old_rules, new_rules) =
            (self.asking_outside(old).await?, self.asking_outside(new).await?);
        let lifts = |rule: &Rule| rule.action > decide(&new.rules, &rule.permission, &rule.pattern);
        if is_guarded {
            let why = format!(
                "This session's rules were made for the agent `{}`, and would lift restrictions of `{}`.",
                old.name, new.name
            );
            return if current.iter().any(lifts) {
                Err(Code::Conflict.error(why).next("Leave `agent` out, or start a new session."))
            } else {
                Ok(())
            };
        }
        if current.ends_with(&old_rules) && old_rules != new_rules {
            let before = match self.dialect() {
                Dialect::V1 => repeated(new, "edit"),
                Dialect::V2 => current[..current.len() - old_rules.len()].into(),
            };
            self.call(routes::SessionWriteRules {
                session_id,
                rules: json!([before, new_rules].concat()),
            })
            .await?;
        }
        Ok(())
    }
}

fn denies_edits(rules: &[Rule]) -> bool {
    rules.iter().any(|rule| {
        ["*", "edit"].contains(&rule.permission.as_str())
            && rule.pattern == "*"
            && rule.action == Action::Deny
    })
}
