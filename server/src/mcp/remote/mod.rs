//! Serves any number of clients over HTTP.

mod choices;
mod sse;
mod streamable;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    error::Result,
    http::{Listener, Routes},
};

pub async fn serve(app: &Arc<App>, stop: &CancellationToken) -> Result<()> {
    let listener = Listener::bind(&app.settings, app.settings.port).await?;
    if !listener.is_loopback() {
        eprintln!(
            "ocmcp: other machines can connect, and the token travels unencrypted. Use a private network, or a proxy with TLS."
        );
    }
    let (url, token) = (listener.url(), listener.token.origin());
    eprintln!("ocmcp: serving {url}/mcp and {url}/sse; the bearer token is in {token}");
    let private = streamable::routes(app, stop).merge(sse::routes(app, stop));
    listener.serve(Routes { private, ..Routes::default() }, stop).await;
    Ok(())
}
