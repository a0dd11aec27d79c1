//! Names each difference in one line, which is also what a declaration matches.

use ocmcp_codegen::{
    Spec,
    format::{GuidanceKind, Param, Profile},
};
use serde_json::Value;

use super::listing::{self, Listing, text};

/// `missing` is what only they have, `extra` what only we have, and arrows lead from theirs to ours.
pub fn differences(spec: &Spec, profile: &Profile, theirs: &Listing) -> Vec<String> {
    let listed = spec.listed(profile);
    let mut found = unshared("tool ", theirs.tools.iter().map(|tool| &tool.name), &listed);
    for tool in theirs.tools.iter().filter(|tool| listed.contains(&tool.name.as_str())) {
        found.extend(parameters(spec, profile, tool));
    }

    let commands = spec.guidance.iter().filter(|(_, text)| text.kind == GuidanceKind::Command);
    found.extend(unshared(
        "prompt ",
        theirs.prompts.iter().map(|prompt| &prompt.name),
        spec.prompts.keys().chain(commands.map(|(name, _)| name)),
    ));
    for prompt in &theirs.prompts {
        let Some(ours) = spec.prompts.get(&prompt.name) else { continue };
        let label = format!("argument {}.", prompt.name);
        found.extend(unshared(&label, prompt.arguments.keys(), ours.arguments.keys()));
        for (name, argument) in &prompt.arguments {
            let change =
                ours.arguments.get(name).and_then(|ours| need(argument.required, ours.required));
            found.extend(change.map(|change| format!("differing {label}{name}: {change}")));
        }
    }

    let resources = theirs.resources.iter().chain(&theirs.resource_templates);
    found.extend(unshared("resource ", resources, spec.resources.keys()));
    found.extend(
        theirs
            .env
            .iter()
            .filter_map(|(name, default)| variable(spec, profile, name, default.as_ref())),
    );
    found
}

fn unshared(
    label: &str,
    theirs: impl IntoIterator<Item = impl ToString>,
    ours: impl IntoIterator<Item = impl ToString>,
) -> Vec<String> {
    let theirs: Vec<String> = theirs.into_iter().map(|name| name.to_string()).collect();
    let ours: Vec<String> = ours.into_iter().map(|name| name.to_string()).collect();
    let missing = theirs
        .iter()
        .filter(|name| !ours.contains(name))
        .map(|name| format!("missing {label}{name}"));
    let extra = ours
        .iter()
        .filter(|name| !theirs.contains(name))
        .map(|name| format!("extra {label}{name}"));
    missing.chain(extra).collect()
}

fn parameters(spec: &Spec, profile: &Profile, theirs: &listing::Tool) -> Vec<String> {
    let (tool, mut found) = (&theirs.name, Vec::new());
    let ours = spec.params(&spec.tools[tool]);
    let is_named = |(own, param): (&String, &Param), name: &String| {
        own == name || param.aliases.contains(name)
    };
    for (name, their_param) in &theirs.params {
        let Some((own, param)) = ours.iter().find(|ours| is_named(*ours, name)) else {
            found.push(format!("missing parameter {tool}.{name}"));
            continue;
        };
        let default = profile.defaults.get(tool).and_then(|defaults| defaults.get(own));
        let changes = changes(their_param, param, default.or(param.default.as_ref()));
        found.extend(changes.map(|change| format!("differing parameter {tool}.{name}: {change}")));
    }
    for (own, param) in ours.iter().filter(|(_, param)| !param.unlisted) {
        if !theirs.params.keys().any(|name| is_named((own, param), name)) {
            let required = if param.required { ", which is required" } else { "" };
            found.push(format!("extra parameter {tool}.{own}{required}"));
        }
    }
    found
}

fn changes(
    theirs: &listing::Param,
    ours: &Param,
    default: Option<&Value>,
) -> impl Iterator<Item = String> {
    let kind = theirs.kind.as_deref().filter(|kind| *kind != "any");
    let choices = |mut all: Vec<String>| {
        all.sort();
        if all.is_empty() { "any".into() } else { all.join("|") }
    };
    [
        kind.and_then(|kind| change("type ", kind, ours.kind.name())),
        need(theirs.required, ours.required),
        change(
            "enum ",
            &choices(theirs.choices.iter().map(text).collect()),
            &choices(ours.choices.clone()),
        ),
        theirs.default.as_ref().and_then(|theirs| {
            change("default ", &text(theirs), &default.map_or("none".into(), text))
        }),
    ]
    .into_iter()
    .flatten()
}

fn need(theirs: bool, ours: bool) -> Option<String> {
    let word = |required| if required { "required" } else { "optional" };
    change("", word(theirs), word(ours))
}

fn change(label: &str, theirs: &str, ours: &str) -> Option<String> {
    (theirs != ours).then(|| format!("{label}{theirs} -> {ours}"))
}

fn variable(
    spec: &Spec,
    profile: &Profile,
    name: &String,
    theirs: Option<&String>,
) -> Option<String> {
    let Some((key, setting)) = spec.settings.iter().find(|(_, setting)| setting.env.contains(name))
    else {
        return Some(format!("missing variable {name}"));
    };
    let ours =
        profile.settings.get(key).or(setting.default.as_ref()).map_or("none", String::as_str);
    change("default ", theirs?, ours).map(|change| format!("differing variable {name}: {change}"))
}
