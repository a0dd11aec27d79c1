//! Answers the permission requests that a worker's rules raise only so that we get to look.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use ignore::{WalkBuilder, overrides::OverrideBuilder};

use super::{
    allow_list::FILE_PERMISSIONS,
    arguments::{Paths, SHELL_TOOLS},
    limits::{Access, Supervisor, WorkerLimits, refusal},
    requests::{Asked, Details},
};
use crate::{
    Dialect, Site, blocking,
    error::Result,
    input::{Decision, Input, Request, Response},
    path_rules::{Naming, normalized},
    routes,
    rules::{Action, OUTSIDE, Rule, decide},
};

const TIME_FOR_PARALLEL_CALLS: Duration = Duration::from_millis(100);

enum Ruling {
    Approve,
    Reject(String),
    AskTheUser,
}

impl Site {
    /// The open permission requests of this directory.
    pub(crate) async fn permission_requests(&self) -> Result<Vec<Input>> {
        match self.fetch(routes::PermissionList).await {
            Err(error) if error.message.contains("Expected JSON value") => {
                Ok(self.connection.events.requests.in_directory(self.directory()))
            }
            listed => listed,
        }
    }

    /// Approves once what the user's rules allow and the supervisor accepts, and rejects what the
    /// supervisor does not. `None` is for what the user's own rules ask about.
    pub async fn vet(
        &self,
        input: &Input,
        limits: &WorkerLimits,
        supervisor: &Arc<dyn Supervisor>,
    ) -> Option<Response> {
        let Request::Permission { permission, .. } = &input.request else { return None };
        if !FILE_PERMISSIONS
            .iter()
            .chain(&SHELL_TOOLS)
            .chain(&[OUTSIDE])
            .any(|ours| ours == permission)
        {
            return None;
        }
        let ruling = self.vet_among_pending(input, limits, supervisor).await;
        match ruling.unwrap_or_else(|error| Ruling::Reject(error.message)) {
            Ruling::Approve => Some(approval(input)),
            Ruling::Reject(why) => Some(Response::rejection(input, Some(&refusal(&why)))),
            Ruling::AskTheUser => None,
        }
    }

    async fn vet_among_pending(
        &self,
        input: &Input,
        limits: &WorkerLimits,
        supervisor: &Arc<dyn Supervisor>,
    ) -> Result<Ruling> {
        let requests = &self.connection.events.requests;
        let mut pending = requests.of_session(&input.session_id);
        if pending.iter().all(|asked| asked.input.id != input.id) {
            pending = self.fetch(routes::PermissionDetails).await?;
        }
        let Some(own) = pending.iter().find(|asked| asked.input.id == input.id) else {
            return Ok(Ruling::Reject("the request is no longer open.".into()));
        };
        let ruling = self.judge(own, limits, supervisor).await?;
        // A rejection also rejects the session's other open requests, and that ends its turn.
        if matches!(ruling, Ruling::Reject(_)) {
            tokio::time::sleep(TIME_FOR_PARALLEL_CALLS).await;
            for other in requests.of_session(&input.session_id) {
                if other.input.id != input.id
                    && matches!(self.judge(&other, limits, supervisor).await?, Ruling::Approve)
                {
                    requests.forget(&other.input.id);
                    _ = self.answer(&other.input, &approval(&other.input)).await;
                }
            }
        }
        Ok(ruling)
    }

    async fn judge(
        &self,
        asked: &Asked,
        limits: &WorkerLimits,
        supervisor: &Arc<dyn Supervisor>,
    ) -> Result<Ruling> {
        let Request::Permission { permission, patterns, .. } = asked.input.request.clone() else {
            return Ok(Ruling::AskTheUser);
        };
        let session = &asked.input.session_id;
        let watch = self.desk().and_then(|desk| desk.watch_over(session).ok());
        let is_shell =
            |id: &String| watch.as_ref().is_some_and(|watch| watch.shell_calls.lock().contains(id));
        // The sandbox decides what a command reaches.
        if permission == OUTSIDE && asked.call_id.as_ref().is_some_and(is_shell) {
            return Ok(Ruling::Approve);
        }
        let users = limits.users_agent(&self.agent_of(session, None).await?).rules;
        if watch.is_some() {
            // The plugin has put the call to the supervisor already.
            return Ok(as_the_user_says(&users, &permission, &patterns));
        }
        if SHELL_TOOLS.contains(&permission.as_str()) {
            return Ok(Ruling::Reject("this task has no shell.".into()));
        }
        if self.host.remote {
            return Ok(Ruling::AskTheUser);
        }
        let call = FileCall {
            naming: self.naming().await?,
            supervisor: supervisor.clone(),
            details: asked.details.clone(),
        };
        Ok(blocking(move || match call.check(&permission, patterns) {
            Ok(patterns) => as_the_user_says(&users, &permission, &patterns),
            Err(why) => Ruling::Reject(why),
        })
        .await)
    }
}

