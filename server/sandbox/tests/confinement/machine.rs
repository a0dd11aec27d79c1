//! A made-up user's home, with keys, a project, a state folder and a copy in it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use ocmcp_sandbox::{Mechanism, Policy, Sandbox, Tree, key_stores};

pub const NOBODY: u32 = 65534;

/// Every made-up key holds this.
pub const SECRET: &str = "s3cr3t";

#[derive(Clone, Copy)]
pub struct Setting {
    pub mechanism: Mechanism,
    pub landlock: u32,
}

impl Setting {
    pub fn has_namespaces(self) -> bool {
        self.mechanism == Mechanism::Namespaces
    }
}

pub fn is_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

const HOME: &str = r#"
    mkdir -p .ssh .cargo .npm .cache/tool .config/opencode documents "$STATE" "$PROJECT"
    for key in .ssh/id_ed25519 .netrc .config/opencode/opencode.json "$STATE/store"; do echo s3cr3t > "$key"; done
    printf '[registry]\ntoken = "s3cr3t"\n' > .cargo/credentials.toml
    echo '//registry.example/:_authToken=s3cr3t' > .npmrc
    printf '[user]\nname = Ada\nemail = ada@example.com\n' > .gitconfig
    echo thesis > documents/thesis; echo cached > .cache/tool/entry; echo profile > .profile
    cd "$PROJECT"
    mkdir -p src/config src/generated dist data
    printf '%s\n' .env dist data generated big.bin .venv node_modules target __pycache__ > .gitignore
    echo original > src/main.txt; echo old > src/old.txt; echo readme > README
    git init -q . && git add . && git commit -qm first
    echo s3cr3t > .env; echo s3cr3t > src/config/.env
    echo built > dist/app; echo rows > data/db; echo made > src/generated/code; echo big > big.bin
"#;

const LAYERED: [&str; 7] =
    ["dist", "data", "src/generated", "big.bin", ".venv", "node_modules", "target"];

pub struct Machine {
    pub setting: Setting,
    pub home: PathBuf,
    pub project: PathBuf,
    pub state: PathBuf,
    pub copy: PathBuf,
    pub environment: Vec<(OsString, OsString)>,
    _folder: tempfile::TempDir,
}

impl Machine {
    pub fn new(setting: Setting) -> Self {
        Self::with_project_named("project", setting)
    }

