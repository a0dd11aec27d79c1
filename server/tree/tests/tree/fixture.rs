use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use ocmcp_tree::{ChangeKind, Changes, CopyOptions, IgnoredFolders, Lease, Store};
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

pub struct Fixture {
    /// Holds the project and the state folder.
    pub outside: PathBuf,
    pub root: PathBuf,
    pub state: PathBuf,
    pub store: Store,
    _temp: TempDir,
}

impl Fixture {
    /// A project without git, made by a shell script.
    pub fn plain(script: &str) -> Self {
        let temp = TempDir::new().unwrap();
        let outside = temp.path().canonicalize().unwrap();
        let (root, state) = (outside.join("project"), outside.join("state"));
        fs::create_dir(&root).unwrap();
        sh(&root, script);
        Self { store: Store::open(&state).unwrap(), outside, root, state, _temp: temp }
    }

    /// A repository with what the script made as its first commit.
    pub fn committed(script: &str) -> Self {
        Self::plain(&format!("git init -qb main\n{script}\ngit add -A; git commit -qm first"))
    }

    /// Forgets what is in memory, as a restart does.
    pub fn reopen(self) -> Self {
        Self { store: Store::open(&self.state).unwrap(), ..self }
    }

    pub fn sh(&self, script: &str) -> String {
        sh(&self.root, script)
    }

    pub fn changes(&self, script: &str) -> Changes {
        let snapshot = self.store.snapshot(&self.root).unwrap();
        self.sh(script);
        snapshot.changes().unwrap()
    }

    pub fn lease(&self) -> Lease {
        self.store.lease(&self.root, layered()).unwrap()
    }

    /// Runs a task in a copy, which is then given back.
    pub fn work(&self, script: &str) -> Changes {
        let mut copy = self.lease();
        sh(copy.path(), script);
        copy.changes().unwrap()
    }

    /// Runs a task and saves it as "task".
    pub fn task(&self, script: &str) -> Changes {
        let changes = self.changes(script);
        self.store.save_undo("task", &changes).unwrap();
        changes
    }

    /// Runs a task, and checks that undo brings back every byte.
    #[track_caller]
    pub fn round_trip(&self, script: &str) -> Changes {
        let before = contents(&self.root);
        let changes = self.task(script);
        self.store.undo("task").unwrap();
        assert_eq!(contents(&self.root), before);
        changes
    }
}

pub fn layered() -> CopyOptions {
    CopyOptions {
        ignored: IgnoredFolders::Layered,
        withhold: Arc::new(|path| path.ends_with(".env")),
    }
}

pub fn cloned() -> CopyOptions {
    CopyOptions { ignored: IgnoredFolders::Cloned, ..layered() }
}

#[track_caller]
pub fn sh(folder: &Path, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", script])
        .current_dir(folder)
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    shell
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("EMAIL", "test@example.com");
    let output =
        shell.env("GIT_AUTHOR_NAME", "Test").env("GIT_COMMITTER_NAME", "Test").output().unwrap();
    assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// Runs the current test again in a process of its own, with `variables` set.
pub fn this_test_again(variables: &[(&str, &Path)]) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.envs(variables.iter().copied());
    command
}

pub type Contents = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// The mode and content of everything in `root` but `.git`.
pub fn contents(root: &Path) -> Contents {
    let mut found = Contents::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder)
            .unwrap()
            .map(|it| it.unwrap().path())
            .filter(|it| !it.ends_with(".git"))
        {
            let metadata = fs::symlink_metadata(&path).unwrap();
            let content = if metadata.is_dir() {
                folders.push(path.clone());
                Vec::new()
            } else if metadata.is_symlink() {
                fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes()
            } else {
                fs::read(&path).unwrap()
            };
            found.insert(path.strip_prefix(root).unwrap().to_owned(), (metadata.mode(), content));
        }
    }
    found
}

/// One line for each change, like `git status --short`; `!` marks an ignored file.
pub fn summary(changes: &Changes) -> Vec<String> {
    let line = |change: &ocmcp_tree::Change| {
        let kind = match change.kind {
            ChangeKind::Added => "A".into(),
            ChangeKind::Modified => "M".into(),
            ChangeKind::Deleted => "D".into(),
            ChangeKind::ModeChanged => "X".into(),
            ChangeKind::TypeChanged => "T".into(),
            ChangeKind::Renamed => format!("R {} ->", change.renamed_from.as_ref().unwrap()),
        };
        format!("{kind} {}{}", change.path, if change.ignored { " !" } else { "" })
    };
    changes.files().iter().map(line).collect()
}

/// Lets files grow old enough for the stat cache to trust them.
pub fn settle() {
    std::thread::sleep(Duration::from_millis(80));
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}