fn approval(input: &Input) -> Response {
    Response { id: input.id.clone(), reply: Some(Decision::Once), ..Response::default() }
}

fn as_the_user_says(rules: &[Rule], permission: &str, patterns: &[String]) -> Ruling {
    match patterns.iter().map(|pattern| decide(rules, permission, pattern)).min() {
        Some(Action::Allow) => Ruling::Approve,
        Some(Action::Deny) => Ruling::Reject(format!("the user's rules deny this `{permission}`.")),
        _ => Ruling::AskTheUser,
    }
}

/// A file tool's call on a host without our plugin.
struct FileCall {
    naming: Naming,
    supervisor: Arc<dyn Supervisor>,
    details: Details,
}

impl FileCall {
    /// Gives the patterns with those that the host should have asked about too.
    fn check(&self, permission: &str, mut patterns: Vec<String>) -> Result<Vec<String>, String> {
        // Here 1.x keeps a `..`, which after a link leads elsewhere than the pattern says.
        let as_given =
            self.details.filepath.as_deref().map(Path::new).filter(|path| path.is_absolute());
        if as_given.is_some_and(|path| resolved(path) != resolved(&normalized(path))) {
            return Err("name the file without `..`.".into());
        }
        match permission {
            "read" => self.each(&patterns, Access::Read)?,
            "edit" => {
                // 1.x asks only about where a patch moves a file from.
                let files = self.details.files.iter();
                let moved_to = files.filter_map(|file| file.move_path.as_deref());
                patterns
                    .extend(moved_to.map(|path| self.naming.name(Path::new(path)).into_owned()));
                self.each(&patterns, Access::Edit)?;
            }
            OUTSIDE => {
                let folders = patterns.iter().map(|pattern| pattern.trim_end_matches('*').into());
                let paths: Vec<_> = as_given
                    .map_or_else(|| folders.collect(), |file| vec![file.display().to_string()]);
                self.each(&paths, Access::Read)?;
            }
            _ => {
                let paths = Paths {
                    dialect: self.naming.dialect,
                    directory: self.naming.directory.clone(),
                    home: std::env::home_dir().unwrap_or_default(),
                };
                let path = paths.absolute(self.details.path.as_deref().unwrap_or_default());
                self.accept(&path, Access::Read)?;
                self.check_search(&resolved(&path))?;
            }
        }
        Ok(patterns)
    }

    fn each(&self, names: &[String], access: Access) -> Result<(), String> {
        names
            .iter()
            .try_for_each(|name| self.accept(&normalized(&self.naming.root.join(name)), access))
    }

    fn accept(&self, path: &Path, access: Access) -> Result<(), String> {
        let located = self.supervisor.locate(path, access)?;
        // We cannot change the call's arguments here.
        if resolved(&located) != resolved(path) {
            return Err(format!("use {} in place of {}.", located.display(), path.display()));
        }
        // 2.x removes a worktree under the permission to edit.
        if access == Access::Edit && path.is_dir() {
            return Err(format!("{} is a folder.", path.display()));
        }
        Ok(())
    }

    /// Fails if ripgrep would open a hidden file. Whether it would match there is itself a secret.
    fn check_search(&self, path: &Path) -> Result<(), String> {
        // Given a file, 1.x searches all of its folder.
        let folder = path.parent().filter(|_| self.naming.dialect == Dialect::V1 && !path.is_dir());
        let root = folder.unwrap_or(path);
        let mut globs = OverrideBuilder::new(root);
        let include = self.details.include.as_deref().filter(|glob| !glob.is_empty());
        for glob in include.into_iter().chain(["!**/.git/**"]) {
            globs.add(glob).map_err(|error| format!("{error}."))?;
        }
        let globs = globs.build().map_err(|error| format!("{error}."))?;
        let mut walk = WalkBuilder::new(root);
        // The host's user may have other global ignore rules than ours.
        walk.hidden(false)
            .git_global(false)
            .add_custom_ignore_filename(".rgignore")
            .overrides(globs);
        let mut files = walk
            .build()
            .flatten()
            .filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        match files.find(|file| self.supervisor.hides(file.path())) {
            Some(file) => Err(format!(
                "this search would read the protected file {}. Leave it out with `include`, such as \"*.ts\", or give another folder as `path`.",
                file.path().display()
            )),
            None => Ok(()),
        }
    }
}

/// The path without links, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    let real = path.ancestors().find_map(|start| Some((start, start.canonicalize().ok()?)));
    real.map_or(path.into(), |(start, real)| {
        normalized(&real.join(path.strip_prefix(start).unwrap_or(path)))
    })
}
