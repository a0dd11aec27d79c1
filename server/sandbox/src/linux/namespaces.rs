//! Enters the namespaces that all commands of a sandbox share.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{Pid, WaitOptions};
use rustix::thread::UnshareFlags;

use crate::error::{Result, Step};
use crate::processes;

/// The next child of the calling process is the first of a new process namespace.
pub fn enter_namespaces(network: bool) -> Result<()> {
    let mut kinds = UnshareFlags::NEWUSER | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    kinds.set(UnshareFlags::NEWNET, !network);
    // Only a process that stays outside the user namespace may map more than one user into it.
    let me = rustix::process::getpid();
    let (mut entered, mut announce) = io::pipe().step("make a pipe")?;
    let announce_number = announce.as_raw_fd();
    let mapper = processes::fork(|| {
        // SAFETY: the mapper exits without returning to the code that owns this end.
        unsafe { libc::close(announce_number) };
        let mapped = entered.read_exact(&mut [0]).and_then(|()| map_users(me));
        mapped.map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0)
    })?;
    unshare(kinds).step("make namespaces")?;
    announce.write_all(&[0]).step("map users into the namespace")?;
    let ended = rustix::process::waitpid(Some(mapper), WaitOptions::empty())
        .step("map users into the namespace")?;
    match ended.and_then(|(_, status)| status.exit_status()).unwrap_or(libc::EINTR) {
        0 if network => Ok(()),
        0 => raise_loopback().step("bring up the private loopback"),
        code => Err(io::Error::from_raw_os_error(code)).step("map users into the namespace"),
    }
}

pub fn unshare(kinds: UnshareFlags) -> rustix::io::Result<()> {
    // SAFETY: the table of open files, which is what makes this call unsafe, is never among the kinds.
    unsafe { rustix::thread::unshare_unsafe(kinds) }
}

/// Everyone keeps their number. Root maps all users, so that it can still use their files.
fn map_users(process: Pid) -> io::Result<()> {
    let (user, group) = (rustix::process::geteuid(), rustix::process::getegid());
    let folder = format!("/proc/{}", process.as_raw_pid());
    fs::write(format!("{folder}/setgroups"), "deny")?;
    for (map, own) in [("uid_map", user.as_raw()), ("gid_map", group.as_raw())] {
        let file = format!("{folder}/{map}");
        if !user.is_root() || fs::write(&file, all_of(map)?).is_err() {
            fs::write(&file, format!("{own} {own} 1"))?;
        }
    }
    Ok(())
}

fn all_of(map: &str) -> io::Result<String> {
    let identity = |range: &str| {
        let mut numbers = range.split_whitespace();
        let (first, count) = (numbers.next()?, numbers.nth(1)?);
        Some(format!("{first} {first} {count}\n"))
    };
    Ok(fs::read_to_string(format!("/proc/self/{map}"))?.lines().filter_map(identity).collect())
}

fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeroes is a valid request.
    let mut request: libc::ifreq = unsafe { std::mem::zeroed() };
    request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
    request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK | libc::IFF_RUNNING) as _;
    // SAFETY: the request is of the type that this call reads.
    match unsafe { libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
