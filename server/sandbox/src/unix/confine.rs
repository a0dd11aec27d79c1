//! What each mechanism does when a sandbox starts, and for each command.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use crate::caches::{CACHES, Cache};
use crate::error::Result;
#[cfg(target_os = "linux")]
use crate::linux;
#[cfg(target_os = "linux")]
use crate::mechanism::Mechanism;
use crate::plan::{Plan, real};
use crate::policy::Tree;
use crate::rules::Access;
use crate::{python, seatbelt};

pub struct Confinement {
    pub plan: Plan,
    kind: Kind,
}

enum Kind {
    #[cfg(target_os = "linux")]
    Namespaces(linux::Lasting),
    #[cfg(target_os = "linux")]
    Landlock,
    Seatbelt {
        closed_ports: Vec<u16>,
    },
}

/// The part that must come before the holder forks, because only a child can be the first process of a namespace.
pub fn before_fork(plan: &Plan) -> Result<()> {
    match plan.mechanism {
        #[cfg(target_os = "linux")]
        Mechanism::Namespaces => linux::enter_namespaces(plan.policy.network),
        _ => Ok(()),
    }
}

/// Cargo cannot build without writing its target folder. Without mounts, only a copy has one that can be written.
fn has_closed_cargo_target(tree: &Tree) -> bool {
    let targets = tree.layered_in_place().iter().filter(|folder| folder.ends_with("target"));
    let mut targets = targets.map(PathBuf::as_path).chain([Path::new("target")]);
    !matches!(tree, Tree::Copy { .. })
        && targets.any(|target| tree.root().join(target).with_file_name("Cargo.toml").is_file())
}

impl Confinement {
    pub fn prepare(mut plan: Plan) -> Result<Self> {
        let temporary = plan.make_folder(plan.temporary_folder())?;
        let rules = plan.rules(real);
        let environment = plan.policy.environment.clone();
        let place =
            |cache: &Cache| cache.place(&environment).map(|place| real(&place).unwrap_or(place));
        let is_in_tree = |place: &Path| {
            place.starts_with(plan.policy.tree.root()) || plan.as_seen(place) != place
        };
        let mut unwritable: Vec<(&Cache, PathBuf)> = CACHES
            .iter()
            .filter_map(|cache| Some((cache, place(cache)?)))
            .filter(|(_, place)| rules.at(place) != Access::Write && !is_in_tree(place))
            .collect();

        let (kind, temporary) = match plan.mechanism {
            #[cfg(target_os = "linux")]
            Mechanism::Namespaces => {
                let mut lasting = linux::Lasting::mount(&plan)?;
                // A cache that cannot be layered, such as one that is not there yet, is treated as without namespaces.
                unwritable.retain(|(_, place)| {
                    rules.at(place) == Access::Hidden || lasting.layer(&plan, place).is_err()
                });
                (Kind::Namespaces(lasting), PathBuf::from("/tmp"))
            }
            #[cfg(target_os = "linux")]
            Mechanism::Landlock => {
                linux::prepare_landlock(&plan)?;
                (Kind::Landlock, temporary)
            }
            _ => (Kind::Seatbelt { closed_ports: seatbelt::ports_in_use()? }, temporary),
        };
        unwritable.retain(|(cache, _)| cache.is_better_empty(&environment));

        if !plan.mechanism.puts_copy_at_project_path() {
            python::import_from_copy(&mut plan);
            plan.turn_variables_to_copy();
            if has_closed_cargo_target(&plan.policy.tree)
                && environment.iter().all(|(name, _)| name != "CARGO_TARGET_DIR")
            {
                plan.set_variable("CARGO_TARGET_DIR", temporary.join(".caches/cargo_target_dir"));
            }
        }
        for variable in unwritable.iter().filter_map(|(cache, _)| cache.variable) {
            plan.set_variable(variable, temporary.join(".caches").join(variable.to_lowercase()));
        }
        for variable in ["TMPDIR", "TMP", "TEMP", "XDG_RUNTIME_DIR"] {
            if variable == "TMPDIR" || environment.iter().any(|(name, _)| name == variable) {
                plan.set_variable(variable, &temporary);
            }
        }
        Ok(Self { plan, kind })
    }

    /// `argv` must not be empty.
    pub fn command(&self, argv: &[OsString]) -> Command {
        let mut command;
        match &self.kind {
            Kind::Seatbelt { closed_ports } => {
                // Seatbelt can protect a path that does not exist yet.
                let rules = self.plan.rules(|path| real(path).or_else(|| Some(path.to_owned())));
                command = seatbelt::Profile::new(&rules, self.plan.policy.network, closed_ports)
                    .command();
                command.args(argv);
            }
            #[cfg(target_os = "linux")]
            Kind::Namespaces(_) | Kind::Landlock => {
                command = Command::new(&argv[0]);
                command.args(&argv[1..]);
            }
        }
        command
    }

    /// The outer error is one of confinement, and the inner one is the command's own.
    pub fn spawn(&mut self, mut command: Command) -> Result<io::Result<Child>> {
        match &self.kind {
            #[cfg(target_os = "linux")]
            Kind::Namespaces(lasting) => linux::spawn_in_view(&mut self.plan, lasting, command),
            #[cfg(target_os = "linux")]
            Kind::Landlock => linux::spawn_under_landlock(&self.plan, command),
            Kind::Seatbelt { .. } => Ok(command.spawn()),
        }
    }
}
