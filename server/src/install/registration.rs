//! Plans adding our entry and our guidance to a client's files, and taking them out.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use clap::ValueEnum;

use super::{
    Client, Plan, Scope, Start,
    clients::{self, Format, Layout},
    guidance, json, markers, toml,
};
use crate::{
    error::{Code, Result},
    files::Change,
    surface::Surface,
};

/// With `guidance`, also writes the texts whose tools can be called there.
pub fn add(
    client: Client,
    scope: &Scope,
    mut start: Start,
    guidance: Option<&Surface>,
) -> Result<Plan> {
    let layout = layout(client, scope)?;
    let mut plan = Plan::default();
    plan.changes.extend(start.keep_program()?);
    if let Some(folder) = &layout.project_folder {
        start.default_to(folder);
    }
    let config = layout.configs.iter().find(|config| is_registered(layout.format, config));
    let config = config.unwrap_or_else(|| clients::in_use(&layout.configs));
    let entry = Change::edit(config, |text| match layout.format {
        Format::Toml => toml::add(text, &start).map(Some),
        Format::Json(shape) => json::add(text, shape, &start).map(Some),
    })?;
    plan.changes.extend(entry.map(|change| change.private_if(!start.variables.is_empty())));
    plan.notes.push(format!("The client runs: {start}"));
    plan.notes.extend(layout.note.map(String::from));
    if let Some(surface) = guidance {
        guidance::add(&layout, surface, &mut plan)?;
    }
    Ok(plan)
}

pub fn remove(client: Client, scope: &Scope) -> Result<Plan> {
    let layout = layout(client, scope)?;
    let mut plan = Plan::default();
    for config in layout.configs.iter().filter(|config| config.exists()) {
        plan.changes.extend(without_entry(layout.format, config)?);
    }
    // Several clients read `AGENTS.md` and `.agents/skills`, some of them through a link.
    let real = |file: &PathBuf| dunce::canonicalize(file).ok();
    let mut settled = HashSet::new();
    for other in Client::value_variants().iter().filter(|other| **other != client) {
        if let Some(other) = other.layout(scope)?
            && other.configs.iter().any(|config| is_registered(other.format, config))
        {
            settled.extend(guidance::own_files(&other).filter_map(|file| real(&file)));
            settled.extend(other.rules.iter().find_map(real));
        }
    }
    for file in guidance::own_files(&layout).chain(layout.rules.clone()) {
        if real(&file).is_some_and(|real| settled.insert(real)) {
            plan.changes.extend(Change::edit(&file, markers::remove)?);
        }
    }
    Ok(plan)
}

fn layout(client: Client, scope: &Scope) -> Result<Layout> {
    client.layout(scope)?.ok_or_else(|| {
        Code::InvalidArgument
            .error("This client has no settings for one project.")
            .next("Leave --project out.")
    })
}

fn without_entry(format: Format, config: &Path) -> Result<Option<Change>> {
    Change::edit(config, |text| match format {
        Format::Toml => toml::remove(text).map(Some),
        Format::Json(shape) => json::remove(text, shape).map(Some),
    })
}

fn is_registered(format: Format, config: &Path) -> bool {
    matches!(without_entry(format, config), Ok(Some(_)))
}
