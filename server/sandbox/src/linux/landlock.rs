//! Landlock's rule sets. These call the kernel directly, because the right to reach a Unix socket is very new.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::ops::Bound;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{FileType, OFlags};

use super::mounts;
use crate::rules::{Access, Rules};

/// The devices that a command may use, besides terminals of its own.
pub const DEVICES: [&str; 6] = ["null", "zero", "full", "random", "urandom", "tty"];

const EXECUTE: u64 = 1;
const WRITE_FILE: u64 = 1 << 1;
const READ_FILE: u64 = 1 << 2;
const LIST_FOLDER: u64 = 1 << 3;
/// Removing and making entries of every kind.
const CHANGE_FOLDER: u64 = 0b1_1111_1111 << 4;
const MOVE_BETWEEN_FOLDERS: u64 = 1 << 13;
const TRUNCATE: u64 = 1 << 14;
const REACH_SOCKET: u64 = 1 << 16;

const READ: u64 = EXECUTE | READ_FILE;
const ON_FILES: u64 = READ | WRITE_FILE | TRUNCATE | REACH_SOCKET;
const EVERYTHING: u64 = ON_FILES | LIST_FOLDER | CHANGE_FOLDER | MOVE_BETWEEN_FOLDERS;

const OWN_ABSTRACT_SOCKETS: u64 = 1;
const OWN_SIGNALS: u64 = 1 << 1;

/// The version of Landlock in use. It is 0 on a kernel that has none.
#[derive(Clone, Copy)]
pub struct Landlock(u32);

impl Landlock {
    pub fn up_to(newest: u32) -> Self {
        const ASK_VERSION: u32 = 1;
        // SAFETY: with this flag the call reads no memory.
        let version = unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION)
        };
        Self(u32::try_from(version).unwrap_or(0).min(newest))
    }

    /// Earlier versions let any file be truncated.
    pub fn guards_files(self) -> bool {
        self.0 >= 3
    }

    pub fn guards_signals_and_abstract_sockets(self) -> bool {
        self.0 >= 6
    }

    pub fn guards_socket_files(self) -> bool {
        self.0 >= 9
    }

    /// Keeps signals and abstract sockets among the commands of one sandbox.
    pub fn for_sandbox(self) -> io::Result<Option<RuleSet>> {
        let scopes = OWN_ABSTRACT_SOCKETS | OWN_SIGNALS;
        self.guards_signals_and_abstract_sockets().then(|| RuleSet::new(0, scopes)).transpose()
    }

    /// Closes the machine's sockets, which a read-only mount does not.
    pub fn for_view(self, view: &Rules, shares_network: bool) -> io::Result<Option<RuleSet>> {
        if !self.guards_signals_and_abstract_sockets() {
            return Ok(None);
        }
        let rights = if self.guards_socket_files() { REACH_SOCKET } else { 0 };
        let set = RuleSet::new(rights, if shares_network { OWN_ABSTRACT_SOCKETS } else { 0 })?;
        for (path, access) in
            view.0.iter().filter(|(_, access)| rights != 0 && **access == Access::Write)
        {
            set.grant_around_exceptions(path, *access, view)?;
        }
        Ok(Some(set))
    }

    pub fn for_rules(self, rules: &Rules) -> io::Result<RuleSet> {
        let set = RuleSet::new(
            if self.guards_socket_files() { EVERYTHING } else { EVERYTHING & !REACH_SOCKET },
            0,
        )?;
        // A right on a folder holds for all below it, and no tool works if the home folder cannot be listed.
        set.grant(Path::new("/"), LIST_FOLDER)?;
        for name in DEVICES.into_iter().chain(["ptmx", "pts"]) {
            set.grant(&Path::new("/dev").join(name), READ_FILE | WRITE_FILE | TRUNCATE)?;
        }
        rules
            .0
            .iter()
            .try_for_each(|(path, access)| set.grant_around_exceptions(path, *access, rules))?;
        Ok(set)
    }
}

