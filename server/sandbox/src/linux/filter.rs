//! The seccomp filter: the system calls that are refused, and those that wait for the supervisor's verdict.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{c_long, sock_filter};

use super::landlock::checked;

/// What neither namespaces nor this kernel's Landlock keep a command from, so that the supervisor has to.
#[derive(Clone, Copy)]
pub struct Unguarded {
    pub socket_files: bool,
    pub abstract_sockets: bool,
    /// The machine's network, when the policy closes it.
    pub ports: bool,
    /// The sandbox's own helper processes, which `kill` could reach.
    pub helpers: bool,
    /// Every other process of the user.
    pub processes: bool,
    /// The modes, owners, times and attributes of files.
    pub metadata: bool,
}

/// Which arguments of a call name the file that it changes.
#[derive(Clone, Copy)]
pub enum Target {
    Path,
    Link,
    Open,
    /// A folder and a path in it, and the position of the flags if there are any.
    At(Option<usize>),
}

// These calls are newer than the `libc` crate's tables, and have the same numbers on every processor.
const FCHMODAT2: c_long = 452;
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;

pub const METADATA_CALLS: &[(c_long, Target)] = &[
    (libc::SYS_fchmod, Target::Open),
    (libc::SYS_fchmodat, Target::At(None)),
    (FCHMODAT2, Target::At(Some(3))),
    (libc::SYS_fchown, Target::Open),
    (libc::SYS_fchownat, Target::At(Some(4))),
    (libc::SYS_utimensat, Target::At(Some(3))),
    (libc::SYS_setxattr, Target::Path),
    (libc::SYS_lsetxattr, Target::Link),
    (libc::SYS_fsetxattr, Target::Open),
    (SETXATTRAT, Target::At(Some(2))),
    (libc::SYS_removexattr, Target::Path),
    (libc::SYS_lremovexattr, Target::Link),
    (libc::SYS_fremovexattr, Target::Open),
    (REMOVEXATTRAT, Target::At(Some(2))),
    (FILE_SETATTR, Target::At(Some(4))),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, Target::Link),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, Target::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, Target::At(None)),
];

/// Besides `kill`, the calls that signal the process or thread in their first argument.
pub const SIGNAL_CALLS: [c_long; 4] =
    [libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo];

const ALLOW: u32 = libc::SECCOMP_RET_ALLOW;
const ASK: u32 = libc::SECCOMP_RET_USER_NOTIF;

const fn refuse(code: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | code as u32
}

/// An argument's position, the bits of it that count, and the value that they must have.
type Condition = (u32, i32, i32);

const fn is(position: u32, value: i32) -> Condition {
    (position, !0, value)
}

const fn socket_type(kind: i32) -> Condition {
    (1, 0xf, kind)
}

/// Binds the calling thread and all that it starts. Returns the handle on which the supervisor is asked, if it ever is.
pub fn install(unguarded: Unguarded) -> io::Result<Option<OwnedFd>> {
    let mut filter = Filter::new()?;
    // io_uring would make calls that no filter sees, and the kernel's keyrings hold the user's keys.
    for call in
        [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key]
    {
        filter.on(call, &[], refuse(libc::ENOSYS));
    }
    filter.on(libc::SYS_ioctl, &[is(1, libc::TIOCSTI as i32)], refuse(libc::EPERM));
    filter.guard_sockets(unguarded);
    if unguarded.helpers {
        filter.on(libc::SYS_kill, &[], ASK);
    }
    if unguarded.processes {
        SIGNAL_CALLS.into_iter().for_each(|call| filter.on(call, &[], ASK));
        filter.on(libc::SYS_pidfd_send_signal, &[], refuse(libc::ENOSYS));
    }
    if unguarded.metadata {
        METADATA_CALLS.iter().for_each(|(call, _)| filter.on(*call, &[], ASK));
        filter.on(libc::SYS_ioctl, &[is(1, libc::FS_IOC_SETFLAGS as i32)], refuse(libc::EPERM));
    }
    filter.enforce()
}

/// A program in the kernel's filter language. The first rule that fits a call decides.
struct Filter(Vec<sock_filter>);

const LOAD: u32 = libc::BPF_LD | libc::BPF_W | libc::BPF_ABS;
const MASK: u32 = libc::BPF_ALU | libc::BPF_AND | libc::BPF_K;
const IF_EQUAL: u32 = libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K;
const IF_AT_LEAST: u32 = libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K;
const RETURN: u32 = libc::BPF_RET | libc::BPF_K;

