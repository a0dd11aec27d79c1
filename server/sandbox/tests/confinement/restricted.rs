//! Machines that refuse part of what a sandbox needs. Each is made in namespaces of the test's own.

use std::process::Command;

use ocmcp_sandbox::{Error, Mechanism, Sandbox, probe};

use crate::machine::{Machine, Setting};

/// Tells whether this is the run inside the namespaces. Otherwise it makes that run, which must pass.
fn is_in_own_namespaces(test: &str) -> bool {
    const INSIDE: &str = "SANDBOX_TEST_IN_OWN_NAMESPACES";
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let mut command = Command::new("unshare");
    command.arg("-Urm").arg(std::env::current_exe().unwrap()).arg(test).env(INSIDE, "1");
    let output = command.output().expect("this test needs unshare");
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    false
}

/// As in a container, namespaces can be made here, but a new /proc cannot be mounted in them.
pub fn refused_mounts_lead_to_landlock(setting: Setting) {
    if is_in_own_namespaces("refused_mounts_lead_to_landlock") {
        let machine = Machine::new(setting);
        machine.outside("mount --bind /dev/null /proc/version");
        let scratch = machine.state.join("run");
        assert_eq!(probe(None, &scratch), Ok(Mechanism::Landlock));
        let error = probe(Some(Mechanism::Namespaces), &scratch).unwrap_err();
        assert!(error.to_string().contains("could not mount /proc"), "{error}");
        let too_old =
            Sandbox::start_with_landlock_up_to(2, Mechanism::Landlock, &machine.read_only());
        assert!(matches!(too_old, Err(Error::Unavailable(_))));
    }
}

pub fn a_project_with_a_mount_inside_is_worked_in_place(setting: Setting) {
    if is_in_own_namespaces("a_project_with_a_mount_inside_is_worked_in_place") {
        let machine = Machine::new(setting);
        machine.outside("mount -t tmpfs volume data; echo volume > data/db");
        let refused = Sandbox::start(setting.mechanism, &machine.in_copy()).err();
        assert!(
            matches!(&refused, Some(Error::Setup(cause)) if cause.contains("has a mount inside")),
            "{refused:?}"
        );
        assert_eq!(machine.start(&machine.in_place()).run("cat data/db; rm data/db"), "volume");
        assert_eq!(machine.outside("cat data/db; umount data"), "volume");
    }
}
