//! `ocmcp serve`: the choice of transport.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::{
    app::App,
    error::{Code, Result},
    mcp,
};

#[derive(clap::Args, Default)]
pub struct Options {
    /// Serve over HTTP in place of standard input and output; see --port and --bind
    #[arg(long)]
    http: bool,
}

pub async fn run(app: &Arc<App>, options: Options, stop: &CancellationToken) -> Result<()> {
    let transport = if options.http { "http" } else { app.settings.transport.trim() };
    match transport.to_lowercase().as_str() {
        "http" | "sse" => mcp::remote::serve(app, stop).await,
        "stdio" => {
            stop.run_until_cancelled(mcp::stdio::serve(app)).await;
            Ok(())
        }
        _ => Err(Code::InvalidSetting
            .error(format!("The transport (MCP_MODE) `{transport}` is not stdio, http or sse."))),
    }
}
