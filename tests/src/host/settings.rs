//! The settings that keep OpenCode offline and point it at the scripted model.

use serde_json::{Value, json};

use crate::{API_KEY, Dialect, Home, Variables, model, prerequisites};

/// Prepares `home` for OpenCode, and gives the whole environment in which it, or an `ocmcp` that starts
/// it, should run.
///
/// The provider `scripted` has the models `model` (the default, with the variant `high`), `spare`,
/// `gpt-5-mini` (which edits only with patches), `tiny-free` and `other-free`.
pub fn host_environment(dialect: Dialect, home: &Home) -> Variables {
    const CONFIG: &str = ".config/opencode/opencode.json";
    // A host that another launch started in this home may be watching the file.
    if !home.path().join(CONFIG).exists() {
        home.write(CONFIG, config(dialect).to_string());
        // 1.x installs this package from the network unless it seems to be there.
        let lock =
            json!({ "packages": { "": { "dependencies": { "@opencode-ai/plugin": "*" } } } });
        home.write(".config/opencode/package-lock.json", lock.to_string());
        home.write(".config/opencode/node_modules/.keep", "");
    }

    let own_switches: &[&str] =
        dialect.pick(&["DEFAULT_PLUGINS", "LSP_DOWNLOAD", "EXTERNAL_SKILLS"], &["FREE_MODELS"]);
    let switches = ["MODELS_FETCH", "AUTOUPDATE", "CLAUDE_CODE"].iter().chain(own_switches);
    let mut variables = home.variables();
    variables.extend(switches.map(|switch| (format!("OPENCODE_DISABLE_{switch}"), "1".into())));
    variables.push(("OPENCODE_BIN".into(), prerequisites::opencode(dialect).into()));
    variables
}

fn config(dialect: Dialect) -> Value {
    let mut default_model = priced_model(1, 2);
    default_model["variants"] = json!({ "high": { "reasoningEffort": "high" } });
    let mut config = json!({
        "model": "scripted/model",
        "small_model": "scripted/model",
        "enabled_providers": ["scripted"],
        "autoupdate": false,
        "share": "disabled",
        "lsp": false,
        "formatter": false,
        "provider": { "scripted": {
            "npm": "@ai-sdk/openai-compatible",
            "options": { "baseURL": model::base_url(dialect), "apiKey": API_KEY },
            "models": {
                "model": default_model,
                "spare": priced_model(3, 6),
                "gpt-5-mini": priced_model(4, 8),
                "tiny-free": priced_model(0, 0),
                "other-free": priced_model(0, 0),
            },
        } },
    });
    if dialect == Dialect::V2 {
        // These would look for model servers on the machine's own ports.
        let plugins =
            ["ollama", "lmstudio", "vllm"].map(|name| format!("-opencode.provider.{name}"));
        config["plugins"] = json!(plugins);
        config["experimental"] = json!({ "todo": true });
    }
    config
}

/// Prices are per million tokens.
fn priced_model(input: u32, output: u32) -> Value {
    json!({
        "tool_call": true,
        "modalities": { "input": ["text", "image"], "output": ["text"] },
        "limit": { "context": 200_000, "output": 8000 },
        "cost": { "input": input, "output": output },
    })
}
