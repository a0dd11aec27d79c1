//! Makes the MCP servers that a caller handed over usable by a worker.

use std::{sync::Arc, time::Duration};

use serde::Deserialize;

use super::Site;
use crate::{error::Result, routes};

const TIME_TO_CONNECT: Duration = Duration::from_secs(30);

#[derive(Deserialize)]
struct Server {
    name: String,
    status: String,
}

impl Site {
    /// Returns the names of the directory's other servers.
    pub async fn offer_servers(&self, names: &[String]) -> Result<Vec<String>> {
        let mut events = self.all_events().await?;
        // A turn does not wait for a server that is still connecting.
        let deadline = tokio::time::Instant::now() + TIME_TO_CONNECT;
        loop {
            let servers: Vec<Server> = self.fetch(routes::McpStatus).await?;
            let is_connecting = servers
                .iter()
                .any(|server| names.contains(&server.name) && server.status == "pending");
            if !is_connecting || tokio::time::timeout_at(deadline, events.recv()).await.is_err() {
                self.let_tools_register().await?;
                return Ok(servers
                    .into_iter()
                    .map(|server| server.name)
                    .filter(|name| !names.contains(name))
                    .collect());
            }
        }
    }

    /// 2.x offers a server's tools 100 ms after it has connected, and sends no event when it does.
    async fn let_tools_register(&self) -> Result<()> {
        let pause = async {
            tokio::time::sleep(Duration::from_millis(600)).await;
            Ok(Arc::default())
        };
        self.connection
            .cache
            .get_or_load(
                format!("tools registered {}", self.directory()),
                Duration::from_secs(600),
                pause,
            )
            .await
            .map(drop)
    }
}
