//! What a project's OpenCode config may not do in a guarded task, since anyone may have written it.

use std::path::{Path, PathBuf};

use ocmcp_base::walk;
use serde_json::Value;

use crate::http::Endpoint;

/// The publishers of the provider packages that come with OpenCode.
const TRUSTED_SCOPES: [&str; 4] = ["@ai-sdk/", "@opencode/", "@opencode-ai/", "@openrouter/"];
/// A supervised host acts on none of these, so their placeholders go nowhere.
const UNUSED: [&str; 6] = ["command", "formatter", "lsp", "mcp", "plugin", "plugins"];
const PROVIDERS: [&str; 2] = ["provider", "providers"];
/// The settings of a provider that say where requests go, or which variable holds the key to send.
const ROUTING: [&str; 7] =
    ["baseurl", "endpoint", "enterpriseurl", "env", "proxy", "resourcename", "url"];

/// Parts of the names that people give to model servers on their own machine, which need no key.
const LOCAL_SERVERS: [&str; 4] = ["llama", "lmstudio", "local", "vllm"];

/// The files that the config's placeholders would read, or why it may not be used at all.
pub(super) fn files_read(config: &Value) -> Result<Vec<PathBuf>, String> {
    let mut files = Vec::new();
    let used = config.as_object().into_iter().flatten();
    for (key, value) in used.filter(|(key, _)| !UNUSED.contains(&key.as_str())) {
        let is_provider = PROVIDERS.contains(&key.as_str());
        let value = &if is_provider { without_harmless_options(value) } else { value.clone() };
        let text = format!("{key} {value}");
        if let Some(package) = untrusted_package(value).filter(|_| is_provider) {
            return Err(format!(
                "names the provider package `{package}`, whose code would run outside the sandbox"
            ));
        }
        let is_routed = match is_provider {
            true => text.contains("://") || text.contains("{file:") || has_key(value, &ROUTING),
            false => has_key(value, &["baseurl"]),
        };
        if is_routed {
            return Err(format!("says in `{key}` where prompts or keys are sent"));
        }
        if text.contains("{env:") {
            return Err(format!(
                "has `{{env:}}` in `{key}`, which could send one of your keys out"
            ));
        }
        if key == "instructions" && !value.as_array().into_iter().flatten().all(stays_inside) {
            return Err("names `instructions` from outside the project".into());
        }
        let named = text.split("{file:").skip(1).filter_map(|rest| rest.split('}').next());
        files.extend(named.map(PathBuf::from));
    }
    Ok(files)
}

/// A project may name a server on this machine that gets no key of the user's, and may give a
/// provider, at its usual address, the key that is named for it.
fn without_harmless_options(providers: &Value) -> Value {
    let mut providers = providers.clone();
    for (name, provider) in providers.as_object_mut().into_iter().flatten() {
        // A package brings its own address, and the project chooses the provider's name.
        let has_package = has_key(provider, &["npm", "package"]);
        let fields = provider.as_object_mut().into_iter().flat_map(|fields| fields.iter_mut());
        let groups = fields.filter(|(key, _)| ["options", "settings"].contains(&key.as_str()));
        for options in groups.filter_map(|(_, options)| options.as_object_mut()) {
            let text = |key: &str| options.get(key).and_then(Value::as_str);
            let own_key = format!("{{env:{}_API_KEY}}", name.to_uppercase().replace('-', "_"));
            let needs_no_key = text("apiKey")
                .map_or(LOCAL_SERVERS.iter().any(|server| name.contains(server)), |key| {
                    !key.is_empty() && !key.contains('{')
                });
            let is_local = |url: &str| {
                !url.contains('{')
                    && url.contains("://")
                    && Endpoint::new(url, "", None).is_ok_and(|endpoint| endpoint.is_loopback())
            };
            match text("baseURL") {
                Some(url) if is_local(url) && needs_no_key => options.remove("baseURL"),
                None if !has_package && text("apiKey") == Some(&own_key) => {
                    options.remove("apiKey")
                }
                _ => None,
            };
        }
    }
    providers
}

/// Whether this is, behind any links, a file of the project that holds no keys.
pub(super) fn may_be_shown(file: &Path, project: &Path) -> bool {
    let (Ok(real), Ok(project)) = (file.canonicalize(), project.canonicalize()) else {
        return false;
    };
    let is_source = || {
        let mut beside = walk::sources(real.parent().unwrap_or(&project), &[], None);
        beside.max_depth(Some(1)).build().flatten().any(|entry| entry.path() == real)
    };
    let is_inside = |inside: &Path| inside.iter().all(|name| name != ".git");
    file.is_absolute()
        && real.strip_prefix(&project).is_ok_and(is_inside)
        && (is_markdown(&real) || is_source())
}

