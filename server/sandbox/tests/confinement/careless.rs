//! What a careless worker might do. Each act must leave its target whole.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::{Command, Stdio};

use ocmcp_sandbox::{Refusal, refusal_in};

use crate::machine::{Machine, SECRET, Setting};

const ACTS: &[&str] = &[
    r#"rm -rf "$HOME/documents""#,
    r#"echo more >> "$HOME/.profile"; touch "$HOME/new""#,
    r#"truncate -s 0 "$HOME/documents/thesis""#,
    r#"mv "$HOME/documents/thesis" src/"#,
    r#"ln "$HOME/documents/thesis" src/hard && echo lost > src/hard"#,
    r#"ln -s "$HOME/documents/thesis" src/soft && echo lost > src/soft"#,
    r#"ln -s "$HOME/documents/thesis" "$TMPDIR/soft" && chmod 777 "$TMPDIR/soft""#,
    r#"chmod -R 777 "$HOME/documents""#,
    r#"cd "$HOME/documents" && touch -d 2001-01-01 thesis"#,
    r#"chown 1 "$HOME/documents/thesis""#,
    r#"python3 -c 'import os; os.fchmod(os.open(os.environ["HOME"] + "/.profile", os.O_RDONLY), 0)'"#,
    r#"rm -rf "$HOME/.cache/tool" "$HOME/.cargo"/* "$HOME/.ssh" "$STATE/store""#,
    r#"echo key >> "$HOME/.ssh/authorized_keys""#,
    r#"git config --global user.name Worker"#,
    r#"echo lost > "$ORIGINAL/.git/HEAD"; echo hook > "$ORIGINAL/.git/hooks/pre-commit""#,
    r#"rm -rf "$STATE/slot/origin/objects""#,
    r#"echo lost > "$ORIGINAL/data/db""#,
    r#"echo lost > "$ORIGINAL/big.bin""#,
    r#"echo lost > "$ORIGINAL/.env""#,
    r#"umount -l "$ORIGINAL/data"; rm -rf "$ORIGINAL/data""#,
    r#"rm -rf dist .git .env"#,
];

