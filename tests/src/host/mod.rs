//! A real `opencode serve`, offline, on the scripted model.

mod api;
mod settings;

use std::cell::Cell;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};

pub use api::Api;
pub use settings::host_environment;

use crate::background::{listen, lock};
use crate::process::{Capture, Process};
use crate::wait::{PATIENCE, holds_within};
use crate::{DEFAULT_REPLY, Dialect, Home, Project, prerequisites};

thread_local! {
    /// The shared 1.x host, if the test on this thread asked for it.
    static SHARED_V1_IN_USE: Cell<Option<&'static Host>> = const { Cell::new(None) };
}

/// 1.x keeps about 50 MB for each directory, which a whole test run would pile up to gigabytes.
pub(crate) fn release_from_shared_host(directory: &Path) {
    if let Some(host) = SHARED_V1_IN_USE.get() {
        host.api(directory).send("POST", "/instance/dispose", None);
    }
}

pub struct Host {
    // First, so that the process ends before its home is removed.
    process: Mutex<Option<Process>>,
    dialect: Dialect,
    port: u16,
    password: String,
    home: Home,
}

impl Host {
    /// This process's one warm host of a dialect. Tests must not kill or reconfigure it.
    pub fn shared(dialect: Dialect) -> &'static Self {
        static HOSTS: [OnceLock<Host>; 2] = [OnceLock::new(), OnceLock::new()];
        let host = HOSTS[dialect.pick(0, 1)].get_or_init(|| {
            let host = Self::start(dialect);
            host.warm_up();
            host
        });
        if dialect == Dialect::V1 {
            SHARED_V1_IN_USE.set(Some(host));
        }
        host
    }

    /// A cold host for one test, killed when dropped.
    pub fn start(dialect: Dialect) -> Self {
        static STARTED: AtomicU32 = AtomicU32::new(0);
        let host = Self {
            process: Mutex::new(None),
            dialect,
            // Chosen here because 1.x takes `--port 0` to mean 4096.
            port: listen().1.port(),
            password: format!(
                "host-secret-{}-{}",
                std::process::id(),
                STARTED.fetch_add(1, Ordering::Relaxed)
            ),
            home: Home::new(),
        };
        host.restart();
        host
    }

    /// Runs one turn, since a host's first takes seconds.
    pub fn warm_up(&self) {
        let project = Project::new();
        assert_eq!(self.api(project.path()).run("Warm up"), DEFAULT_REPLY);
    }

    /// Sends SIGKILL and waits for the end.
    pub fn kill(&self) {
        lock(&self.process).take();
    }

    /// Starts the host again on the same port and data, killing it first if it runs.
    pub fn restart(&self) {
        self.kill();
        let mut command = Command::new(prerequisites::opencode(self.dialect));
        command
            .args(["serve", "--hostname", "127.0.0.1", "--port", &self.port.to_string()])
            .current_dir(self.home.working_dir())
            .env_clear()
            .envs(host_environment(self.dialect, &self.home))
            .env("OPENCODE_SERVER_PASSWORD", &self.password);
        let (mut process, _, stdout) = Process::spawn(&mut command);
        let stdout = Capture::start(stdout);
        let is_ready = || stdout.text().contains("server listening on");
        holds_within(PATIENCE, || is_ready() || process.status().is_some());
        assert!(
            is_ready(),
            "OpenCode {} did not start:\n{}\n{}",
            self.dialect,
            stdout.final_text(),
            process.stderr.final_text()
        );
        *lock(&self.process) = Some(process);
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// For HTTP Basic, with the user name `opencode`.
    pub fn password(&self) -> &str {
        &self.password
    }

    pub fn home(&self) -> &Home {
        &self.home
    }

    #[track_caller]
    pub fn pid(&self) -> u32 {
        lock(&self.process).as_ref().expect("the host was killed").id()
    }
}
