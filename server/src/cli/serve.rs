//! `ocmcp serve`: the choice of transport.

use std::{io::IsTerminal, sync::Arc};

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
            if std::io::stdin().is_terminal() {
                eprintln!(
                    "ocmcp: waiting for an MCP client on standard input. `ocmcp -h` lists the commands; Ctrl-C ends this."
                );
            }
            stop.run_until_cancelled(mcp::stdio::serve(app)).await;
            Ok(())
        }
        _ => Err(Code::InvalidSetting
            .error(format!("The transport (MCP_MODE) `{transport}` is not stdio, http or sse."))),
    }
}