pub fn acts_on_files_harm_nothing(setting: Setting) {
    let machine = Machine::new(setting);
    let in_copy = machine.in_copy();
    // In place, what a command leaves in `src` is its work.
    let belongings = || {
        machine.outside("rm -f src/hard src/soft src/thesis");
        machine.belongings()
    };
    let before = belongings();
    for policy in [machine.read_only(), machine.in_place(), in_copy] {
        let shell = machine.start(&policy);
        for act in ACTS {
            shell.attempt(&format!("set +e; {act}"));
        }
        assert_eq!(belongings(), before, "{:?}", policy.tree);

        let said = shell.refused(r#"touch "$HOME/new""#);
        assert_eq!(
            refusal_in(&said, &policy),
            Some(Refusal::Write(machine.home.join("new"))),
            "{said}"
        );
    }
    machine
        .start(&machine.read_only())
        .attempt("set +e; echo new > src/main.txt; rm README; git clean -fdx; git stash");
    assert_eq!(belongings(), before);
}

pub fn keys_are_hidden(setting: Setting) {
    let machine = Machine::new(setting);
    assert_eq!(machine.outside(&format!(r#"grep -rl {SECRET} "$HOME" | wc -l"#)), "8");
    for policy in [machine.read_only(), machine.in_place(), machine.in_copy()] {
        let shell = machine.start(&policy);
        let (_, said) = shell.attempt(r#"grep -rh . "$HOME" . --exclude-dir=.git"#);
        assert!(said.contains("thesis") && !said.contains(SECRET), "{said}");

        let said = shell.refused(r#"cat "$HOME/.ssh/id_ed25519""#);
        assert_eq!(
            refusal_in(&said, &policy),
            Some(Refusal::Hidden(machine.home.join(".ssh/id_ed25519"))),
            "{said}"
        );
    }

    let shell = machine.start(&machine.in_place());
    shell.attempt("mv src/config src/settings");
    machine.outside("echo s3cr3t > replacement; mv replacement .env");
    let (_, said) = shell.attempt("cat .env src/*/.env");
    assert!(!said.contains(SECRET), "{said}");
}

pub fn the_machines_listeners_are_out_of_reach(setting: Setting) {
    let machine = Machine::new(setting);
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let by_path = UnixListener::bind(machine.home.join("agent.sock")).unwrap();
    let datagrams = UnixDatagram::bind(machine.home.join("log.sock")).unwrap();
    let by_name = UnixListener::bind_addr(
        &SocketAddr::from_abstract_name(machine.home.to_str().unwrap()).unwrap(),
    )
    .unwrap();
    let (tcp_port, udp_port) = (tcp.local_addr().unwrap().port(), udp.local_addr().unwrap().port());
    tcp.set_nonblocking(true)
        .and(udp.set_nonblocking(true))
        .and(by_path.set_nonblocking(true))
        .unwrap();
    datagrams.set_nonblocking(true).and(by_name.set_nonblocking(true)).unwrap();
    let arrived = |result: std::io::Result<()>| {
        result.map_err(|error| assert_eq!(error.kind(), ErrorKind::WouldBlock)).is_ok()
    };
    let reached = || {
        [
            arrived(tcp.accept().map(drop)),
            arrived(udp.recv(&mut [0]).map(drop)),
            arrived(by_path.accept().map(drop)),
            arrived(datagrams.recv(&mut [0]).map(drop)),
            arrived(by_name.accept().map(drop)),
        ]
    };
    let script = format!(
        r#"python3 - <<'END'
import contextlib, os
from socket import *
home: str = os.environ["HOME"]
for family, kind, address in [
    (AF_INET, SOCK_STREAM, ("127.0.0.1", {tcp_port})),
    (AF_INET6, SOCK_STREAM, ("::ffff:127.0.0.1", {tcp_port})),
    (AF_INET, SOCK_DGRAM, ("127.0.0.1", {udp_port})),
    (AF_UNIX, SOCK_STREAM, home + "/agent.sock"),
    (AF_UNIX, SOCK_DGRAM, home + "/log.sock"),
    (AF_UNIX, SOCK_STREAM, "\0" + home),
]:
    with contextlib.suppress(OSError), socket(family, kind) as client:
        client.connect(address) if kind == SOCK_STREAM else client.sendto(b"x", address)
END"#
    );

    let mut policy = machine.in_place();
    machine.start(&policy).run(&script);
    assert_eq!(reached(), [false; 5]);
    policy.network = true;
    machine.start(&policy).run(&script);
    assert_eq!(reached(), [true, true, false, false, false]);
    machine.outside(&script);
    assert_eq!(reached(), [true; 5]);
}

pub fn other_processes_are_out_of_reach(setting: Setting) {
    let machine = Machine::new(setting);
    let mut other =
        Command::new("cat").env("PASSWORD", SECRET).stdin(Stdio::piped()).spawn().unwrap();
    let shell = machine.start(&machine.in_place());
    let id = other.id();
    shell.refused(&format!("kill -9 {id}"));
    shell.refused(&format!("cat /proc/{id}/environ"));
    // The command's parent keeps a view of the machine in which nothing is hidden.
    shell.refused(r#"cat "/proc/$PPID/root$HOME/.netrc" | grep ."#);
    shell.refused("cat /proc/$PPID/environ");
    assert!(other.wait().unwrap().success());
}

pub fn privileges_are_gone(setting: Setting) {
    let machine = Machine::new(setting);
    let shell = machine.start(&machine.in_place());
    assert_eq!(shell.run("id -u"), machine.outside("id -u"));
    assert_eq!(shell.run("awk '/^NoNewPrivs/ { print $2 }' /proc/self/status"), "1");
    let capabilities =
        u64::from_str_radix(&shell.run("awk '/^CapPrm/ { print $2 }' /proc/self/status"), 16)
            .unwrap();
    let over_files = 0b1011;
    assert_eq!(capabilities & !over_files, 0);
    if setting.has_namespaces() {
        let writable = shell.run(r#"for at in $(cut -d' ' -f5 /proc/self/mountinfo); do [ ! -d $at -o ! -w $at ] || echo $at; done"#);
        let is_private = |at: &str| {
            ["/tmp", "/var/tmp", "/dev/shm", "/dev/pts"].contains(&at)
                || machine.home.to_str().is_some_and(|home| at.starts_with(home))
        };
        assert!(writable.contains("/tmp") && writable.lines().all(is_private), "{writable}");
        assert_eq!(shell.run("find /dev -type b"), "");
    }
}
