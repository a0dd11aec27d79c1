//! Turns a request into a plan, or refuses it before anything is spent.

use std::{path::Path, sync::Arc};

use ocmcp_tree::Scope;

use super::{
    check::programs_named,
    plan::{Guards, Plan, Writing},
    project_file::{PROJECT_FILE, ProjectFile},
    request::{Delegation, Request},
    services::Services,
    sessions::{Post, continue_session, create_session},
    warden::{LATER_FILES, ProtectedFiles, runs_later},
};
use crate::{
    advice,
    error::{Code, Result},
    jobs::{Jobs, Terms},
    opencode::{
        Site,
        records::{Agent, Session},
        turn::Attachment,
    },
    routing::{lists::find_agent, models::Models},
    settings::{Settings, expand_home},
    spec::routes,
    task::{Access, Contract, Limits, Task, course::Origin},
};

const MOST_RACERS: usize = 8;

pub(super) struct Admission<'a> {
    pub jobs: &'a Arc<Jobs>,
    pub services: &'a Services,
    pub settings: &'a Settings,
    pub site: Site,
}

impl Admission<'_> {
    pub async fn plain(self, request: Request<'_>) -> Result<Plan> {
        let (site, settings, assignee) = (self.site, self.settings, request.assignee);
        let mut prompt = request.prompt.clone();
        prompt.check(&site).await?;
        routes::MESSAGE_COMMAND
            .accepts(site.dialect(), &serde_json::json!({ "messageID": request.message_id }))?;
        let (origin, session, terms) = match request.session {
            Some(id) => {
                let terms = Terms::of(&self.jobs.table.store, id).await?;
                if self.services.is_copy(site.directory()) {
                    return Err(Code::GuardRefused
                        .error("That session worked in a copy of the project, which now serves other tasks.")
                        .next(advice::FOLLOW_UP_INSTEAD));
                }
                (
                    Origin::ExistingSession,
                    continue_session(&site, settings, id, assignee, &mut prompt).await?,
                    terms,
                )
            }
            None => {
                let title = Some(request.title_or_first_line());
                (
                    Origin::NewSession,
                    create_session(&site, settings, title, None, assignee).await?,
                    None,
                )
            }
        };
        Ok(Plan {
            contract: Contract::default(),
            origin,
            site,
            title: request.title.map(Into::into).or(session.title.clone()),
            prompt,
            message_id: request.message_id,
            session: Some(session),
            is_session_guarded: terms.is_some(),
            guards: None,
            rivals: None,
        })
    }

    pub async fn delegation(self, request: Request<'_>, asked: &Delegation) -> Result<Plan> {
        let (site, confinement) = (&self.site, self.services.confinement().await);
        let (mut terms, session) = self.terms(request.session, asked).await?;
        let defaults =
            match site.local_folder().filter(|_| asked.takes_defaults && !terms.read_only) {
                Some(project) => self.defaults(project).await?,
                None => ProjectFile::default(),
            };
        terms.verify = terms.verify.or(defaults.verify_cmd);
        terms.verify_seconds = terms.verify_seconds.or(defaults.verify_timeout_seconds);
        widen(&mut terms.protected_paths, &defaults.protected_paths);
        if let Some((line, project)) = terms.verify.as_ref().zip(site.local_folder()) {
            widen(&mut terms.programs, &programs_named(line, project, &request.prompt.text));
        }

        let races = !asked.racers.is_empty();
        let needs_copy = asked.in_copy == Some(true) || terms.isolated || terms.holds || races;
        let gets_copy = asked.in_copy.is_none()
            && request.session.is_none()
            && confinement.mechanism().is_some();
        let was_isolated =
            std::mem::replace(&mut terms.isolated, !terms.read_only && (needs_copy || gets_copy));
        if was_isolated && terms.read_only {
            return Err(Code::InvalidArgument
                .error("A session that worked in a worktree cannot become read-only.")
                .next("Leave out `sessionId` to start a review."));
        }
        refuse_contradictions(&terms, asked, request.session.is_some() && !was_isolated)?;

        let models = Models::for_delegation(site, self.settings).await?;
        let line_up = match (races, request.assignee.model.names_a_model()) {
            (false, _) => {
                let current = session.as_ref().and_then(|session| session.model.as_ref());
                models.line_up(request.assignee.model, current).await?
            }
            (true, false) => {
                futures::future::try_join_all(asked.racers.iter().map(|name| models.named(name)))
                    .await?
            }
            (true, true) => {
                return Err(
                    Code::InvalidArgument.error("Give `models` or `modelOverride`, not both.")
                );
            }
        };
        let mut limits = serde_json::json!(models.file.execution);
        for (name, value) in asked.limits.as_object().into_iter().flatten() {
            if !value.is_null() {
                limits[name] = value.clone();
            }
        }
        let contract = Contract {
            access: if terms.read_only { Access::Read } else { Access::Write },
            allowed_paths: terms.allowed_paths.clone(),
            protected_paths: terms.protected_paths.clone(),
            check: terms.verify.clone(),
            check_seconds: terms.verify_seconds.unwrap_or(self.settings.verify_timeout_seconds),
            in_copy: terms.isolated,
            holds: terms.holds,
            network: terms.network,
            models: line_up,
            races,
            unattended: asked.unattended || races,
            limits: Some(
                serde_json::from_value::<Limits>(limits)
                    .map_err(|error| Code::InvalidArgument.error(error))?,
            ),
        };
        let earlier = self.earlier_task(&terms).await?;
        let mut guards = self.guards(&contract, terms, earlier).await?;
        (guards.servers, guards.notes) = (asked.servers.clone(), asked.notes.clone());
        if let Some(writing) = &mut guards.writing {
            (writing.setup, writing.may_fall_back) = (defaults.setup_cmd, !needs_copy);
        }
        let mut plan = Plan {
            origin: if session.is_some() && !contract.in_copy {
                Origin::ExistingSession
            } else {
                Origin::NewSession
            },
            contract,
            title: Some(request.title_or_first_line().into()),
            prompt: request.prompt,
            message_id: None,
            session,
            is_session_guarded: true,
            site: site.clone(),
            guards: None,
            rivals: None,
        };
        plan.prompt.files = self.attachments(&guards.agent, &asked.files).await?;
        plan.prompt.agent = Some(guards.agent.name.clone());
        if plan.session.is_none() && !plan.contract.in_copy && !races {
            let top = guards
                .writing
                .as_ref()
                .map_or(Path::new(site.directory()), |writing| writing.project.top());
            plan.session =
                Some(Post { plan: &plan, guards: &guards, site, top }.create_session().await?);
        }
        Ok(Plan { guards: Some(guards), ..plan })
    }

    /// A plan to check and land what `earlier` left held.
    pub async fn held_work(self, mut earlier: Task) -> Result<Plan> {
        // Work that was undone is held too, though no follow-up starts from it.
        earlier.report.is_held = true;
        let contract = Contract {
            in_copy: true,
            holds: false,
            races: false,
            models: Vec::new(),
            ..earlier.contract.clone()
        };
        let title = earlier.title.clone();
        let session = earlier.session_id.as_deref().unwrap_or_default();
        let kept = Terms::of(&self.jobs.table.store, session).await?.unwrap_or_default();
        let terms = Terms { programs: kept.programs, ..Terms::default() };
        let mut guards = self.guards(&contract, terms, Some(earlier)).await?;
        if let Some(writing) = &mut guards.writing {
            writing.setup = self.defaults(writing.project.root()).await?.setup_cmd;
        }
        Ok(Plan {
            contract,
            origin: Origin::HeldWork,
            site: self.site,
            title,
            prompt: Default::default(),
            message_id: None,
            session: None,
            is_session_guarded: false,
            guards: Some(guards),
            rivals: None,
        })
    }

    async fn defaults(&self, folder: &Path) -> Result<ProjectFile> {
        let (mut file, confinement) =
            (ProjectFile::read(folder)?, self.services.confinement().await);
        if !file.protected_paths.is_empty() {
            let project = self.services.trees().await?.project(folder)?;
            Scope::new(&project, &["."], &file.protected_paths)
                .map_err(|error| ProjectFile::invalid(folder, error))?;
        }
        // A cloned project's commands run unasked only where they are confined, or the user wants no sandbox.
        if !confinement.is_off() && confinement.mechanism().is_none() {
            (file.verify_cmd, file.setup_cmd) = (None, None);
        }
        Ok(file)
    }

    /// What is asked now, together with what the session keeps. Also gives the session to go on with.
    async fn terms(
        &self,
        session: Option<&str>,
        asked: &Delegation,
    ) -> Result<(Terms, Option<Session>)> {
        let (mut terms, mut record) = (Terms::default(), None);
        if let Some(session_id) = session {
            terms = match Terms::of(&self.jobs.table.store, session_id).await? {
                Some(earlier) if asked.keeps_terms => earlier,
                Some(Terms { inherited_rules, .. }) => Terms { inherited_rules, ..terms },
                None => Terms {
                    inherited_rules: self.site.fetch(routes::SessionRules { session_id }).await?,
                    ..terms
                },
            };
            let session_id = terms.latest_session.as_deref().unwrap_or(session_id);
            let found = self.site.fetch::<Session>(routes::SessionGet { session_id }).await;
            // Work in a copy can go on in a new session.
            record = if terms.isolated { found.ok() } else { Some(found?) };
        }
        terms.directory = self.site.directory().into();
        terms.read_only |= asked.read_only;
        if terms.allowed_paths.is_empty()
            && session.is_some()
            && !asked.allowed_paths.is_empty()
            && asked.widens
        {
            terms.allowed_paths.push(".".into());
        }
        widen(&mut terms.allowed_paths, &asked.allowed_paths);
        widen(&mut terms.protected_paths, &asked.protected_paths);
        terms.verify = asked.check.clone().or(terms.verify.filter(|_| !terms.read_only));
        terms.verify_seconds = asked.check_seconds.or(terms.verify_seconds);
        terms.holds = asked.holds.unwrap_or(terms.holds);
        terms.network = asked.network.unwrap_or(terms.network);
        Ok((terms, record))
    }

    /// For a follow-up in a copy: the task that it follows, which must have ended.
    async fn earlier_task(&self, terms: &Terms) -> Result<Option<Task>> {
        let Some(id) = &terms.latest_task else { return Ok(None) };
        match self.jobs.get(id).await {
            Ok(task) if !task.has_ended() => {
                Err(Code::SessionBusy.error(format!("That session is still at work, as {id}.")))
            }
            Err(error) if error.code == Code::JobNotFound => Ok(None),
            other => other.map(Some),
        }
    }

    async fn guards(
        &self,
        contract: &Contract,
        terms: Terms,
        earlier: Option<Task>,
    ) -> Result<Guards> {
        let confinement = self.services.confinement().await;
        let mut writing = None;
        if contract.writes() {
            let root = self.services.guard.write_root(local_folder(&self.site)?)?;
            let project = self.services.trees().await?.project(&root)?;
            let is_named = |name: &&str| {
                contract.allowed_paths.iter().any(|path| runs_later(path) == Some(name))
            };
            let later =
                LATER_FILES.into_iter().filter(|name| !confinement.is_off() && !is_named(name));
            // With it a worker could choose the check of the next task, sandbox or not.
            let is_asked_for = contract.allowed_paths.iter().any(|it| it.ends_with(PROJECT_FILE));
            let protected: Vec<String> = later
                .chain((!is_asked_for).then_some(PROJECT_FILE))
                .map(|name| format!("**/{name}"))
                .chain(contract.protected_paths.clone())
                .collect();
            let scope = Scope::new(&project, &contract.allowed_paths, &protected)?;
            if scope.entries().iter().any(|entry| entry.starts_with("..")) {
                self.services.guard.write_root(project.top())?;
            }
            writing = Some(Writing {
                project,
                scope,
                setup: None,
                earlier: earlier.map(Arc::new),
                may_fall_back: false,
            });
        }
        let mut agent = find_agent(&self.site, None).await?;
        agent.rules.extend(terms.inherited_rules.iter().cloned());
        let protected_files = ProtectedFiles::of(&self.site, &agent).await?;
        Ok(Guards {
            agent,
            confinement,
            protected_files,
            servers: Vec::new(),
            notes: Default::default(),
            terms,
            writing,
        })
    }

    /// OpenCode applies no rule to an attachment, so we do.
    async fn attachments(&self, agent: &Agent, files: &[String]) -> Result<Vec<Attachment>> {
        let mut attachments = Vec::new();
        for file in files {
            let path =
                self.services.guard.attachment(local_folder(&self.site)?, &expand_home(file))?;
            if !self.site.lets_read(agent, &path).await? {
                return Err(Code::GuardRefused
                    .error(format!("OpenCode's settings restrict reading {}.", path.display()))
                    .next("Leave it out."));
            }
            attachments.push(Attachment::of(&path));
        }
        Ok(attachments)
    }
}

