//! A host that has answered: its dialect, its event stream and what is cached from it.

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;
use serde_json::Value;

use super::{
    Dialect, Endpoint,
    directories::Directories,
    events::Events,
    http::{Answer, Transport},
    process::Process,
    route::{Caching, Http},
};
use crate::{
    cache::Cache,
    error::{Code, Result},
};

const CACHE_BYTES: u64 = 32 << 20;

pub(super) struct Connection {
    pub transport: Transport,
    pub process: Option<Process>,
    pub events: Events,
    pub directories: Directories,
    pub cache: Cache,
    clearings: Mutex<Clearings>,
    dialect: Mutex<Dialect>,
    /// False after a sign that the host has gone or was replaced by another version.
    trusted: AtomicBool,
}

/// Counts what has cleared the cache. The count is part of each key, so a load that was under way
/// at the time cannot put a stale value back.
#[derive(Default)]
struct Clearings {
    everything: u64,
    by_event: HashMap<(String, &'static str), u64>,
}

impl Connection {
    pub async fn open(
        endpoint: Endpoint,
        timeout: Duration,
        process: Option<Process>,
    ) -> Result<Arc<Self>> {
        let connection = Arc::new(Self {
            transport: Transport::new(endpoint, timeout)?,
            process,
            events: Events::default(),
            directories: Directories::default(),
            cache: Cache::new(CACHE_BYTES),
            clearings: Mutex::default(),
            dialect: Dialect::V1.into(),
            trusted: false.into(),
        });
        connection.identify().await?;
        Ok(connection)
    }

    /// 1.x serves most of `/api` too, in a dialect of its own, but not `/api/info`.
    pub async fn identify(&self) -> Result<()> {
        for (path, dialect) in [("api/info", Dialect::V2), ("global/health", Dialect::V1)] {
            match self.transport.probe(path).await {
                Ok(answer) if answer["version"].is_string() => {
                    *self.dialect.lock() = dialect;
                    self.clear_cache();
                    self.trusted.store(true, Relaxed);
                    return Ok(());
                }
                Err(error)
                    if matches!(
                        error.code,
                        Code::HostUnreachable | Code::HostAuthFailed | Code::HostTimeout
                    ) =>
                {
                    return Err(error);
                }
                _ => {}
            }
        }
        let url = &self.transport.endpoint.url;
        Err(Code::HostError
            .error(format!("What answers at {url} is not OpenCode."))
            .next("Check the URL and its port."))
    }

    pub fn dialect(&self) -> Dialect {
        *self.dialect.lock()
    }

    pub fn has_exited(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.exited.is_cancelled())
    }

    pub fn is_trusted(&self) -> bool {
        self.trusted.load(Relaxed) && !self.has_exited()
    }

    pub fn doubt(&self) {
        self.trusted.store(false, Relaxed);
    }

    pub async fn send(&self, request: &Http, directory: &str, vars: &Value) -> Result<Answer> {
        self.transport.send(request, directory, vars).await.inspect_err(|error| {
            if matches!(error.code, Code::HostUnreachable | Code::UnsupportedCapability) {
                self.doubt();
            }
        })
    }

    pub fn cache_key(
        &self,
        route: &str,
        caching: &Caching,
        directory: &str,
        args: &Value,
    ) -> String {
        let clearings = self.clearings.lock();
        let counts = caching
            .cleared_by
            .iter()
            .flat_map(|event| [(directory.into(), *event), (String::new(), *event)]);
        let by_event: u64 = counts.filter_map(|key| clearings.by_event.get(&key)).sum();
        format!("{route} {} {by_event} {args} {directory}", clearings.everything)
    }

    pub fn clear_cache(&self) {
        let mut clearings = self.clearings.lock();
        *clearings = Clearings { everything: clearings.everything + 1, by_event: HashMap::new() };
    }

    /// An empty directory stands for all of them.
    pub fn clear_for_event(&self, directory: &str, event: &'static str) {
        *self.clearings.lock().by_event.entry((directory.into(), event)).or_default() += 1;
    }
}