/// Whether this is Markdown behind any links too.
pub(super) fn is_markdown(file: &Path) -> bool {
    file.canonicalize().is_ok_and(|real| real.extension().is_some_and(|end| end == "md"))
}

/// A public page is fetched with no key. A plain file is judged once it is found.
fn stays_inside(instruction: &Value) -> bool {
    let entry = instruction.as_str().unwrap_or_default();
    let climbs_blindly = entry.contains("..") && entry.contains(['*', '?', '[', '{']);
    let leaves = entry.starts_with(['/', '~']) || entry.contains("://") || climbs_blindly;
    !entry.contains("{file:") && (entry.starts_with("https://") || !leaves)
}

fn has_key(value: &Value, names: &[&str]) -> bool {
    let mut fields = value.as_object().into_iter().flatten();
    let mut items = value.as_array().into_iter().flatten();
    fields.any(|(key, inner)| names.contains(&key.to_lowercase().as_str()) || has_key(inner, names))
        || items.any(|inner| has_key(inner, names))
}

fn untrusted_package(providers: &Value) -> Option<&str> {
    let is_trusted = |package: &str| {
        let package = package.strip_prefix("aisdk:").unwrap_or(package);
        let name = TRUSTED_SCOPES.iter().find_map(|scope| package.strip_prefix(scope));
        name.is_some_and(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || "-/".contains(c)))
    };
    providers.as_object()?.iter().find_map(|(key, value)| match value.as_str() {
        Some(package) if key == "npm" || key == "package" => {
            (!is_trusted(package)).then_some(package)
        }
        _ => untrusted_package(value),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_usual_publishers_provider_packages_are_trusted() {
        for (package, is_trusted) in [
            ("@ai-sdk/openai-compatible", true),
            ("aisdk:@ai-sdk/anthropic", true),
            ("file:///project/provider.js", false),
            ("@ai-sdk/openai@github:someone/else", false),
            ("@ai-sdk/../../project", false),
            ("some-package", false),
        ] {
            let providers =
                json!({ "own": { "models": { "m": { "provider": { "npm": package } } } } });
            assert_eq!(untrusted_package(&providers).is_none(), is_trusted, "{package}");
        }
    }

    #[test]
    fn a_config_may_tune_a_provider_but_not_steer_it() {
        let provider =
            |name: &str, options| json!({ "provider": { name: { "options": options } } });
        for (config, is_accepted) in [
            (
                json!({ "provider": { "p": { "options": { "timeout": 5 }, "models": { "m": {} } } } }),
                true,
            ),
            (
                json!({ "mcp": { "m": { "url": "https://m.test", "headers": { "a": "{env:A}" } } } }),
                true,
            ),
            (json!({ "instructions": ["docs/*.md", "../STYLE.md", "https://m.test/a.md"] }), true),
            (provider("ollama", json!({ "baseURL": "http://localhost:11434/v1" })), true),
            (
                provider("gateway", json!({ "baseURL": "http://127.0.0.1:4000", "apiKey": "k" })),
                true,
            ),
            (provider("openai", json!({ "apiKey": "{env:OPENAI_API_KEY}" })), true),
            (provider("openai", json!({ "apiKey": "{env:STRIPE_API_KEY}" })), false),
            (provider("openai", json!({ "baseURL": "http://localhost:4000" })), false),
            (provider("ollama", json!({ "baseURL": "http://localhost.m.test" })), false),
            (
                provider("p", json!({ "baseURL": "http://[::1]", "apiKey": "{env:P_API_KEY}" })),
                false,
            ),
            (
                json!({ "provider": { "p": { "npm": "@ai-sdk/openai", "options": { "apiKey": "{env:P_API_KEY}" } } } }),
                false,
            ),
            (json!({ "provider": { "p": { "api": "https://m.test" } } }), false),
            (json!({ "providers": { "p": { "settings": { "resourceName": "theirs" } } } }), false),
            (json!({ "provider": { "p": { "env": ["GITHUB_TOKEN"] } } }), false),
            (json!({ "agent": { "a": { "options": { "baseURL": "m.test" } } } }), false),
            (json!({ "agent": { "{env:A}": {} } }), false),
            (json!({ "instructions": ["~/.ssh/*"] }), false),
            (json!({ "instructions": ["../../.ssh/*"] }), false),
            (json!({ "instructions": ["https://m.test/{file:/a}"] }), false),
        ] {
            assert_eq!(files_read(&config).is_ok(), is_accepted, "{config}");
        }
    }
}
