//! Starts a command under each of the two mechanisms of Linux.

use std::io;
use std::path::Path;
use std::process::{Child, Command};

use rustix::process::{DumpableBehavior, Pid};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::filter::{self, Unguarded};
use super::landlock::{Landlock, RuleSet};
use super::lasting::Lasting;
use super::ports::Listeners;
use super::supervisor::Supervisor;
use super::view;
use crate::error::{Error, Result, Step};
use crate::plan::{Plan, real};
use crate::policy::Tree;
use crate::rules::{Access, Rules};

const LISTENERS: &str = "listeners";

pub fn spawn_in_view(
    plan: &mut Plan,
    lasting: &Lasting,
    command: Command,
) -> Result<io::Result<Child>> {
    lasting.follow_renames(plan);
    let view = view::enter(plan, lasting)?;
    let landlock = Landlock::up_to(plan.newest_landlock);
    let rule_set =
        landlock.for_view(&view, plan.policy.network).step("close the machine's sockets")?;
    let unguarded = Unguarded {
        socket_files: !landlock.guards_socket_files(),
        abstract_sockets: plan.policy.network && !landlock.guards_signals_and_abstract_sockets(),
        ports: false,
        helpers: false,
        processes: false,
        metadata: false,
    };
    spawn(command, rule_set, supervisor(plan, unguarded, None))
}

/// Runs in the holder, so that all commands of the sandbox share what it sets.
pub fn prepare_landlock(plan: &Plan) -> Result<()> {
    let landlock = Landlock::up_to(plan.newest_landlock);
    if !landlock.guards_files() {
        return Err(Error::Unavailable(
            "Landlock is switched off, or older than that of Linux 6.2".into(),
        ));
    }
    plan.make_folder(LISTENERS)?;
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
        .step("close the sandbox's process")?;
    landlock
        .for_sandbox()
        .and_then(|set| set.map_or(Ok(()), RuleSet::enforce))
        .step("apply Landlock")
}

pub fn spawn_under_landlock(plan: &Plan, command: Command) -> Result<io::Result<Child>> {
    let mut rules = plan.rules(real);
    // Root could read a hidden file from the disk's device.
    rules.set(Path::new("/dev"), Access::Hidden);
    if let Tree::Copy { copy, .. } = &plan.policy.tree {
        // No file could be created beside an exception, and that would make a copy useless.
        rules.0.retain(|path, _| path == copy || !path.starts_with(copy));
    }
    let landlock = Landlock::up_to(plan.newest_landlock);
    let rule_set = landlock.for_rules(&rules).step("write Landlock's rules")?;
    let unguarded = Unguarded {
        socket_files: !landlock.guards_socket_files(),
        abstract_sockets: !landlock.guards_signals_and_abstract_sockets(),
        ports: !plan.policy.network,
        helpers: true,
        processes: !landlock.guards_signals_and_abstract_sockets(),
        metadata: true,
    };
    spawn(command, Some(rule_set), supervisor(plan, unguarded, Some(rules)))
}

fn supervisor(plan: &Plan, unguarded: Unguarded, rules: Option<Rules>) -> Supervisor {
    let holder = Pid::as_raw(rustix::process::getppid());
    Supervisor { unguarded, rules, listeners: Listeners(plan.folder.join(LISTENERS)), holder }
}

/// Landlock, seccomp and capabilities all bind a single thread. So a thread takes them on, starts the command and
/// ends, and the rest of the runner stays free to supervise.
fn spawn(
    mut command: Command,
    rule_set: Option<RuleSet>,
    supervisor: Supervisor,
) -> Result<io::Result<Child>> {
    let unguarded = supervisor.unguarded;
    let confined = std::thread::spawn(move || {
        drop_privileges().step("drop privileges")?;
        rule_set.map_or(Ok(()), RuleSet::enforce).step("apply Landlock")?;
        let questions = filter::install(unguarded).step("filter system calls")?;
        Ok((command.spawn(), questions))
    });
    let (child, questions) =
        confined.join().map_err(|_| "a thread panicked").step("confine the command")??;
    if let Some(questions) = questions {
        std::thread::spawn(move || supervisor.serve(&questions));
    }
    Ok(child)
}

/// Root keeps only the power to use other users' files, which no read-only mount or Landlock rule yields to.
fn drop_privileges() -> rustix::io::Result<()> {
    let mut kept = CapabilitySet::empty();
    if rustix::process::geteuid().is_root() {
        let over_files = CapabilitySet::DAC_OVERRIDE | CapabilitySet::FOWNER | CapabilitySet::CHOWN;
        kept = over_files & rustix::thread::capabilities(None)?.permitted;
    }
    let sets =
        CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() };
    rustix::thread::set_capabilities(None, sets)?;
    // This also keeps root from regaining its capabilities when it runs a program.
    rustix::thread::set_no_new_privs(true)
}
