//! One directory on one host: the place where routes are called.

use std::{
    path::Path,
    sync::{Arc, Weak},
    time::Duration,
};

use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::broadcast;

use super::{
    Dialect, Host,
    connection::Connection,
    directories::{IDLE_AFTER, Lease},
    event::HostEvent,
    route::{Route, RouteCall},
    route_runner::RouteRunner,
    shaping::holds,
};
use crate::{
    error::{Code, Result},
    routes,
};

#[derive(Clone)]
pub struct Site {
    pub host: Arc<Host>,
    pub(super) connection: Arc<Connection>,
    /// Empty for the host's own.
    directory: Arc<str>,
    _lease: Option<Arc<Lease>>,
}

impl Site {
    pub async fn open(host: &Arc<Host>, directory: &str) -> Result<Self> {
        let connection = host.connect().await?;
        if connection.dialect() == Dialect::V1
            && percent_decode_str(directory).decode_utf8_lossy() != directory
        {
            let why = format!(
                "OpenCode 1.x reads the `%` in {directory} as an escape, and would work in another folder."
            );
            return Err(Code::UnsupportedCapability
                .error(why)
                .next("Rename the folder, or use OpenCode 2.x."));
        }
        let mut lease = None;
        if connection.process.is_some() && !directory.is_empty() {
            lease = Some(Arc::new(connection.directories.lease(directory).await));
            if connection.directories.start_releasing() {
                tokio::spawn(release_idle_directories(
                    Arc::downgrade(host),
                    Arc::downgrade(&connection),
                ));
            }
        }
        Ok(Self { host: host.clone(), connection, directory: directory.into(), _lease: lease })
    }

    /// The same place after a wait, in which our own host may have been restarted.
    pub async fn reopened(&self) -> Result<Self> {
        Self::open(&self.host, &self.directory).await
    }

    pub fn directory(&self) -> &str {
        &self.directory
    }

    /// The directory, if it is on this machine.
    pub fn local_folder(&self) -> Option<&Path> {
        self.runner().local_folder()
    }

    pub fn dialect(&self) -> Dialect {
        self.connection.dialect()
    }

    pub fn url(&self) -> &str {
        self.connection.transport.endpoint.url.as_str()
    }

    /// Whether we started the host, which then ends with us.
    pub fn is_ours(&self) -> bool {
        self.connection.process.is_some()
    }

    pub fn call(&self, call: impl RouteCall) -> impl Future<Output = Result<Arc<Value>>> + Send {
        self.run(call.route(), arguments(&call))
    }

    pub async fn fetch<T: DeserializeOwned>(&self, call: impl RouteCall) -> Result<T> {
        let route = call.route().name;
        T::deserialize(&*self.call(call).await?).map_err(|error| {
            Code::HostError
                .error(format!("OpenCode's answer to {route} has an unknown form: {error}."))
        })
    }

    pub async fn run(&self, route: &'static Route, args: Value) -> Result<Arc<Value>> {
        self.runner().run(route, args).await
    }

    fn runner(&self) -> RouteRunner<'_> {
        RouteRunner {
            connection: &self.connection,
            directory: &self.directory,
            is_remote: self.host.remote,
        }
    }

    /// Every event of the host from now on, from all of its directories, but for heartbeats and repeats.
    pub async fn all_events(&self) -> Result<broadcast::Receiver<Arc<HostEvent>>> {
        let events = self.connection.events.subscribe();
        self.connection.listen().await.map(|()| events)
    }

    /// Shortens the lifetime that the route's spec gives its cached value.
    pub async fn forget_cached_every(&self, lifetime: Duration, call: impl RouteCall) {
        let timer = format!("timer {} {lifetime:?} {}", call.route().name, self.directory);
        let forget = async {
            self.forget_cached(call).await;
            Ok(Arc::default())
        };
        _ = self.connection.cache.get_or_load(timer, lifetime, forget).await;
    }

    /// Makes the next such call ask the host.
    pub async fn forget_cached(&self, call: impl RouteCall) {
        let route = call.route();
        if let Some(caching) = &route.cache {
            self.connection
                .cache
                .remove(&self.connection.cache_key(
                    route.name,
                    caching,
                    self.directory(),
                    &arguments(&call),
                ))
                .await;
        }
    }
}

fn arguments(call: &impl RouteCall) -> Value {
    Some(json!(call)).filter(Value::is_object).unwrap_or_else(|| json!({}))
}

async fn release_idle_directories(host: Weak<Host>, connection: Weak<Connection>) {
    loop {
        tokio::time::sleep(IDLE_AFTER).await;
        let (Some(host), Some(connection)) = (host.upgrade(), connection.upgrade()) else { return };
        for (directory, _alone) in connection.directories.idle() {
            let site = Site {
                host: host.clone(),
                connection: connection.clone(),
                directory: directory.as_str().into(),
                _lease: None,
            };
            // Releasing aborts a 1.x turn, and a turn may have been started without a job.
            let in_use = site.dialect() == Dialect::V1
                && site.call(routes::SessionBusy).await.is_ok_and(|busy| holds(&busy));
            if !in_use {
                let released = site.call(routes::DirectoryRelease).await;
                tracing::debug!("released {directory}: {:?}", released.err());
                connection.directories.forget(&directory);
            }
        }
        if connection.has_exited() || connection.directories.stop_releasing() {
            return;
        }
    }
}
