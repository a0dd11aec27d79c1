//! Judges the system calls that a filter cannot, because their meaning lies behind a pointer or a number.
//!
//! An allowed call then reads its arguments again, so a program that changes them in between gets through. This stops
//! carelessness, and the kernel's own guards are used wherever there are any.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use rustix::fs::{OFlags, StatVfsMountFlags};
use rustix::io::Errno;

use super::filter::{METADATA_CALLS, SIGNAL_CALLS, Target, Unguarded};
use super::mounts;
use super::ports::Listeners;
use crate::processes::{self, Process};
use crate::rules::{Access, Rules};

type Verdict = Result<(), Errno>;

pub struct Supervisor {
    pub unguarded: Unguarded,
    /// Where a command may write. With no rules, that is wherever the mount is not read-only.
    pub rules: Option<Rules>,
    pub listeners: Listeners,
    /// The process whose children are the sandbox's runners.
    pub holder: i32,
}

impl Supervisor {
    /// If this ever returns, the kernel refuses every call that it would have asked about.
    pub fn serve(&self, questions: &OwnedFd) {
        loop {
            // SAFETY: all zeroes is a valid question, and the kernel wants it so.
            let mut question: libc::seccomp_notif = unsafe { std::mem::zeroed() };
            // SAFETY: the question is of the type that this call writes.
            if unsafe {
                libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut question)
            } != 0
            {
                match std::io::Error::last_os_error().raw_os_error() {
                    Some(libc::EINTR | libc::ENOENT) if !is_deserted(questions) => continue,
                    _ => return,
                }
            }
            let call = Call {
                thread: question.pid,
                number: question.data.nr.into(),
                arguments: question.data.args,
            };
            let (error, flags) = match self.judge(&call) {
                Ok(()) => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Err(error) => (-error.raw_os_error(), 0),
            };
            let answer = libc::seccomp_notif_resp { id: question.id, val: 0, error, flags };
            // SAFETY: the answer is of the type that this call reads.
            unsafe { libc::ioctl(questions.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
        }
    }

    fn judge(&self, call: &Call) -> Verdict {
        let first = call.arguments[0] as i32;
        match call.number {
            libc::SYS_connect => self.judge_connection(call),
            libc::SYS_listen => {
                self.listeners
                    .add(fs::metadata(call.open_file(first)).map_err(|_| Errno::BADF)?.ino());
                Ok(())
            }
            number if number == libc::SYS_kill || SIGNAL_CALLS.contains(&number) => {
                self.judge_signal(first)
            }
            number => {
                let (_, target) = METADATA_CALLS
                    .iter()
                    .find(|(known, _)| *known == number)
                    .ok_or(Errno::NOSYS)?;
                self.judge_write(&call.target(*target)?)
            }
        }
    }

    fn judge_connection(&self, call: &Call) -> Verdict {
        let length = (call.arguments[2] as u32 as usize).min(size_of::<libc::sockaddr_storage>());
        let address = call.read(call.arguments[1], length)?;
        let (family, rest) = address.split_first_chunk().ok_or(Errno::INVAL)?;
        let admit = |host: Option<IpAddr>| {
            let (host, port) = host.zip(rest.first_chunk()).ok_or(Errno::INVAL)?;
            self.listeners.admit(SocketAddr::new(host, u16::from_be_bytes(*port)))
        };
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_UNIX if rest.first() == Some(&0) && self.unguarded.abstract_sockets => {
                Err(Errno::PERM)
            }
            libc::AF_UNIX if rest.first() != Some(&0) && self.unguarded.socket_files => {
                self.judge_write(&call.resolve(libc::AT_FDCWD, &path_in(rest), OFlags::empty())?)
            }
            libc::AF_INET if self.unguarded.ports => {
                admit(bytes_at::<4>(&address, 4).map(IpAddr::from))
            }
            libc::AF_INET6 if self.unguarded.ports => {
                admit(bytes_at::<16>(&address, 8).map(IpAddr::from))
            }
            _ => Ok(()),
        }
    }

