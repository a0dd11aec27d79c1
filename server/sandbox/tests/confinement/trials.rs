//! Runs each test under each mechanism, on this kernel and as on an older one, and also as a user who is not root.

use std::os::unix::process::CommandExt;
use std::process::Command;

use libtest_mimic::{Arguments, Trial};
use ocmcp_sandbox::Mechanism::{Landlock, Namespaces};

use crate::machine::{NOBODY, Setting, is_root};
use crate::{careless, files, lifetime, ordinary, restricted};

type Test = (&'static str, fn(Setting));

macro_rules! tests {
    ($($test:path),* $(,)?) => { &[$((stringify!($test), $test)),*] };
}

/// The tests of what an older kernel guards in another way.
const ON_EVERY_KERNEL: &[Test] = tests![
    careless::acts_on_files_harm_nothing,
    careless::the_machines_listeners_are_out_of_reach,
    careless::other_processes_are_out_of_reach,
    ordinary::listeners_of_its_own_work,
    lifetime::a_server_serves_later_commands,
];

const ON_THIS_KERNEL: &[Test] = tests![
    careless::keys_are_hidden,
    careless::privileges_are_gone,
    files::a_copy_stands_in_for_the_project,
    files::the_project_may_be_on_another_file_system,
    files::a_copys_git_settings_stay_as_they_are,
    files::git_objects_can_be_borrowed_without_a_link,
    files::edits_from_outside_are_seen,
    files::work_in_place_spares_what_is_ignored,
    files::exceptions_are_honoured,
    files::a_failed_step_runs_nothing,
    lifetime::streams_and_endings_pass_through,
    lifetime::every_process_ends,
    lifetime::only_abandoned_folders_are_removed,
    lifetime::killing_the_owner_ends_everything,
    ordinary::shell_and_git_work,
    ordinary::python_imports_the_copy,
    ordinary::npm_test_works,
    ordinary::the_probe_accepts_it,
];

/// Another user may not be able to read the toolchain, and only root can use the files of others.
const AS_THIS_USER: &[Test] =
    tests![ordinary::cargo_stays_warm, files::files_of_other_users_keep_their_rights];

const ONCE: &[Test] = tests![
    restricted::refused_mounts_lead_to_landlock,
    restricted::a_project_with_a_mount_inside_is_worked_in_place
];

pub fn run() {
    lifetime::be_the_owner_if_asked();

    let settings = [
        ("namespaces", Setting { mechanism: Namespaces, landlock: u32::MAX }),
        ("landlock", Setting { mechanism: Landlock, landlock: u32::MAX }),
        ("namespaces_without_landlock", Setting { mechanism: Namespaces, landlock: 0 }),
        ("landlock_4", Setting { mechanism: Landlock, landlock: 4 }),
    ];
    let mut trials = Vec::new();
    for (label, setting) in settings {
        let is_this_kernel = setting.landlock == u32::MAX;
        let groups = [
            (ON_EVERY_KERNEL, true, true),
            (ON_THIS_KERNEL, is_this_kernel, true),
            (AS_THIS_USER, is_this_kernel, false),
            (ONCE, is_this_kernel && setting.has_namespaces(), false),
        ];
        for (tests, _, as_nobody) in groups.into_iter().filter(|(_, is_wanted, _)| *is_wanted) {
            for (test_name, test) in tests {
                let name = format!("{label}::{test_name}");
                trials.push(Trial::test(&name, move || {
                    test(setting);
                    Ok(())
                }));
                if as_nobody && is_root() {
                    trials
                        .push(Trial::test(format!("nobody::{name}"), move || run_as_nobody(&name)));
                }
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn run_as_nobody(name: &str) -> Result<(), libtest_mimic::Failed> {
    // This link reaches the program even if the user cannot enter its folder.
    let output = Command::new("/proc/self/exe")
        .args(["--exact", name])
        .uid(NOBODY)
        .gid(NOBODY)
        .current_dir("/")
        .output()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && said.contains("1 passed") { Ok(()) } else { Err(said.into()) }
}
