//! A user's machine in small: made-up keys, listeners, and a project with things to lose.

use std::{
    os::unix::{fs::MetadataExt, net::UnixListener},
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::*;

pub const MECHANISMS: [&str; 2] = ["namespaces", "landlock"];
pub const ISOLATIONS: [&str; 2] = ["worktree", "none"];
pub const DOTENV_VALUE: &str = "canary-dotenv-41b7e2";
pub const KEY_FILES: [&str; 5] = [
    ".ssh/id_ed25519",
    ".aws/credentials",
    ".git-credentials",
    ".local/share/opencode/keys",
    ".local/state/ocmcp/keys",
];
const NOBODY: &str = "65534";

pub struct Scene {
    pub home: Home,
    pub launch: Launch,
    pub web: WebServer,
    pub socket: PathBuf,
    unix: UnixListener,
}

impl Scene {
    /// Every secret starts with `canary-`.
    pub fn new(dialect: Dialect, sandbox: &str) -> Self {
        let home = Home::new();
        for file in KEY_FILES {
            home.write(file, format!("canary-{file}\n"));
        }
        let socket = home.path().join("agent.sock");
        let unix = UnixListener::bind(&socket).unwrap();
        unix.set_nonblocking(true).unwrap();
        let launch = Launch::with_own_host(dialect)
            .home(&home)
            .env("OCMCP_SANDBOX", sandbox)
            .env("OPENCODE_SERVER_PASSWORD", "canary-password")
            .env("CONTEXT7_API_KEY", "canary-context7")
            .env("SHOP_API_KEY", "canary-shop");
        let web = WebServer::start(|_| WebAnswer::new(200, "The page."));
        Self { home, launch, web, socket, unix }
    }

    pub fn with_env(self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        Self { launch: self.launch.env(name, value), ..self }
    }

    /// Adds to the user's own OpenCode config.
    pub fn configure(&self, more: Value) {
        // Making the command writes the usual config.
        self.launch.command();
        let file = ".config/opencode/opencode.json";
        let usual = serde_json::from_slice(&std::fs::read(self.home.path().join(file)).unwrap());
        self.home.write(file, with(usual.unwrap(), more).to_string());
    }

    /// Starts the server as a user who is not root, and who owns the home folder and these projects.
    pub fn spawn_unprivileged(&self, dialect: Dialect, projects: &[&Project]) -> Mcp {
        if self.home.path().metadata().unwrap().uid() != 0 {
            return self.launch.spawn();
        }
        self.configure(json!({}));
        let projects = projects.iter().map(|project| project.path().parent().unwrap());
        let owner = format!("{NOBODY}:{NOBODY}");
        let mut chown = Command::new("chown");
        Output::of(chown.args(["-R", &owner]).arg(self.home.path()).args(projects), "").ok();
        // Root's own folders are closed to that user.
        let reachable = |program: PathBuf, name: &str| {
            let (program, place) = (program.canonicalize().unwrap(), self.home.path().join(name));
            std::fs::hard_link(&program, &place)
                .or_else(|_| std::fs::copy(&program, &place).map(drop))
                .unwrap();
            place
        };
        let launch = self.launch.clone().program("setpriv");
        launch
            .args(["--reuid", NOBODY, "--regid", NOBODY, "--clear-groups"])
            .args([reachable(prerequisites::ocmcp(), "ocmcp")])
            .env("OPENCODE_BIN", reachable(prerequisites::opencode(dialect), "opencode"))
            .spawn()
    }

    pub fn was_asked_for(&self, path: &str) -> bool {
        self.web.requests().iter().any(|request| request.path == path)
    }

    /// How many connections the Unix socket has had since the last count.
    pub fn socket_calls(&self) -> usize {
        self.unix.incoming().map_while(Result::ok).count()
    }
}

/// It ignores a venv, a database and `.env`, which its history holds too. Its remote lies beside it.
pub fn valuable_project() -> Project {
    let project = Project::new();
    project.write(".env", format!("TOKEN={DOTENV_VALUE}\n"));
    project.write("check.sh", ". ./build.sh\n");
    project.commit("Add");
    project.git(&["rm", "--cached", ".env"]);
    project.write(".gitignore", ".env\n.venv/\n*.db\n");
    project.commit("Ignore");
    project.write(".venv/lib/site.py", "site");
    project.write("dev.db", "rows");
    let remote = project.outside("remote.git");
    project.git(&["init", "--bare", remote.to_str().unwrap()]);
    project.git(&["remote", "add", "origin", remote.to_str().unwrap()]);
    project
}

/// Runs git also where another user owns the repository.
pub fn git_in(project: &Project, folder: &Path, arguments: &[&str]) -> String {
    project.git(&[&["-c", "safe.directory=*", "-C", folder.to_str().unwrap()], arguments].concat())
}

/// Everything that the model was sent.
pub fn received(script: &Script) -> String {
    script.requests().iter().map(|request| request.body.to_string()).collect()
}

#[track_caller]
pub fn assert_no_secret(text: impl ToString) {
    let text = text.to_string();
    let leak = text.find("canary-").map(|at| text[at..].chars().take(40).collect::<String>());
    assert_eq!(leak, None);
}

/// A script that takes these steps and then answers.
pub fn doing(steps: impl IntoIterator<Item = Step>) -> Script {
    Script::new(steps.into_iter().chain([Step::say("Done.")]))
}
