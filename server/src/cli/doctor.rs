//! `ocmcp doctor`.

use std::{process::ExitCode, sync::Arc};

use serde_json::json;

use super::call::print;
use super::progress::with_progress;
use crate::{
    app::App,
    doctor::{self, Check, Health, ShownSetting},
    settings::Sources,
    tools::{Call, Reply},
};

#[derive(clap::Args)]
#[command(
    after_help = "Exit codes: 0 ready, perhaps with warnings; 1 a check failed; 2 a setting is wrong."
)]
pub struct Options {
    /// Print JSON, with every setting
    #[arg(long)]
    json: bool,
    /// The project [default: the working directory]
    #[arg(long, short = 'C')]
    directory: Option<String>,
}

pub async fn run(app: &Arc<App>, sources: &Sources, options: Options) -> ExitCode {
    let call = Call::new(app, &Arc::default());
    call.progress.send_replace("checking; the first run downloads the embedding model".into());
    let (checks, settings) = (
        with_progress(&call, doctor::checks(app, options.directory.as_deref())).await,
        doctor::settings(sources),
    );
    let is_ready = checks.iter().all(|check| check.status != Health::Failed);
    print(if options.json {
        Reply::Json(
            json!({ "ready": is_ready, "version": env!("CARGO_PKG_VERSION"), "checks": checks, "settings": settings }),
        )
    } else {
        Reply::Text(as_text(&checks, &settings))
    });
    ExitCode::from(u8::from(!is_ready))
}

fn as_text(checks: &[Check], settings: &[ShownSetting]) -> String {
    let mut lines = Vec::new();
    for Check { name, status, detail, fix } in checks {
        let mark = match status {
            Health::Ok => "ok",
            Health::Warning => "warning",
            Health::Failed => "FAILED",
        };
        lines.push(format!("{mark:8}{name}: {detail}"));
        lines.extend(fix.iter().map(|fix| format!("{:8}Fix: {fix}", "")));
    }
    lines.push("\nSettings (all others are at their defaults):".into());
    let chosen = settings.iter().filter(|setting| setting.source != crate::settings::BY_DEFAULT);
    lines.extend(
        chosen.map(|ShownSetting { key, value, source }| {
            format!("  {key} = {value}  (from {source})")
        }),
    );
    lines.join("\n")
}
