//! A page for people: jobs and memory, on the cores that the tools use.

mod jobs;
#[cfg(feature = "memory")]
mod memory;
mod refusal;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{Path, State},
    http::header,
    routing::{get, post},
};
use refusal::Answer;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    error::{Code, Result},
    http::{Listener, Routes},
    tools::{Call, Reply, run_allowed},
};

/// What the page can do. Going through the tools keeps the user's restrictions in force.
const ACTIONS: [&str; 4] =
    ["opencode_job_input", "opencode_job_cancel", "opencode_apply", "opencode_undo"];

/// Even if stored text were taken for markup, nothing in it could run or load.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

const ASSETS: [(&str, &str, &str); 6] = [
    ("/", "text/html", include_str!("assets/index.html")),
    ("/style.css", "text/css", include_str!("assets/style.css")),
    ("/page.js", "text/javascript", include_str!("assets/page.js")),
    ("/common.js", "text/javascript", include_str!("assets/common.js")),
    ("/jobs.js", "text/javascript", include_str!("assets/jobs.js")),
    ("/memory.js", "text/javascript", include_str!("assets/memory.js")),
];

pub async fn serve(app: &Arc<App>, stop: &CancellationToken) -> Result<()> {
    let listener = Listener::bind(&app.settings, app.settings.dashboard_port).await?;
    let public = ASSETS.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        let headers = [
            (header::CONTENT_TYPE, format!("{kind}; charset=utf-8")),
            (header::CONTENT_SECURITY_POLICY, POLICY.into()),
        ];
        router.route(path, get(async move || (headers, text)))
    });
    let private = Router::new()
        .route("/api/jobs", get(jobs::list))
        .route("/api/jobs/{id}", get(jobs::one))
        .route("/api/tools/{name}", post(act));
    #[cfg(feature = "memory")]
    let private = private.merge(memory::routes());
    // A browser sends no fragment to any server, and the page takes it out of the address at once.
    let token = percent_encoding::utf8_percent_encode(
        &listener.token.secret,
        percent_encoding::NON_ALPHANUMERIC,
    );
    println!("Open {}/#token={token}", listener.url());
    listener.serve(Routes { public, private: private.with_state(app.clone()) }, stop).await;
    Ok(())
}

async fn act(
    State(app): State<Arc<App>>,
    Path(name): Path<String>,
    Json(args): Json<Value>,
) -> Answer {
    if !ACTIONS.contains(&name.as_str()) {
        return Err(Code::UnknownTool
            .error("The dashboard does not offer that tool.")
            .next("Use an MCP client.")
            .into());
    }
    Ok(Json(match run_allowed(&Call::new(&app, &Arc::default()), &name, args).await? {
        Reply::Json(value) | Reply::Failure(value) => value,
        _ => Value::Null,
    }))
}
