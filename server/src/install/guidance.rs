//! The texts of `spec/guidance.yaml`, as the files that a client reads.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::{
    Plan,
    clients::{Commands, Layout, in_use},
    markers,
};
use crate::{
    error::Result,
    files::Change,
    spec::{GUIDANCE, Guidance, GuidanceKind},
    surface::Surface,
};

/// Stands for what the user typed after a command.
const REQUEST: &str = "{request}";

pub fn add(layout: &Layout, surface: &Surface, plan: &mut Plan) -> Result<()> {
    let mut rules = Vec::new();
    for guidance in GUIDANCE {
        let is_usable = guidance.needs.iter().all(|tool| surface.callable(tool).is_ok());
        let change = match own_file(layout, guidance) {
            Some(file) if is_usable => write_own(&file, layout, guidance)?,
            Some(file) => Change::edit(&file, markers::remove)?,
            None if is_usable && guidance.kind == GuidanceKind::Rule => {
                rules.extend(guidance.text.iter().map(|paragraph| paragraph.trim_end()));
                None
            }
            None => None,
        };
        plan.changes.extend(change);
    }
    if layout.rules.is_empty() {
        plan.notes.push(format!(
            "This client keeps the user's rules in its own settings. Paste these there:\n\n{}\n",
            rules.join("\n\n")
        ));
        return Ok(());
    }
    let file = in_use(&layout.rules);
    let write = |text: &str| markers::add(text, always_on(file), &rules.join("\n\n")).map(Some);
    plan.changes.extend(Change::edit(file, write)?);
    Ok(())
}

/// The files of our commands and skills.
pub fn own_files(layout: &Layout) -> impl Iterator<Item = PathBuf> {
    GUIDANCE.iter().filter_map(|guidance| own_file(layout, guidance))
}

fn own_file(layout: &Layout, guidance: &Guidance) -> Option<PathBuf> {
    let name = guidance.name;
    match (guidance.kind, &layout.commands) {
        (GuidanceKind::Rule, _) => None,
        (GuidanceKind::Skill, _) | (_, Commands::Skills) => {
            Some(layout.skills.as_ref()?.join(name).join("SKILL.md"))
        }
        (_, Commands::Templates(folder)) => Some(folder.join(format!("{name}.md"))),
        (_, Commands::Plain(folder, ending)) => Some(folder.join(format!("{name}{ending}"))),
    }
}

fn write_own(file: &Path, layout: &Layout, guidance: &Guidance) -> Result<Option<Change>> {
    let name =
        if file.ends_with("SKILL.md") { format!("name: {}\n", guidance.name) } else { "".into() };
    // A JSON string is a YAML string too.
    let front_matter = format!("---\n{name}description: {}\n---\n", json!(guidance.description));
    let fills_in = matches!(layout.commands, Commands::Templates(_));
    let paragraphs: Vec<String> = guidance
        .text
        .iter()
        .filter(|paragraph| fills_in || !paragraph.contains(REQUEST))
        .map(|paragraph| paragraph.trim_end().replace(REQUEST, "$ARGUMENTS"))
        .collect();
    Change::edit(file, |text| {
        if !text.is_empty() && markers::find(text)?.is_none() {
            return Err("it has the name of one of ours, but is someone else's".into());
        }
        markers::add(text, &front_matter, &paragraphs.join("\n\n")).map(Some)
    })
}

/// The front matter without which a client would not apply the file to every request.
fn always_on(rules: &Path) -> &'static str {
    match rules.to_string_lossy() {
        name if name.ends_with(".mdc") => "---\nalwaysApply: true\n---\n",
        name if name.ends_with(".instructions.md") => "---\napplyTo: \"**\"\n---\n",
        _ => "",
    }
}
