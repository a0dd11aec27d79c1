//! How this process confines workers and checks, from the user's settings and what the kernel offers.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use ocmcp_sandbox::{Mechanism, Policy, Tree, key_stores, probe, without_secrets};

use crate::{
    error::{Code, Error, Result},
    opencode::Site,
    settings::{SandboxChoice, Secrets, Settings},
    task::Confined,
};

pub struct Confinement {
    /// The reason, where the kernel offers none. `None` if the user switched the sandbox off.
    mechanism: Option<Result<Mechanism, String>>,
    pub(super) environment: Vec<(OsString, OsString)>,
    pub(super) hidden: Vec<PathBuf>,
    pub(super) readable: Vec<PathBuf>,
    pub(super) writable: Vec<PathBuf>,
    pub(super) scratch: PathBuf,
}

impl Confinement {
    /// The kernel is tried out when the result is called, which takes a moment.
    pub(super) fn prepare(
        settings: &Settings,
        secrets: &Secrets,
    ) -> Result<impl FnOnce() -> Self + Clone + use<>> {
        let choice = settings.sandbox_choice()?;
        let state_folder = settings.state_folder()?;
        let mut own_files = secrets.files.clone();
        own_files
            .extend(settings.store_root.clone().filter(|folder| !folder.as_os_str().is_empty()));
        let pass_on = settings.sandbox_env.clone().unwrap_or_default();
        let (ours, readable) = (secrets.variables.clone(), settings.sandbox_readable.clone());
        let writable = settings.sandbox_writable.clone();
        Ok(move || {
            let scratch = state_folder.join("sandbox");
            let mechanism = match choice {
                SandboxChoice::Off => None,
                SandboxChoice::Best => Some(probe(None, &scratch)),
                SandboxChoice::Only(mechanism) => Some(probe(Some(mechanism), &scratch)),
            };
            let all: Vec<_> = std::env::vars_os().filter(|(name, _)| name != "PWD").collect();
            let mut hidden =
                std::env::home_dir().map_or(Vec::new(), |home| key_stores(&home, &all));
            hidden.extend(own_files.into_iter().chain([state_folder]));
            let environment = match mechanism {
                Some(_) => without_secrets(all, &ours, &pass_on),
                None => all
                    .into_iter()
                    .filter(|(name, _)| ours.iter().all(|own| name != own.as_str()))
                    .collect(),
            };
            Self {
                mechanism: mechanism.map(|probed| probed.map_err(|error| error.to_string())),
                environment,
                hidden,
                readable: readable.unwrap_or_default(),
                writable: writable.unwrap_or_default(),
                scratch,
            }
        })
    }

    pub fn is_off(&self) -> bool {
        self.mechanism.is_none()
    }

    pub fn mechanism(&self) -> Option<Mechanism> {
        self.mechanism.clone()?.ok()
    }

    /// Whether a copy can stand at the project's own path, with its ignored folders as layers.
    pub(super) fn layers_copies(&self) -> bool {
        self.mechanism().is_some_and(Mechanism::puts_copy_at_project_path)
    }

    pub(super) fn gives_shell(&self, site: &Site) -> bool {
        self.mechanism().is_some() && site.is_supervised()
    }

    /// What is in force for tasks on this host, and what it lacks.
    pub fn describe(&self, site: &Site) -> Confined {
        let (name, mut lacks): (&str, Vec<String>) = match &self.mechanism {
            None => ("off", Vec::new()),
            Some(Ok(mechanism)) => {
                (mechanism.name(), mechanism.lacks().into_iter().map(Into::into).collect())
            }
            Some(Err(_)) => ("none", vec!["a shell".into(), "a confined check".into()]),
        };
        if self.mechanism().is_some() && !site.is_supervised() {
            lacks.push("a shell on an attached host".into());
        }
        Confined { name: name.into(), lacks }
    }

    /// What `describe` is too short for.
    pub fn details(&self) -> Option<String> {
        Some(match self.mechanism.as_ref()? {
            Ok(mechanism) => format!("Its limits: {}.", mechanism.limits().join("; ")),
            Err(why) => why.clone(),
        })
    }

    /// Keys are hidden, also where they lie in the tree, unless the tree itself lies among them.
    pub(super) fn policy(&self, tree: Tree, top: &Path, network: bool) -> Policy {
        Policy {
            hidden: self.hidden.iter().filter(|hidden| *hidden != top).cloned().collect(),
            readable: self.readable.clone(),
            writable: self.writable.clone(),
            network,
            environment: self.environment.clone(),
            ..Policy::new(tree, self.scratch.clone())
        }
    }
}

pub(super) fn sandbox_failed(error: ocmcp_sandbox::Error) -> Error {
    Code::SandboxRefused.error(&error).next(error.next_step())
}
