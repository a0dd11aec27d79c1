//! Answers what the plugin and the shell of one supervised host ask.

use std::{
    collections::{HashMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    arguments::{Paths, Review, SHELL_TOOLS},
    environment::Environment,
    limits::{Supervisor, WorkerLimits},
    project_config::ProjectConfig,
    results::without_hidden,
    run_folder::{RunFolder, SHELL, SOCKET},
};
use crate::{blocking, error, path_rules::Naming};

#[derive(Deserialize, Serialize)]
#[serde(tag = "about", rename_all = "lowercase")]
pub(super) enum Question {
    /// 1.x is loading a directory.
    Config {
        directory: PathBuf,
        top: PathBuf,
        config: Value,
    },
    Loaded {
        directory: PathBuf,
    },
    Unloaded {
        directory: PathBuf,
    },
    Prompt {
        session: String,
        agent: Option<String>,
    },
    Call {
        session: String,
        id: String,
        tool: String,
        args: Value,
    },
    Result {
        session: String,
        tool: String,
        texts: Vec<String>,
    },
    Ticket {
        session: String,
    },
}

/// What the desk needs from the host.
pub(super) trait Sessions: Send + Sync {
    fn parent_of<'a>(&'a self, session: &'a str) -> BoxFuture<'a, error::Result<Option<String>>>;
    /// Gives a subagent's session the allow-list of its own agent.
    fn restrict<'a>(
        &'a self,
        session: &'a str,
        agent: Option<&'a str>,
        limits: &'a WorkerLimits,
    ) -> BoxFuture<'a, error::Result<()>>;
}

/// One supervised session with its subagents.
pub(super) struct Watch {
    pub supervisor: Arc<dyn Supervisor>,
    pub limits: WorkerLimits,
    pub paths: Paths,
    pub sessions: Box<dyn Sessions>,
    /// Only those that have their rules.
    pub subagents: Mutex<HashSet<String>>,
    /// The calls of the shell tool, whose permission requests `vet` must recognise.
    pub shell_calls: Mutex<HashSet<String>>,
}

pub(crate) struct Desk {
    pub(super) environment: Environment,
    pub(super) watches: Mutex<HashMap<String, Arc<Watch>>>,
    /// How many instances of the plugin each directory has. A new one may load before the old has gone.
    loaded: Mutex<HashMap<PathBuf, usize>>,
    shell: PathBuf,
    pub(super) socket: PathBuf,
}

impl Desk {
    pub fn new(environment: Environment, folder: &RunFolder) -> Self {
        Self {
            environment,
            watches: Mutex::default(),
            loaded: Mutex::default(),
            shell: folder.join(SHELL),
            socket: folder.join(SOCKET),
        }
    }

    pub(super) fn has_plugin_in(&self, directory: &Path) -> bool {
        let count = self.loaded.lock().get(&real(directory)).copied();
        count.is_some_and(|count| count > 0) && self.socket.exists()
    }

    /// A directory in which only the user's own config applies, if this one has more.
    pub fn folder_without_config(&self, naming: &Naming) -> Option<&Path> {
        let project = ProjectConfig::new(&naming.directory, &naming.repository, &self.environment);
        self.socket.parent().filter(|_| project.exists())
    }

    pub(super) fn watch_over(&self, session: &str) -> Result<Arc<Watch>, String> {
        let watches = self.watches.lock();
        let of_parent = || watches.values().find(|watch| watch.subagents.lock().contains(session));
        let watch = watches.get(session).or_else(of_parent).cloned();
        watch.ok_or_else(|| "no task supervises this session.".into())
    }

    pub(super) async fn answer(self: Arc<Self>, question: Question) -> Result<Value, String> {
        if let Question::Prompt { session, agent } = &question {
            // A subagent that was not adopted can use no tool, so its prompt need not fail.
            if let Err(error) = self.adopt(session, agent.as_deref()).await {
                tracing::warn!("the subagent {session} got no rules: {}", error.message);
            }
        }
        blocking(move || self.decide(question)).await
    }

    /// The host waits for this, so a subagent has its rules before its first step.
    async fn adopt(&self, session: &str, agent: Option<&str>) -> error::Result<()> {
        let any = {
            let watches = self.watches.lock();
            watches.values().next().cloned().filter(|_| !watches.contains_key(session))
        };
        let Some(any) = any else { return Ok(()) };
        let parent = any.sessions.parent_of(session).await?;
        if let Some(watch) = parent.and_then(|parent| self.watch_over(&parent).ok()) {
            watch.subagents.lock().remove(session);
            watch.sessions.restrict(session, agent, &watch.limits).await?;
            watch.subagents.lock().insert(session.into());
        }
        Ok(())
    }

    fn decide(&self, question: Question) -> Result<Value, String> {
        match question {
            Question::Config { directory, top, config } => {
                let project = ProjectConfig::new(&directory, &top, &self.environment);
                // 1.x goes on after an error here, and must not import the project's code then either.
                Ok(json!({ "code": project.code(), "layers": project.layers(&config).ok() }))
            }
            Question::Loaded { directory } => {
                *self.loaded.lock().entry(real(&directory)).or_default() += 1;
                Ok(Value::Null)
            }
            Question::Unloaded { directory } => {
                let (directory, mut loaded) = (real(&directory), self.loaded.lock());
                if let Some(count) = loaded.remove(&directory).filter(|count| *count > 1) {
                    loaded.insert(directory, count - 1);
                }
                Ok(Value::Null)
            }
            Question::Prompt { .. } => Ok(Value::Null),
            Question::Call { session, id, tool, args } => {
                self.review(&*self.watch_over(&session)?, id, &tool, &args)
            }
            Question::Result { session, tool, texts } => {
                let supervisor = &self.watch_over(&session)?.supervisor;
                let screened = texts.iter().map(|text| match tool.as_str() {
                    "grep" => supervisor.mask(&without_hidden(text, |file| supervisor.hides(file))),
                    _ => supervisor.mask(text),
                });
                Ok(screened.collect())
            }
            Question::Ticket { session } => match self.watch_over(&session)? {
                watch if watch.limits.shell => watch.supervisor.ticket().map(Value::from),
                _ => Err("this task has no shell.".into()),
            },
        }
    }

    fn review(&self, watch: &Watch, id: String, tool: &str, args: &Value) -> Result<Value, String> {
        if SHELL_TOOLS.contains(&tool) {
            // The host would silently use the real bash.
            if !self.shell.is_file() {
                return Err("its shell is gone, so no command can be confined.".into());
            }
            watch.shell_calls.lock().insert(id);
        }
        // 1.x would prompt any session that is named here, also another task's.
        let resumed = args["task_id"].as_str().filter(|id| tool == "task" && !id.is_empty());
        if resumed.is_some_and(|session| !watch.subagents.lock().contains(session)) {
            return Err("that subagent is not this task's. Leave `task_id` out.".into());
        }
        let Watch { paths, limits, supervisor, .. } = watch;
        Review { paths, limits, supervisor: &**supervisor }.changes(tool, args)
    }
}

fn real(directory: &Path) -> PathBuf {
    directory.canonicalize().unwrap_or_else(|_| directory.into())
}
