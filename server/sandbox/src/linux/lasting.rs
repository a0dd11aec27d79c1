//! The mounts that last as long as a sandbox. They wait in its folder, and each command's view puts them in place.

use std::fs;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use rustix::mount::{MountFlags, MountPropagationFlags};
use rustix::process::DumpableBehavior;
use rustix::thread::UnshareFlags;

use super::landlock::DEVICES;
use super::mounts::{self, Reach};
use super::{mask, namespaces};
use crate::error::{Error, Result, Step};
use crate::plan::{Plan, real};
use crate::policy::Tree;

/// The temporary folders, each with the name of its private stand-in.
pub const TEMPORARY: [(&str, &str); 3] =
    [("/tmp", "tmp"), ("/var/tmp", "var-tmp"), ("/dev/shm", "shm")];

pub struct Lasting {
    /// Folders whose changes are thrown away, each with the overlay that stands in for it.
    pub layers: Vec<(PathBuf, PathBuf)>,
    /// Handles on the tree's protected files, which find them again after a command has renamed a folder above them.
    hidden: Vec<OwnedFd>,
    read_only: Vec<OwnedFd>,
}

impl Lasting {
    /// The caller must be the first process of its namespace.
    pub fn mount(plan: &Plan) -> Result<Self> {
        // This process keeps a writable view of the machine, so no command may look into it.
        rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)
            .step("close the sandbox's process")?;
        namespaces::unshare(UnshareFlags::NEWNS).step("make a mount namespace")?;
        let private = MountPropagationFlags::PRIVATE | MountPropagationFlags::REC;
        rustix::mount::mount_change("/", private).step("make the mounts private")?;
        let flags = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
        rustix::mount::mount("proc", "/proc", "proc", flags, c"").step("mount /proc")?;
        mount_devices(&plan.make_folder("dev")?).step("make a private /dev")?;
        for (_, name) in TEMPORARY {
            let shared = fs::Permissions::from_mode(0o1777);
            fs::set_permissions(plan.make_folder(name)?, shared).step("make a temporary folder")?;
        }

        let root = plan.policy.tree.root();
        let follow = |paths: &[PathBuf]| {
            let nested =
                paths.iter().filter(|path| path.starts_with(root) && path.parent() != Some(root));
            nested
                .filter_map(|path| mounts::handle(path, OFlags::empty()).ok())
                .take(MOST_FOLLOWED)
                .collect()
        };
        let mut lasting = Self {
            layers: Vec::new(),
            hidden: follow(&plan.policy.hidden),
            read_only: follow(&plan.policy.read_only),
        };
        match &plan.policy.tree {
            Tree::InPlace { layered, .. } => {
                let paths = layered.iter().map(|path| root.join(path));
                for folder in
                    paths.filter(|path| path.is_dir() && real(path).as_ref() == Some(path))
                {
                    lasting.layer(plan, &folder)?;
                }
            }
            Tree::Copy { project, layered, .. }
                if !layered.is_empty() && mounts::has_mounts_below(project) =>
            {
                let cause = format!(
                    "a copy cannot be laid over {}, which has a mount inside it",
                    project.display()
                );
                return Err(Error::Setup(cause));
            }
            Tree::Copy { copy, layered, .. } => mask::reopen_ancestors(copy, layered),
            Tree::ReadOnly { .. } => {}
        }
        Ok(lasting)
    }

    /// Lets commands change a folder without touching the real one.
    pub fn layer(&mut self, plan: &Plan, folder: &Path) -> Result<()> {
        if self.layers.iter().any(|(layered, _)| folder.starts_with(layered)) {
            return Ok(());
        }
        let layering = format!("put a layer over {}", folder.display());
        let permissions = fs::metadata(folder).step(&layering)?.permissions();
        let part = |name: &str| plan.make_folder(format!("layers/{}/{name}", self.layers.len()));
        let (overlay, upper, work) = (part("overlay")?, part("upper")?, part("work")?);
        fs::set_permissions(&upper, permissions).step(&layering)?;
        mounts::mount_overlay(&overlay, &[folder], &upper, &work).step(&layering)?;
        self.layers.push((folder.to_owned(), overlay));
        Ok(())
    }

    /// Adds to the policy the places that its protected files have been moved to.
    pub fn follow_renames(&self, plan: &mut Plan) {
        let policy = &mut plan.policy;
        for (handles, paths) in
            [(&self.hidden, &mut policy.hidden), (&self.read_only, &mut policy.read_only)]
        {
            paths.extend(
                handles.iter().filter_map(|handle| fs::read_link(mounts::path_to(handle)).ok()),
            );
        }
    }
}

/// Two lists of this length stay well within the usual limit of 1,024 open files.
const MOST_FOLLOWED: usize = 200;

fn mount_devices(folder: &Path) -> io::Result<()> {
    mounts::mount_tmpfs(folder)?;
    for name in DEVICES.into_iter().filter(|name| Path::new("/dev").join(name).exists()) {
        let device = mounts::detached(Path::new("/dev").join(name))?;
        // A device on a read-only mount can be used, but its owner and mode cannot be changed.
        mounts::make_read_only(&device, Reach::Alone)?;
        fs::write(folder.join(name), "")?;
        mounts::attach(device, &folder.join(name))?;
    }
    fs::create_dir(folder.join("pts"))?;
    mounts::mount("devpts", &folder.join("pts"), c"newinstance,ptmxmode=0666,mode=620")?;
    let links = [
        ("ptmx", "pts/ptmx"),
        ("fd", "/proc/self/fd"),
        ("stdin", "/proc/self/fd/0"),
        ("stdout", "/proc/self/fd/1"),
        ("stderr", "/proc/self/fd/2"),
    ];
    links.into_iter().try_for_each(|(name, target)| symlink(target, folder.join(name)))
}
