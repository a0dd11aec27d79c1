//! The reference pages under `docs/`.

use crate::{
    Dialect, Spec, Support,
    format::{Effect, Param, Tool},
};

const HEADER: &str = "<!-- Generated from spec/ by `cargo xtask codegen`. -->";

pub fn tools(spec: &Spec) -> String {
    let mut page = vec![
        format!("{HEADER}\n# Tool reference\n"),
        "On each OpenCode version a tool is *native*, served by a *fallback* (another route, or ocmcp itself for a \
         project on this machine), or *unavailable*, which gives `UNSUPPORTED_CAPABILITY`.\n"
            .into(),
        "## Profiles\n\nEach also lists `read_more`, whether or not it is counted here.\n\n| Profile | Tools | For |\n|---|--:|---|".into(),
    ];
    for (name, profile) in &spec.profiles {
        page.push(format!(
            "| `{name}` | {} | {} |",
            spec.listed(profile).len(),
            cell(&profile.description)
        ));
    }
    for toolset in spec.toolsets() {
        page.push(format!("\n## Toolset `{toolset}`"));
        for (name, tool) in spec.tools.iter().filter(|(_, tool)| tool.toolset() == toolset) {
            page.extend(tool_section(spec, name, tool));
        }
    }
    page.push("\n## Prompts\n\n| Prompt | Arguments | For |\n|---|---|---|".into());
    for (name, prompt) in &spec.prompts {
        page.push(format!(
            "| `{name}` | {} | {} |",
            code_list(prompt.arguments.keys()),
            cell(&prompt.description)
        ));
    }
    page.push("\nThe `/oc` workflow of the [agent rules](clients.md) is the prompt `oc`.".into());
    page.push("\n## Resources\n\nVariables are percent-encoded.\n\n| URI | Same as | Holds |\n|---|---|---|".into());
    for (uri, resource) in &spec.resources {
        page.push(format!("| `{uri}` | `{}` | {} |", resource.tool, cell(&resource.description)));
    }
    page.join("\n") + "\n"
}

fn tool_section(spec: &Spec, name: &str, tool: &Tool) -> Vec<String> {
    let effect = match tool.effect {
        Effect::Read => "Reads only",
        Effect::Write => "Writes",
        Effect::Destructive => "May overwrite or delete",
        Effect::Inherited => "Has the effect of the tool it calls",
    };
    let [v1, v2] = Dialect::BOTH.map(|dialect| support(spec, tool, dialect));
    let mut lines = vec![format!(
        "\n### `{name}`\n\n{}\n\n{effect}. 1.x: {v1} 2.x: {v2}",
        tool.description.trim()
    )];
    let params = spec.params(tool);
    if !params.is_empty() && tool.alias_of.is_none() {
        lines.push("\n| Parameter | Type | Meaning |\n|---|---|---|".into());
        for (name, param) in &params {
            lines.push(format!(
                "| `{name}` | {} | {} |",
                type_cell(param),
                cell(param.description.as_deref().unwrap_or(""))
            ));
        }
    }
    lines
}

fn support(spec: &Spec, tool: &Tool, dialect: Dialect) -> String {
    let params = spec.params(tool);
    let mut words = vec![match spec.tool_support(tool, dialect) {
        Support::Native => "native.".to_owned(),
        Support::Fallback => "fallback.".to_owned(),
        Support::Unavailable => "unavailable.".to_owned(),
    }];
    for form in spec.routes_of(tool).filter_map(|route| spec.routes[route].form(dialect)) {
        words.extend(form.no_route.iter().flat_map(|no_route| no_route.unavailable.clone()));
        words.extend(
            form.no_route
                .iter()
                .flat_map(|no_route| &no_route.instead)
                .map(|tool| format!("See `{tool}`.")),
        );
        let refused = form.refuses.iter().filter(|(param, _)| params.contains_key(*param));
        words.extend(refused.map(|(param, reason)| format!("Refuses `{param}`: {reason}")));
    }
    words.join(" ")
}

fn type_cell(param: &Param) -> String {
    let kind = match &param.items {
        _ if !param.choices.is_empty() => code_list(&param.choices),
        Some(items) => format!("array of {}s", items.kind.name()),
        None => param.kind.name().into(),
    };
    let notes = [
        param.required.then(|| "required".to_owned()),
        param.default.as_ref().map(|value| format!("default `{value}`")),
        param.minimum.map(|least| format!("from {least}")),
        param.maximum.map(|most| format!("up to {most}")),
        (!param.aliases.is_empty()).then(|| format!("also named {}", code_list(&param.aliases))),
    ];
    [kind].into_iter().chain(notes.into_iter().flatten()).collect::<Vec<_>>().join("; ")
}

pub fn settings(spec: &Spec) -> String {
    let mut page = vec![
        format!("{HEADER}\n# Settings\n"),
        "A flag wins over a variable, that over the config file, and that over the profile's default. The config file is \
         TOML, at `~/.config/ocmcp/config.toml` (`%APPDATA%\\ocmcp` on Windows); it also declares \
         [other hosts and workspaces](hosts.md). Secrets have no flag.\n"
            .into(),
        "| Config key and flag | Variables | Default | Meaning |\n|---|---|---|---|".into(),
    ];
    for (key, setting) in &spec.settings {
        let names = code_list(
            [key.clone()].into_iter().chain(setting.flag(key).map(|flag| format!("--{flag}"))),
        );
        let default = code_list(setting.default.iter().filter(|default| !default.is_empty()));
        page.push(format!(
            "| {names} | {} | {default} | {} |",
            code_list(&setting.env),
            cell(&setting.description)
        ));
    }
    page.join("\n") + "\n"
}

fn code_list(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    names.into_iter().map(|name| format!("`{}`", name.as_ref())).collect::<Vec<_>>().join(", ")
}

fn cell(text: &str) -> String {
    text.trim().replace('|', "\\|").replace('\n', " ")
}