fn widen(paths: &mut Vec<String>, more: &[String]) {
    for path in more {
        if !paths.contains(path) {
            paths.push(path.clone());
        }
    }
}

fn refuse_contradictions(terms: &Terms, asked: &Delegation, stays_in_place: bool) -> Result<()> {
    let races = !asked.racers.is_empty();
    let why = if asked.racers.len() > MOST_RACERS {
        return Err(Code::LimitExceeded.error(format!("`models` takes at most {MOST_RACERS}.")));
    } else if stays_in_place && (terms.isolated || races) {
        "A session cannot move into a worktree or a race."
    } else if asked.in_copy == Some(false) && terms.holds {
        "Work can be held only in a worktree, so `apply: false` rules out `isolation: none`."
    } else if asked.in_copy == Some(false) && terms.isolated {
        "A race, and a session that began in a worktree, rule out `isolation: none`."
    } else if races && terms.verify.is_none() && !terms.read_only && !terms.holds {
        "A race needs `verifyCmd` to tell the winner, or `apply: false` for you to choose."
    } else if terms.read_only && terms.verify.is_some() {
        "A read-only task runs no `verifyCmd`, since that could write."
    } else {
        return Ok(());
    };
    Err(Code::InvalidArgument.error(why))
}

fn local_folder(site: &Site) -> Result<&Path> {
    site.local_folder().ok_or_else(|| {
        Code::UnsupportedCapability
            .error("Changes and attachments can be guarded only in a project on this machine.")
            .next(advice::READ_REMOTELY)
    })
}
