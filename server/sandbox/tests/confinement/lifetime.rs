//! How commands and sandboxes end.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use ocmcp_sandbox::{Mechanism, Policy, Sandbox, Tree};

use crate::machine::{Machine, Setting, wait_until};

/// Leaves a process in a session of its own, whose parent is gone. It holds a lock on README for as long as it lives.
const LEAVE_DAEMON: &str =
    "exec 9< README; flock 9; (setsid sleep 600 > /dev/null 2>&1 &); echo ready";

fn daemon_lives(machine: &Machine) -> bool {
    File::open(machine.project.join("README")).unwrap().try_lock_shared().is_err()
}

fn spawn_until_ready(command: &mut Command) -> Child {
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child
}

pub fn streams_and_endings_pass_through(setting: Setting) {
    let machine = Machine::new(setting);
    let shell = machine.start(&machine.in_place());
    let mut command = shell.command("cat; echo \"${PASSWORD-unset}\" > /dev/stderr; exit 7");
    command
        .env("PASSWORD", "the caller's")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    child.stdin.as_ref().unwrap().write_all(b"input").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), &*output.stdout, &*output.stderr),
        (Some(7), &b"input"[..], &b"unset\n"[..])
    );

    assert_eq!(shell.command("kill -TERM $$").status().unwrap().signal(), Some(15));
    assert_eq!(shell.run("ls /proc/self/fd | xargs"), "0 1 2 3");

    let mut child = spawn_until_ready(
        &mut shell.command("trap 'exit 3' TERM; echo ready; while :; do sleep 0.05 & wait; done"),
    );
    machine.outside(&format!("kill -TERM {}", child.id()));
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

pub fn a_server_serves_later_commands(setting: Setting) {
    let machine = Machine::new(setting);
    let shell = machine.start(&machine.in_copy());
    let server = r#"const make = () => require("http").createServer((_, reply) => reply.end("served"));
        make().listen("own"); make().listen(0, function () { console.log(this.address().port) })"#;
    let port = shell.run(&format!(
        r#"cd "$TMPDIR"; node -e '{server}' > port 2>&1 & echo $! > id; until [ -s port ]; do sleep 0.02; done; cat port"#
    ));
    let fetch = format!("curl -sS http://127.0.0.1:{port}");
    assert_eq!(shell.run(&fetch), "served");
    machine.start(&machine.read_only()).refused(&fetch);
    assert_eq!(shell.run(r#"cd "$TMPDIR"; curl -sS --unix-socket own http://localhost"#), "served");
    shell.run(
        r#"id=$(cat "$TMPDIR/id"); kill $id; while kill -0 $id 2> /dev/null; do sleep 0.02; done"#,
    );
}

pub fn every_process_ends(setting: Setting) {
    let machine = Machine::new(setting);
    let shell = machine.start(&machine.in_place());
    shell.run(r#"echo kept > "$TMPDIR/note""#);

    let mut running = spawn_until_ready(&mut shell.command(&format!("{LEAVE_DAEMON}; sleep 600")));
    assert!(daemon_lives(&machine));
    running.kill().unwrap();
    running.wait().unwrap();
    wait_until("a killed command's daemon ended", || !daemon_lives(&machine));

    shell.run(LEAVE_DAEMON);
    let mut running = spawn_until_ready(&mut shell.command("echo ready; sleep 600"));
    assert!(daemon_lives(&machine));
    shell.sandbox.stop_processes().unwrap();
    assert!(!daemon_lives(&machine));
    assert_eq!(running.wait().unwrap().signal(), Some(9));
    assert_eq!(shell.run(r#"cat "$TMPDIR/note""#), "kept");

    shell
        .run(&format!(r#"mkdir -p "$TMPDIR/locked/in"; chmod 0 "$TMPDIR/locked"; {LEAVE_DAEMON}"#));
    assert!(daemon_lives(&machine));
    drop(shell);
    assert!(!daemon_lives(&machine));
}

pub fn killing_the_owner_ends_everything(setting: Setting) {
    let machine = Machine::new(setting);
    let mut owner = Command::new("/proc/self/exe");
    owner
        .args([OWN, setting.mechanism.name()])
        .arg(&machine.project)
        .arg(machine.state.join("run"));
    let mut owner = spawn_until_ready(owner.stdin(Stdio::piped()).process_group(0));
    assert!(daemon_lives(&machine));
    machine.outside(&format!("kill -KILL -- -{}", owner.id()));
    assert_eq!(owner.wait().unwrap().signal(), Some(9));
    wait_until("the daemon ended", || !daemon_lives(&machine));
}

pub fn only_abandoned_folders_are_removed(setting: Setting) {
    let machine = Machine::new(setting);
    let (abandoned, unknown) =
        (machine.state.join("run/abandoned"), machine.state.join("run/unknown"));
    [&abandoned, &unknown].into_iter().try_for_each(fs::create_dir_all).unwrap();
    std::os::unix::net::UnixListener::bind(abandoned.join("door")).unwrap();
    let living = machine.start(&machine.read_only());
    drop(machine.start(&machine.read_only()));
    wait_until("the abandoned folder went", || !abandoned.exists());
    assert_eq!(living.run("cat README"), "readme");
    fs::remove_dir(unknown).expect("a folder that no sandbox made must stay");
}

const OWN: &str = "--own-a-sandbox";

pub fn be_the_owner_if_asked() {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, role, mechanism, root, scratch] = arguments.as_slice() else { return };
    if role == OWN {
        let mut policy = Policy::new(Tree::ReadOnly { root: root.into() }, PathBuf::from(scratch));
        policy.environment.push(("PATH".into(), "/usr/bin:/bin".into()));
        let sandbox = Sandbox::start(Mechanism::named(mechanism).unwrap(), &policy).unwrap();
        sandbox.command(["bash", "-ec", LEAVE_DAEMON]).current_dir(root).status().unwrap();
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        std::process::exit(0);
    }
}