// Offsets in the kernel's `seccomp_data`.
const CALL: u32 = 0;
const PROCESSOR: u32 = 4;
const ARGUMENTS: u32 = 16;

impl Filter {
    /// Starts by refusing the calls of other instruction sets, whose numbers mean other things.
    fn new() -> io::Result<Self> {
        const FIRST_X32_CALL: u32 = 0x4000_0000;
        let processor = match std::env::consts::ARCH {
            "x86_64" => 0xc000_003e,
            "aarch64" => 0xc000_00b7,
            other => {
                return Err(io::Error::other(format!("there is no filter for {other} processors")));
            }
        };
        let mut filter = Self(Vec::new());
        filter.push(LOAD, PROCESSOR, 0);
        filter.push(IF_EQUAL, processor, 2);
        filter.push(LOAD, CALL, 0);
        filter.push(IF_AT_LEAST, FIRST_X32_CALL, 1);
        filter.push(RETURN, refuse(libc::ENOSYS), 0);
        Ok(filter)
    }

    fn push(&mut self, code: u32, value: u32, skipped_if_false: usize) {
        self.0.push(sock_filter { code: code as u16, jt: 0, jf: skipped_if_false as u8, k: value });
    }

    fn on(&mut self, call: c_long, conditions: &[Condition], action: u32) {
        self.push(LOAD, CALL, 0);
        self.push(IF_EQUAL, call as u32, 3 * conditions.len() + 1);
        for (index, (position, bits, value)) in conditions.iter().enumerate() {
            self.push(LOAD, ARGUMENTS + 8 * position, 0);
            self.push(MASK, *bits as u32, 0);
            self.push(IF_EQUAL, *value as u32, 3 * (conditions.len() - index - 1) + 1);
        }
        self.push(RETURN, action, 0);
    }

    fn guard_sockets(&mut self, unguarded: Unguarded) {
        let unix = is(0, libc::AF_UNIX);
        if unguarded.socket_files {
            // A datagram reaches a socket with no `connect` for the supervisor to judge.
            self.on(libc::SYS_socket, &[unix, socket_type(libc::SOCK_DGRAM)], refuse(libc::EACCES));
            self.on(libc::SYS_socket, &[unix, socket_type(libc::SOCK_RAW)], refuse(libc::EACCES));
        }
        self.on(libc::SYS_socket, &[unix], ALLOW);
        self.on(libc::SYS_socket, &[is(0, libc::AF_NETLINK), is(2, libc::NETLINK_ROUTE)], ALLOW);
        for family in [is(0, libc::AF_INET), is(0, libc::AF_INET6)] {
            for protocol in [0, libc::IPPROTO_TCP] {
                self.on(
                    libc::SYS_socket,
                    &[family, socket_type(libc::SOCK_STREAM), is(2, protocol)],
                    ALLOW,
                );
            }
            self.on(
                libc::SYS_socket,
                &[family],
                if unguarded.ports { refuse(libc::EACCES) } else { ALLOW },
            );
        }
        // Some other families, such as the one that reaches a virtual machine's host, ignore namespaces.
        self.on(libc::SYS_socket, &[], refuse(libc::EAFNOSUPPORT));

        if unguarded.ports {
            self.on(libc::SYS_listen, &[], ASK);
            // TCP Fast Open connects as it sends.
            for (call, flags) in
                [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)]
            {
                self.on(
                    call,
                    &[(flags, libc::MSG_FASTOPEN, libc::MSG_FASTOPEN)],
                    refuse(libc::EOPNOTSUPP),
                );
            }
        }
        if unguarded.ports || unguarded.socket_files || unguarded.abstract_sockets {
            self.on(libc::SYS_connect, &[], ASK);
        }
    }

    fn enforce(mut self) -> io::Result<Option<OwnedFd>> {
        self.push(RETURN, ALLOW, 0);
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        let install = |flags: libc::c_ulong| {
            // Without this flag, older kernels slow a filtered program down to guard it against speculation.
            let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: the program points to as many instructions as it says.
            checked(unsafe {
                libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
            })
        };
        if !self
            .0
            .iter()
            .any(|instruction| instruction.code == RETURN as u16 && instruction.k == ASK)
        {
            return install(0).map(|_| None);
        }
        // Kernels before 5.19 lack the flag that keeps a signal from interrupting a call while it is judged.
        let asking = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        let handle = install(asking | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
            .or_else(|_| install(asking))?;
        // SAFETY: the call has just opened this file.
        Ok(Some(unsafe { OwnedFd::from_raw_fd(handle) }))
    }
}
