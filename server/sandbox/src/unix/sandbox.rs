//! The owner's side of a sandbox.

use std::ffi::OsStr;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use super::wire;
use crate::error::{Error, Result, Step};
use crate::mechanism::Mechanism;
use crate::plan::{Plan, TEMPORARY_FOLDER};
use crate::policy::Policy;

/// A process stuck in the kernel cannot be killed, and must not hold up the owner for ever.
const PATIENCE: Duration = Duration::from_secs(30);

/// Confines the commands of one task. They share a temporary folder and a loopback, and all end when this is dropped
/// or its process dies.
pub struct Sandbox {
    mechanism: Mechanism,
    folder: PathBuf,
    program: PathBuf,
    /// The holder ends everything when this closes.
    lifeline: Mutex<UnixStream>,
}

impl Sandbox {
    pub fn start(mechanism: Mechanism, policy: &Policy) -> Result<Self> {
        Self::start_with_landlock_up_to(u32::MAX, mechanism, policy)
    }

    /// Starts as on a kernel whose Landlock is no newer than `version`, so that tests reach what older kernels use.
    #[doc(hidden)]
    pub fn start_with_landlock_up_to(
        version: u32,
        mechanism: Mechanism,
        policy: &Policy,
    ) -> Result<Self> {
        if !mechanism.suits_this_system() {
            return Err(Error::Unavailable(format!(
                "this system does not have {}",
                mechanism.name()
            )));
        }
        // The link in /proc still leads to this very program after an upgrade has replaced its file.
        let program = if cfg!(target_os = "linux") {
            Ok("/proc/self/exe".into())
        } else {
            std::env::current_exe()
        };
        let program: PathBuf = program.step("find this program")?;
        let plan = Plan::new(mechanism, policy, version)?;
        let (lifeline, far_end) = UnixStream::pair().step("make a socket")?;
        lifeline.set_read_timeout(Some(PATIENCE)).step("make a socket")?;
        let mut holder = Command::new(&program)
            .arg0("ocmcp-sandbox")
            .arg(wire::HOLD)
            .env_clear()
            .current_dir(&plan.folder)
            .stdin(OwnedFd::from(far_end))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .step("start the sandbox's process")?;
        std::thread::spawn(move || holder.wait());
        wire::send(&lifeline, &plan).step("reach the sandbox's process")?;
        wire::receive::<Result<()>>(&lifeline).step("hear from the sandbox's process")??;
        Ok(Self { mechanism, folder: plan.folder, program, lifeline: Mutex::new(lifeline) })
    }

    pub fn mechanism(&self) -> Mechanism {
        self.mechanism
    }

    /// What another process of the same user passes to [`crate::enter`]. It is a path, and holds no secret.
    pub fn ticket(&self) -> &OsStr {
        self.folder.as_os_str()
    }

    /// Where the commands' `TMPDIR` really is. With namespaces they see it as `/tmp`.
    pub fn temporary_folder(&self) -> PathBuf {
        self.folder.join(TEMPORARY_FOLDER)
    }

    /// A stand-in for `argv` in the sandbox. Its working directory and streams pass on, but its environment does not.
    /// Killing it ends the command and all that the command started.
    pub fn command(&self, argv: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        let mut command = Command::new(&self.program);
        command.arg0("ocmcp-sandbox").arg(wire::ENTER).arg(&self.folder).args(argv).env_clear();
        command
    }

    /// Ends every process in the sandbox, and waits for that. Further commands can run.
    pub fn stop_processes(&self) -> Result<()> {
        let mut lifeline = self.lifeline.lock().unwrap_or_else(PoisonError::into_inner);
        lifeline
            .write_all(&[0])
            .and_then(|()| lifeline.read_exact(&mut [0]))
            .map_err(|_| Error::Ended)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        let lifeline = self.lifeline.get_mut().unwrap_or_else(PoisonError::into_inner);
        // The holder closes its end once every process has ended. It removes the sandbox's files after that.
        let _ = lifeline.shutdown(Shutdown::Write);
        let _ = lifeline.read_to_end(&mut Vec::new());
    }
}
