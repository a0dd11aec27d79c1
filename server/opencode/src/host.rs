//! A host that is attached to or started on first use, and again whenever it has gone.

use std::{sync::Arc, time::Duration};

use tokio::sync::Mutex;

use super::{Dialect, Endpoint, Launch, connection::Connection};
use crate::error::{Code, Result};

pub struct Host {
    /// Where to attach. With `launch` too, that is used when nothing answers here.
    pub attach: Option<Endpoint>,
    pub launch: Option<Launch>,
    /// Its files are not on this machine.
    pub remote: bool,
    pub only_dialect: Option<Dialect>,
    timeout: Duration,
    current: parking_lot::Mutex<Option<Arc<Connection>>>,
    connecting: Mutex<()>,
}

impl Host {
    pub fn new(attach: Option<Endpoint>, launch: Option<Launch>, timeout: Duration) -> Self {
        let remote = attach.as_ref().is_some_and(|endpoint| !endpoint.is_loopback());
        Self {
            attach,
            launch,
            remote,
            only_dialect: None,
            timeout,
            current: None.into(),
            connecting: Mutex::default(),
        }
    }

    /// Names the host in the job store. All that we start share one, since they share OpenCode's data.
    pub fn key(&self) -> &str {
        self.attach.as_ref().map_or("own", |endpoint| endpoint.url.as_str())
    }

    pub fn is_connected(&self) -> bool {
        self.trusted().is_some()
    }

    fn trusted(&self) -> Option<Arc<Connection>> {
        self.current.lock().clone().filter(|connection| connection.is_trusted())
    }

    pub(super) async fn connect(&self) -> Result<Arc<Connection>> {
        if let Some(connection) = self.trusted() {
            return Ok(connection);
        }
        let _alone = self.connecting.lock().await;
        let doubted = self.current.lock().clone().filter(|connection| !connection.has_exited());
        let attached = match (doubted, &self.attach) {
            (Some(connection), _) if connection.is_trusted() => return Ok(connection),
            (Some(connection), _) => Some(connection.identify().await.map(|()| connection)),
            (None, Some(endpoint)) => {
                Some(Connection::open(endpoint.clone(), self.timeout, None).await)
            }
            (None, None) => None,
        };
        let connection = match (attached, &self.launch) {
            (Some(Ok(connection)), _) => connection,
            (Some(Err(error)), launch)
                if launch.is_none() || error.code != Code::HostUnreachable =>
            {
                return Err(error);
            }
            (_, launch) => {
                self.stop().await;
                let (process, endpoint) =
                    launch.as_ref().expect("a host is attached or launched").start().await?;
                Connection::open(endpoint, self.timeout, Some(process)).await?
            }
        };
        if self.only_dialect.is_some_and(|only| only != connection.dialect()) {
            self.stop().await;
            return Err(Code::InvalidSetting.error(format!(
                "OPENCODE_BACKEND rules out this OpenCode {}.",
                connection.dialect().name()
            )));
        }
        *self.current.lock() = Some(connection.clone());
        Ok(connection)
    }

    /// Ends the host if we started it.
    pub async fn stop(&self) {
        let connection = self.current.lock().take();
        if let Some(process) =
            connection.as_ref().and_then(|connection| connection.process.as_ref())
        {
            process.stop().await;
        }
    }
}
