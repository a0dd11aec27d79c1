//! An `opencode serve` that we started.

use std::{
    ffi::OsString,
    net::{IpAddr, TcpListener},
    path::PathBuf,
    process::Stdio,
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, BufReader},
    process::ChildStdin,
};
use tokio_util::sync::CancellationToken;

use super::{
    Endpoint,
    supervised::{Desk, Environment, RunFolder, serve},
};
use crate::{
    error::{Code, Error, Result},
    keeper, stamps,
};

const START_TIMEOUT: Duration = Duration::from_secs(90);
const COMPLAINT_BYTES: u64 = 2000;

#[derive(Clone)]
pub struct Launch {
    pub program: PathBuf,
    pub hostname: String,
    pub port: Option<u16>,
    pub password: Option<String>,
    pub env: Vec<(&'static str, OsString)>,
    /// Each host gets a private folder in this one while it runs.
    pub run_folders: PathBuf,
    /// The names of the variables that are ours alone.
    pub withheld: Vec<String>,
    /// Every session on such a host is guarded: see [`crate::Site::supervise`].
    pub is_supervised: bool,
}

pub(super) struct Process {
    /// The keeper's input. Dropping it ends the host.
    lifeline: Mutex<Option<ChildStdin>>,
    pub exited: CancellationToken,
    /// Only a supervised host has one.
    pub desk: Option<Arc<Desk>>,
}

impl Launch {
    /// The same OpenCode as a supervised host, which only we can reach.
    pub fn supervised(&self) -> Self {
        let hostname = "127.0.0.1".into();
        Self { hostname, port: None, password: None, is_supervised: true, ..self.clone() }
    }

    pub fn executable(&self) -> Result<PathBuf> {
        // Desktop clients start us with a PATH that lacks the folder of OpenCode's own installer.
        let installed = std::env::home_dir().map(|home| home.join(".opencode").join("bin"));
        which::which(&self.program)
            .or_else(|_| which::which_in(&self.program, installed, "."))
            .map_err(|_| {
                Code::OpencodeNotFound.error(format!(
                    "OpenCode's executable `{}` was not found.",
                    self.program.display()
                ))
            })
    }

    pub(super) async fn start(&self) -> Result<(Process, Endpoint)> {
        match self.port.filter(|port| *port != 0) {
            Some(port) => self.start_at(port).await,
            // Someone else can take a free port before OpenCode does.
            None => match self.start_at(self.free_port()?).await {
                Err(error) if error.message.contains("ServeError") => {
                    self.start_at(self.free_port()?).await
                }
                other => other,
            },
        }
    }

    /// 1.x reads `--port 0` as 4096, so we choose.
    fn free_port(&self) -> Result<u16> {
        let address = TcpListener::bind((self.hostname.as_str(), 0))
            .and_then(|listener| listener.local_addr());
        address
            .map(|address| address.port())
            .map_err(|error| failed(format!("no port is free at {}: {error}", self.hostname)))
    }

    async fn start_at(&self, port: u16) -> Result<(Process, Endpoint)> {
        let password = self.password.clone().unwrap_or_else(stamps::random);
        let mut command = keeper::command(self.executable()?).map_err(failed)?;
        command.args(["serve", "--hostname", &self.hostname, "--port", &port.to_string()]);
        let in_folder = |error| failed(format!("{}: {error}", self.run_folders.display()));
        let (mut folder, _starting) =
            RunFolder::create(&self.run_folders).await.map_err(in_folder)?;
        let environment = Environment::new(&self.env, &self.withheld);
        let (variables, desk) = if self.is_supervised {
            folder.prepare_for_supervising().map_err(in_folder)?;
            (
                environment.for_supervised_host(&folder),
                Some(Arc::new(Desk::new(environment, &folder))),
            )
        } else {
            (environment.for_plain_host(&folder), None)
        };
        let serving = desk.clone().map(serve).transpose().map_err(in_folder)?;
        command
            .env_clear()
            .envs(variables.map_err(failed)?)
            .env("OPENCODE_SERVER_USERNAME", "opencode")
            .env("OPENCODE_SERVER_PASSWORD", &password);
        let mut child =
            command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().map_err(failed)?;
        let process = Process {
            lifeline: Mutex::new(child.stdin.take()),
            exited: CancellationToken::new(),
            desk,
        };
        let mut stdout = BufReader::new(child.stdout.take().expect("piped"));
        let mut stderr = child.stderr.take().expect("piped");
        let complaint = tokio::spawn(async move {
            let mut start = Vec::new();
            _ = (&mut stderr).take(COMPLAINT_BYTES).read_to_end(&mut start).await;
            _ = tokio::io::copy(&mut stderr, &mut tokio::io::sink()).await;
            String::from_utf8_lossy(&start).trim().to_owned()
        });
        let exited = process.exited.clone().drop_guard();
        tokio::spawn(async move {
            let code = child.wait().await.map(|status| status.code());
            tracing::info!("OpenCode on port {port} ended: {code:?}");
            drop((serving, folder));
            drop(exited);
        });

        let ready = async {
            let mut line = Vec::new();
            while stdout.read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
                if String::from_utf8_lossy(&std::mem::take(&mut line)).contains("listening on") {
                    return true;
                }
            }
            false
        };
        match tokio::time::timeout(START_TIMEOUT, ready).await {
            Ok(true) => drop(tokio::spawn(async move {
                tokio::io::copy(&mut stdout, &mut tokio::io::sink()).await
            })),
            Ok(false) => {
                return Err(failed(format!(
                    "it ended at once on port {port}: {}",
                    complaint.await.unwrap_or_default()
                )));
            }
            Err(_) => {
                return Err(failed(format!(
                    "it was not ready after {} s",
                    START_TIMEOUT.as_secs()
                )));
            }
        }
        tracing::info!("started OpenCode on port {port}");
        Ok((
            process,
            Endpoint::new(&format!("{}:{port}", self.address()), "opencode", Some(password))?,
        ))
    }

    fn address(&self) -> String {
        match self.hostname.parse() {
            Ok(IpAddr::V4(all)) if all.is_unspecified() => "127.0.0.1".into(),
            Ok(IpAddr::V6(all)) if all.is_unspecified() => "[::1]".into(),
            Ok(IpAddr::V6(address)) => format!("[{address}]"),
            _ => self.hostname.clone(),
        }
    }
}

impl Process {
    pub async fn stop(&self) {
        self.lifeline.lock().take();
        self.exited.cancelled().await;
    }
}

fn failed(why: impl std::fmt::Display) -> Error {
    Code::HostStartFailed.error(format!("OpenCode did not start: {why}."))
}
