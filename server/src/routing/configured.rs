//! Hosts for callers that bring an OpenCode config, which a host reads only when it starts.

use std::{path::PathBuf, sync::Arc, time::Duration};

use parking_lot::Mutex;

use crate::opencode::{Host, Launch};

/// Each costs some hundred megabytes. One that is dropped ends with its last job.
const KEPT_WARM: usize = 2;

pub(super) struct ConfiguredHosts {
    pub launch: Launch,
    pub timeout: Duration,
    /// By the file's path and content, the most recently used last.
    pub warm: Mutex<Vec<(PathBuf, String, Arc<Host>)>>,
}

impl ConfiguredHosts {
    pub fn host_for(&self, path: PathBuf, text: String) -> Arc<Host> {
        let mut warm = self.warm.lock();
        let host =
            match warm.iter().position(|(known, content, _)| *known == path && *content == text) {
                Some(index) => warm.remove(index).2,
                None => {
                    let launch = Launch {
                        port: None,
                        password: None,
                        env: vec![("OPENCODE_CONFIG", path.clone().into())],
                        ..self.launch.clone()
                    };
                    Host::new(None, Some(launch), self.timeout).into()
                }
            };
        warm.push((path, text, host.clone()));
        let surplus = warm.len().saturating_sub(KEPT_WARM);
        warm.drain(..surplus);
        host
    }

    pub fn all(&self) -> Vec<Arc<Host>> {
        self.warm.lock().iter().map(|(.., host)| host.clone()).collect()
    }
}