    /// `target` is as for `kill`: a process, 0 for the caller's group, -1 for everyone, or minus a group.
    fn judge_signal(&self, target: i32) -> Verdict {
        let process = match target {
            0 => return Ok(()),
            -1 => return Err(Errno::PERM),
            1.. => processes::find(target),
            // A group never spans two sessions, so one member speaks for all.
            _ => processes::all().find(|process| process.group == target.wrapping_neg()),
        };
        let parent = |process: &Process| processes::find(process.parent);
        let mut ancestors = std::iter::successors(parent(&process.ok_or(Errno::SRCH)?), parent);
        if ancestors.any(|ancestor| ancestor.parent == self.holder) {
            Ok(())
        } else {
            Err(Errno::PERM)
        }
    }

    fn judge_write(&self, file: &OwnedFd) -> Verdict {
        let is_writable = match &self.rules {
            Some(rules) => {
                let path = fs::read_link(mounts::path_to(file)).map_err(|_| Errno::ACCESS)?;
                // Pipes and files in memory are in no folder.
                path.is_relative()
                    || rules.at(&path) == Access::Write
                    || rustix::fs::fstat(file)?.st_nlink == 0
            }
            None => !rustix::fs::fstatvfs(file)?.f_flag.contains(StatVfsMountFlags::RDONLY),
        };
        if is_writable { Ok(()) } else { Err(Errno::ACCESS) }
    }
}

/// Whether every process under the filter has ended.
fn is_deserted(questions: &OwnedFd) -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let mut polled = [PollFd::new(questions, PollFlags::IN)];
    poll(&mut polled, Some(&Timespec::default())).is_ok()
        && polled[0].revents().contains(PollFlags::HUP)
}

struct Call {
    thread: u32,
    number: libc::c_long,
    arguments: [u64; 6],
}

impl Call {
    /// Reads the caller's memory. The result is shorter where that memory ends.
    fn read(&self, address: u64, length: usize) -> Result<Vec<u8>, Errno> {
        let memory = File::open(format!("/proc/{}/mem", self.thread)).map_err(|_| Errno::ACCESS)?;
        let mut bytes = vec![0; length];
        let count = memory.read_at(&mut bytes, address).map_err(|_| Errno::FAULT)?;
        bytes.truncate(count);
        Ok(bytes)
    }

    fn open_file(&self, number: i32) -> PathBuf {
        match number {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.thread).into(),
            _ => format!("/proc/{}/fd/{number}", self.thread).into(),
        }
    }

    fn target(&self, target: Target) -> Result<OwnedFd, Errno> {
        let path = |position: usize| match self.arguments[position] {
            0 => Ok(PathBuf::new()),
            address => self.read(address, libc::PATH_MAX as usize).map(|bytes| path_in(&bytes)),
        };
        let first = self.arguments[0] as i32;
        match target {
            Target::Path => self.resolve(libc::AT_FDCWD, &path(0)?, OFlags::empty()),
            Target::Link => self.resolve(libc::AT_FDCWD, &path(0)?, OFlags::NOFOLLOW),
            Target::Open => self.resolve(first, Path::new(""), OFlags::empty()),
            Target::At(flags) => {
                let stops_at_link = flags
                    .is_some_and(|at| self.arguments[at] as i32 & libc::AT_SYMLINK_NOFOLLOW != 0);
                self.resolve(
                    first,
                    &path(1)?,
                    if stops_at_link { OFlags::NOFOLLOW } else { OFlags::empty() },
                )
            }
        }
    }

    /// Finds a path as the caller would. An empty one means the open file `from` itself.
    fn resolve(&self, from: i32, path: &Path, flags: OFlags) -> Result<OwnedFd, Errno> {
        let found = if path.as_os_str().is_empty() {
            mounts::handle(&self.open_file(from), OFlags::empty())
        } else if let Ok(own) =
            path.strip_prefix("/proc/self").or_else(|_| path.strip_prefix("/proc/thread-self"))
        {
            mounts::handle(&Path::new("/proc").join(self.thread.to_string()).join(own), flags)
        } else {
            mounts::handle(&self.open_file(from).join(path), flags)
        };
        found.map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::ACCESS))
    }
}

fn path_in(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into()
}

fn bytes_at<const COUNT: usize>(bytes: &[u8], offset: usize) -> Option<[u8; COUNT]> {
    bytes.get(offset..)?.first_chunk().copied()
}