pub struct RuleSet {
    handle: OwnedFd,
    guarded: u64,
}

impl RuleSet {
    fn new(guarded: u64, scopes: u64) -> io::Result<Self> {
        // The kernel's `landlock_ruleset_attr`: rights on files, rights on ports, and scopes.
        let request = [guarded | MOVE_BETWEEN_FOLDERS, 0, scopes];
        // SAFETY: the size is that of the request.
        let handle = unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, &request, size_of_val(&request), 0)
        };
        // SAFETY: the call has just opened this file.
        let set =
            Self { handle: unsafe { OwnedFd::from_raw_fd(checked(handle)?) }, guarded: request[0] };
        if guarded & MOVE_BETWEEN_FOLDERS == 0 {
            // Every rule set forbids moving files between folders unless it grants that.
            set.grant(Path::new("/"), MOVE_BETWEEN_FOLDERS)?;
        }
        Ok(set)
    }

    /// Landlock cannot take a right away again further down. So a folder that holds an exception gets only the rights
    /// that the exception has, and its other entries get theirs one by one.
    fn grant_around_exceptions(
        &self,
        path: &Path,
        access: Access,
        rules: &Rules,
    ) -> io::Result<()> {
        let after = rules.0.range::<Path, _>((Bound::Excluded(path), Bound::Unbounded));
        let below: Vec<_> = after.take_while(|(other, _)| other.starts_with(path)).collect();
        let least = below.iter().map(|(_, access)| **access).fold(access, Access::min);
        match least {
            Access::Hidden => {}
            Access::Read => self.grant(path, READ)?,
            Access::Write => self.grant(path, EVERYTHING)?,
        }
        if least == access {
            return Ok(());
        }
        let listed = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        // A folder such as /home may let its entries be used but not listed.
        let known = below
            .iter()
            .filter_map(|(other, _)| other.ancestors().find(|above| above.parent() == Some(path)));
        let entries: BTreeSet<PathBuf> = listed.chain(known.map(Path::to_owned)).collect();
        let mut others = entries.iter().filter(|entry| !rules.0.contains_key(*entry));
        others.try_for_each(|entry| self.grant_around_exceptions(entry, access, rules))
    }

    /// Grants nothing for a path that cannot be reached, or for a link, whose target has rights of its own.
    fn grant(&self, path: &Path, rights: u64) -> io::Result<()> {
        #[repr(C, packed)]
        struct Rule(u64, i32);
        const BENEATH_PATH: u32 = 1;

        let Ok(file) = mounts::handle(path, OFlags::NOFOLLOW) else { return Ok(()) };
        let possible =
            match rustix::fs::fstat(&file).map(|status| FileType::from_raw_mode(status.st_mode)) {
                Ok(FileType::Directory) => EVERYTHING,
                Ok(FileType::Symlink) | Err(_) => 0,
                Ok(_) => ON_FILES,
            };
        let rule = Rule(rights & possible & self.guarded, file.as_raw_fd());
        if { rule.0 } != 0 {
            // SAFETY: the rule has the layout of the kernel's `landlock_path_beneath_attr`.
            checked(unsafe {
                libc::syscall(
                    libc::SYS_landlock_add_rule,
                    self.handle.as_raw_fd(),
                    BENEATH_PATH,
                    &rule,
                    0,
                )
            })?;
        }
        Ok(())
    }

    /// Binds the calling thread, and all that it starts, for good.
    pub fn enforce(self) -> io::Result<()> {
        rustix::thread::set_no_new_privs(true)?;
        // SAFETY: the call reads no memory.
        checked(unsafe {
            libc::syscall(libc::SYS_landlock_restrict_self, self.handle.as_raw_fd(), 0)
        })
        .map(drop)
    }
}

pub fn checked(returned: libc::c_long) -> io::Result<i32> {
    if returned < 0 { Err(io::Error::last_os_error()) } else { Ok(returned as i32) }
}
