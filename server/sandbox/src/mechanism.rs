use serde::{Deserialize, Serialize};

/// What the kernel confines a command with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mechanism {
    /// Linux user, mount, process and network namespaces.
    Namespaces,
    /// Linux Landlock with seccomp, for machines that refuse namespaces.
    Landlock,
    /// The sandbox of macOS.
    Seatbelt,
}

impl Mechanism {
    /// The best comes first.
    pub const ALL: [Self; 3] = [Self::Namespaces, Self::Landlock, Self::Seatbelt];

    pub fn name(self) -> &'static str {
        match self {
            Self::Namespaces => "namespaces",
            Self::Landlock => "landlock",
            Self::Seatbelt => "seatbelt",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mechanism| mechanism.name() == name)
    }

    pub fn puts_copy_at_project_path(self) -> bool {
        self == Self::Namespaces
    }

    /// The protection that it does not give on this kernel. Every report repeats these, so they are short.
    pub fn lacks(self) -> Vec<&'static str> {
        match self {
            Self::Namespaces if kernel_guards_socket_files() => Vec::new(),
            Self::Namespaces => vec!["race-proof socket checks"],
            Self::Landlock => vec!["private ports", "hidden file names"],
            Self::Seatbelt => vec!["private ports", "an end to detached processes"],
        }
    }

    /// In full, where this mechanism falls short of the policy or gets in the way of ordinary work.
    pub fn limits(self) -> Vec<&'static str> {
        match self {
            Self::Namespaces => vec![
                "a protected path that does not exist yet can be created, and is taken out when the task ends",
                "in place, an ignored folder can be emptied but not removed",
                "in a copy, a server that is left running may not see the files that are added or replaced later",
                "before Linux 7.1, a program that races a check on purpose can reach the machine's Unix sockets",
            ],
            Self::Landlock => vec![
                "a copy does not stand at the project's path",
                "protected files inside a copy can be changed, and the work then does not land",
                "in place, ignored folders are read-only, and nothing can be created or removed beside them or beside .git",
                "/tmp and /dev/shm cannot be written, only TMPDIR",
                "tool caches start empty, and those of cargo, Go modules and Maven are read-only",
                "ports are shared with the machine, which can reach a command's listeners, and UDP is refused",
                "the names of hidden files, and other processes' command lines, can be seen",
                "the user's other terminals and System V shared memory can be reached",
                "a program that races the checks on purpose can reach a socket, or change a file's mode or times",
            ],
            Self::Seatbelt => vec![
                "a copy does not stand at the project's path",
                "in place, ignored folders are read-only",
                "/tmp cannot be written, only TMPDIR",
                "tool caches start empty, and those of cargo, Go modules and Maven are read-only",
                "ports are shared with the machine, and only the TCP ports in use when the task began are closed",
                "the names of hidden files can be guessed, and other processes' environments may be readable",
                "a process that leaves its process group outlives the task",
                "a command cannot signal what an earlier command started",
            ],
        }
    }

    pub(crate) fn suits_this_system(self) -> bool {
        match self {
            Self::Namespaces | Self::Landlock => cfg!(target_os = "linux"),
            Self::Seatbelt => cfg!(target_os = "macos"),
        }
    }
}

#[cfg(target_os = "linux")]
fn kernel_guards_socket_files() -> bool {
    crate::linux::Landlock::up_to(u32::MAX).guards_socket_files()
}

#[cfg(not(target_os = "linux"))]
fn kernel_guards_socket_files() -> bool {
    false
}
