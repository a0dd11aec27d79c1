//! Profiles for the sandbox of macOS. The last rule that fits an operation decides.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::error::{Result, Step};
use crate::rules::{Access, Rules};

const ALWAYS: &str = r#"(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow user-preference-read ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd"))
(allow system-socket (socket-domain AF_UNIX))
(allow network-bind network-inbound (local ip "*:*"))
"#;

/// These come after the rules for paths, which would otherwise undo them.
const DEVICES: &str = r#"(allow file-read-metadata)
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx")
  (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))
"#;

/// Names are resolved, and certificates checked, by services of the system.
const NETWORK: &str = r#"(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.networkd")
  (global-name "com.apple.ocspd")
  (global-name "com.apple.trustd.agent"))
"#;

pub struct Profile {
    text: String,
    /// The profile names each path by its position here, so that no path is ever read as part of a rule.
    paths: Vec<OsString>,
}

impl Profile {
    pub fn new(rules: &Rules, network: bool, closed_ports: &[u16]) -> Self {
        let mut profile = Self { text: ALWAYS.to_owned(), paths: Vec::new() };
        for (path, access) in &rules.0 {
            let path = profile.parameter(path);
            let read = if *access == Access::Hidden { "deny" } else { "allow" };
            let write = if *access == Access::Write { "allow" } else { "deny" };
            profile.text += &format!(
                "({read} file-read* (subpath {path}))\n({write} file-write* (subpath {path}))\n"
            );
            // A Unix socket is matched by its path, as a file is.
            profile.text += &format!(
                "({write} network-bind network-inbound network-outbound (subpath {path}))\n"
            );
        }
        // Renaming a folder would carry a protected path inside it away from its rule.
        let protected =
            rules.0.iter().filter(|(path, access)| **access != Access::Write && path.exists());
        let above: BTreeSet<&Path> =
            protected.flat_map(|(path, _)| path.ancestors().skip(1)).collect();
        for folder in above.into_iter().filter(|folder| rules.at(folder) == Access::Write) {
            let folder = profile.parameter(folder);
            profile.text += &format!("(deny file-write-unlink (literal {folder}))\n");
        }
        profile.text += DEVICES;
        if network {
            profile.text += NETWORK;
        } else {
            profile.text += "(allow network-outbound (remote ip \"localhost:*\"))\n";
            for port in closed_ports {
                profile.text +=
                    &format!("(deny network-outbound (remote ip \"localhost:{port}\"))\n");
            }
        }
        profile
    }

    fn parameter(&mut self, path: &Path) -> String {
        self.paths.push(path.into());
        format!("(param \"P{}\")", self.paths.len() - 1)
    }

    /// The command to which the confined program and its arguments are added.
    pub fn command(&self) -> Command {
        let mut command = Command::new("/usr/bin/sandbox-exec");
        command.arg("-p").arg(&self.text);
        for (position, path) in self.paths.iter().enumerate() {
            let mut definition = OsString::from(format!("-DP{position}="));
            definition.push(path);
            command.arg(definition);
        }
        command.arg("--");
        command
    }
}

/// The TCP ports on which something listens. macOS has no private loopback, so these are closed one by one.
pub fn ports_in_use() -> Result<Vec<u16>> {
    let listed = Command::new("/usr/sbin/netstat")
        .args(["-an", "-p", "tcp"])
        .output()
        .step("list the open ports")?;
    Ok(listening_ports(&String::from_utf8_lossy(&listed.stdout)))
}

fn listening_ports(table: &str) -> Vec<u16> {
    let listeners = table.lines().filter(|row| row.trim_end().ends_with("LISTEN"));
    let ports =
        listeners.filter_map(|row| row.split_whitespace().nth(3)?.rsplit('.').next()?.parse().ok());
    ports.collect::<BTreeSet<u16>>().into_iter().collect()
}

#[cfg(test)]
mod tests;