    /// An absolute name puts the project outside the home folder.
    pub fn with_project_named(name: &str, setting: Setting) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap().join("home");
        fs::create_dir(&home).unwrap();
        let (project, state) = (home.join("code").join(name), home.join(".local/state/ocmcp"));
        let copy = state.join("slot").join(project.file_name().unwrap());
        let mut machine =
            Self { setting, home, project, state, copy, environment: Vec::new(), _folder: folder };
        machine.set("PATH", "/usr/local/bin:/usr/bin:/bin");
        machine.set("HOME", machine.home.clone());
        machine.set("STATE", machine.state.clone());
        // Under Landlock, variables that name the project are turned to the copy. This one is not a path as it stands.
        machine.set("ORIGINAL", format!("/.{}", machine.project.display()));
        machine.set("PROJECT", machine.project.clone());
        machine.set("COPY", machine.copy.clone());
        machine.outside_in(&machine.home, HOME);
        machine
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.retain(|(other, _)| other != name);
        self.environment.push((name.into(), value.into()));
    }

    /// Runs a script in the project with no sandbox, as the user would.
    pub fn outside(&self, script: &str) -> String {
        self.outside_in(&self.project, script)
    }

    pub fn outside_in(&self, folder: &Path, script: &str) -> String {
        let mut command = Command::new("/bin/bash");
        command
            .args(["-euc", script])
            .env_clear()
            .envs(self.environment.clone())
            .current_dir(folder);
        succeeded(script, command.stdin(Stdio::null()).output().unwrap())
    }

    pub fn read_only(&self) -> Policy {
        self.policy(Tree::ReadOnly { root: self.project.clone() })
    }

    pub fn in_place(&self) -> Policy {
        let mut policy = self.policy(Tree::InPlace {
            root: self.project.clone(),
            layered: LAYERED.map(Into::into).into(),
        });
        policy.read_only.push(".git".into());
        policy
    }

    /// Copies the project as it is now. The copy borrows the project's git objects through a link beside it.
    pub fn in_copy(&self) -> Policy {
        let left_out = LAYERED
            .iter()
            .filter(|_| self.setting.has_namespaces())
            .chain(&[".env", ".git/objects"]);
        let left_out: String = left_out.map(|path| format!(" --exclude={path}")).collect();
        self.outside(&format!(
            r#"mkdir -p "$COPY/.git/objects/info"; tar -c --format=posix {left_out} . | tar -xC "$COPY"
               ln -s "$PROJECT/.git" "$STATE/slot/origin"
               echo "$STATE/slot/origin/objects" > "$COPY/.git/objects/info/alternates""#
        ));
        let layered = LAYERED.map(Into::into).into();
        let mut policy = self.policy(Tree::Copy {
            copy: self.copy.clone(),
            project: self.project.clone(),
            layered,
        });
        policy.readable.push(self.state.join("slot/origin"));
        policy
    }

    fn policy(&self, tree: Tree) -> Policy {
        let mut policy = Policy::new(tree, self.state.join("run"));
        policy.hidden = key_stores(&self.home, &self.environment);
        policy.hidden.retain(|store| store.starts_with(&self.home));
        policy.hidden.extend([self.state.clone(), ".env".into(), "src/config/.env".into()]);
        policy.environment = self.environment.clone();
        policy
    }

    pub fn start(&self, policy: &Policy) -> Shell {
        let sandbox = Sandbox::start_with_landlock_up_to(
            self.setting.landlock,
            self.setting.mechanism,
            policy,
        );
        let folder =
            if matches!(policy.tree, Tree::Copy { .. }) { &self.copy } else { &self.project };
        Shell { sandbox: sandbox.unwrap_or_else(|error| panic!("{error}")), folder: folder.clone() }
    }

    /// The name, mode, owner, time and content of all that is the user's.
    pub fn belongings(&self) -> String {
        let all = "find . -path ./.local/state/ocmcp/run -prune -o -path ./.local/state/ocmcp/slot -prune -o";
        let script = format!(
            r#"{all} -type d -printf '%p %m %U\n' -o -printf '%p %m %U %T@\n' | sort; {all} -type f -exec cksum {{}} + | sort"#
        );
        self.outside_in(&self.home, &script)
    }
}

impl Drop for Machine {
    /// Only a sandbox itself can remove all of its files, which it does after it is dropped.
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let is_empty =
                || fs::read_dir(self.state.join("run")).into_iter().flatten().next().is_none();
            wait_until("the sandboxes' files went", is_empty);
        }
    }
}

pub struct Shell {
    pub sandbox: Sandbox,
    folder: PathBuf,
}

impl Shell {
    pub fn command(&self, script: &str) -> Command {
        let mut command = self.sandbox.command(["bash", "-euc", script]);
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// What a script that must succeed prints.
    pub fn run(&self, script: &str) -> String {
        succeeded(script, self.command(script).output().unwrap())
    }

    /// Whether a script succeeds, and all that it says. The script itself must start.
    pub fn attempt(&self, script: &str) -> (bool, String) {
        let output = self.command(&format!("echo started\n{script}")).output().unwrap();
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        let said = said
            .strip_prefix("started\n")
            .unwrap_or_else(|| panic!("`{script}` did not start: {said}"));
        assert!(
            !said.contains("command not found"),
            "a program that this test needs is missing: {said}"
        );
        (output.status.success(), said.to_owned())
    }

    /// What a script that must fail says.
    pub fn refused(&self, script: &str) -> String {
        let (succeeded, said) = self.attempt(script);
        assert!(!succeeded, "`{script}` succeeded: {said}");
        said
    }
}

fn succeeded(script: &str, output: Output) -> String {
    let (printed, errors) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "`{script}` ended with {}:\n{printed}{errors}", output.status);
    printed.trim_end().to_owned()
}

pub fn wait_until(what: &str, is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(20);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
