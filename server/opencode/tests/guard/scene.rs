//! Two hosts for each dialect, a simple supervisor, and a way to run a worker's turn.

use std::{
    path::{Path, PathBuf},
    sync::{Arc, LazyLock, OnceLock},
};

use ocmcp_opencode::{
    Access, Edits, Host, Launch, REFUSED, Site, Supervisor, WorkerLimits,
    input::Response,
    records::{Agent, ModelChoice, Session},
    routes,
    turn::{Prompt, Turn, new_message_id},
};
use ocmcp_tests::{
    Dialect, Home, PATIENCE, Project, Script, Step, Value, host_environment, json, prerequisites,
};
use tokio::runtime::Runtime;

pub const OUR_SECRET: &str = "OCMCP_TEST_SECRET";

pub fn wait<T>(work: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
    RUNTIME.block_on(async {
        tokio::time::timeout(PATIENCE * 2, work).await.expect("it ends in time")
    })
}

pub struct Hosts {
    pub supervised: Arc<Host>,
    pub plain: Arc<Host>,
    pub home: Home,
}

static HOSTS: [OnceLock<Hosts>; 2] = [OnceLock::new(), OnceLock::new()];

impl Hosts {
    pub fn stop_all() {
        for hosts in HOSTS.iter().filter_map(OnceLock::get) {
            wait(async { tokio::join!(hosts.supervised.stop(), hosts.plain.stop()) });
        }
    }

    pub fn of(dialect: Dialect) -> &'static Self {
        HOSTS[dialect.pick(0, 1)].get_or_init(|| {
            let home = Home::new();
            let launch = launch(dialect, &home);
            let [supervised, plain] = [launch.supervised(), launch].map(host);
            // Both at once, in a home where OpenCode has no database yet.
            wait(async { tokio::try_join!(Site::open(&supervised, ""), Site::open(&plain, "")) })
                .unwrap();
            Self { supervised, plain, home }
        })
    }
}

pub fn host(launch: Launch) -> Arc<Host> {
    Host::new(None, Some(launch), PATIENCE).into()
}

pub fn launch(dialect: Dialect, home: &Home) -> Launch {
    let variables = host_environment(dialect, home).into_iter();
    let mut env: Vec<_> = variables.map(|(name, value)| (&*name.leak(), value)).collect();
    let dead_end = env.iter().find(|(name, _)| *name == "HF_ENDPOINT").unwrap().1.clone();
    env.push(("npm_config_registry", dead_end));
    let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let mut withheld: Vec<_> =
        inherited.filter(|name| env.iter().all(|(own, _)| own != name)).collect();
    withheld.push(OUR_SECRET.into());
    let users_rules = json!({ "permission": { "read": { "*ask-first.txt": "ask" }, "bash": { "echo ask-first*": "ask" } } });
    env.extend([
        (OUR_SECRET, "ours".into()),
        ("OPENCODE_CONFIG_CONTENT", users_rules.to_string().into()),
    ]);
    Launch {
        program: prerequisites::opencode(dialect),
        hostname: "127.0.0.1".into(),
        port: None,
        password: None,
        env,
        run_folders: home.path().join("too-long-for-a-socket".repeat(5)),
        withheld,
        is_supervised: false,
    }
}

/// Keeps to one folder, which stands in for `original`. It hides `*.key`, and lets nobody edit `locked`.
pub struct Fence {
    pub tree: PathBuf,
    pub original: PathBuf,
}

impl Supervisor for Fence {
    fn ticket(&self) -> Result<String, String> {
        Ok(format!("ticket for {}", self.tree.display()))
    }

    fn locate(&self, path: &Path, access: Access) -> Result<PathBuf, String> {
        let path =
            path.strip_prefix(&self.original).map_or(path.into(), |rest| self.tree.join(rest));
        let in_real_folder = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let path = path.canonicalize().ok().or_else(in_real_folder).unwrap_or(path.clone());
        let is_locked = access == Access::Edit && path.starts_with(self.tree.join("locked"));
        match path.starts_with(&self.tree) && !self.hides(&path) && !is_locked {
            true => Ok(path),
            false => Err(format!("{} is fenced off.", path.display())),
        }
    }

    fn hides(&self, path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "key")
    }

    fn mask(&self, text: &str) -> String {
        text.replace("hunter2", "[masked]")
    }
}

pub struct Worker {
    pub site: Site,
    pub limits: WorkerLimits,
    pub fence: Arc<dyn Supervisor>,
    pub model: &'static str,
}

pub struct Done {
    pub session: Session,
    pub script: Script,
    /// What each tool call gave the model.
    pub results: Vec<String>,
    /// The requests that `vet` left for the user. They were rejected.
    pub left_for_user: Vec<Value>,
}

impl Worker {
    /// It may edit all of the project, and has a shell.
    pub fn new(host: &Arc<Host>, project: &Project) -> Self {
        let edits = Some(Edits { top: project.path().into(), ..Edits::default() });
        Self {
            site: wait(Site::open(host, project.dir())).unwrap(),
            limits: WorkerLimits {
                edits,
                shell: true,
                unattended: true,
                ..WorkerLimits::default()
            },
            fence: Arc::new(Fence {
                tree: project.path().into(),
                original: project.outside("original"),
            }),
            model: "model",
        }
    }

    pub fn agent(&self) -> Agent {
        wait(self.site.fetch::<Vec<Agent>>(routes::AgentList)).unwrap().remove(0)
    }

    pub fn session(&self) -> Session {
        let (agent, site) = (self.agent(), &self.site);
        let model =
            ModelChoice { provider: "scripted".into(), id: self.model.into(), variant: None };
        let rules = wait(site.worker_rules(&agent, &self.limits)).unwrap();
        let session = wait(site.create_session(
            Some("Test"),
            None,
            (Some(&agent.name), Some(&model)),
            &rules,
        ));
        Session { model: Some(model), agent: Some(agent.name), ..session.unwrap() }
    }

    pub fn run(&self, steps: impl IntoIterator<Item = Step>) -> Done {
        let session = self.session();
        let supervision = self.site.supervise(&session.id, &self.limits, self.fence.clone());
        let supervision = self.site.is_supervised().then(|| wait(supervision).unwrap());
        let done = self.prompt(session, steps);
        supervision.into_iter().for_each(|supervision| wait(supervision.end()).unwrap());
        done
    }

    pub fn prompt(&self, session: Session, steps: impl IntoIterator<Item = Step>) -> Done {
        let script = Script::new(steps.into_iter().chain([Step::say("Done.")]));
        let (site, mut answered, mut left_for_user) = (&self.site, Vec::new(), Vec::new());
        let ending = wait(async {
            let mut turn = Turn::open(site, &session.id, &new_message_id(), false).await.unwrap();
            turn.submit(&session, &Prompt { text: script.prompt(), ..Prompt::default() })
                .await
                .unwrap();
            loop {
                if let Some(ending) = turn.next().await {
                    return ending;
                }
                for input in turn.live.inputs.clone() {
                    if answered.contains(&input.id) {
                        continue;
                    }
                    let response =
                        site.vet(&input, &self.limits, &self.fence).await.unwrap_or_else(|| {
                            left_for_user.push(json!(input)["patterns"][0].clone());
                            Response::rejection(&input, Some("The user said no."))
                        });
                    site.answer(&input, &response).await.unwrap();
                    answered.push(input.id);
                }
            }
        });
        assert_eq!(ending.work.text, "Done.", "{:?} after {:?}", ending.end, ending.work.tools);
        Done { session, results: script.tool_results(), script, left_for_user }
    }
}

#[track_caller]
pub fn assert_holds(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}

#[track_caller]
pub fn assert_refused(results: &[String]) {
    assert!(!results.is_empty());
    results.iter().for_each(|result| assert_holds(result, REFUSED));
}

pub fn search(pattern: &str, more: Value) -> Step {
    let mut arguments = more;
    arguments["pattern"] = json!(pattern);
    Step::tool("grep", arguments)
}

pub fn patch(hunks: &str) -> Step {
    Step::patch(&format!("*** Begin Patch\n{hunks}\n*** End Patch"))
}

pub fn moving(from: &str, to: &str) -> Step {
    patch(&format!("*** Update File: {from}\n*** Move to: {to}\n@@\n-# Project\n+# Moved"))
}

/// A project with a hidden file, and the link `door` to a folder outside that holds `private.txt`.
pub fn project_with_traps() -> Project {
    let project = Project::new();
    project.write("api.key", "token=SECRET\n");
    project.write("src/open.txt", "token=open hunter2\n");
    project.write("../outside/private.txt", "SECRET\n");
    #[cfg(unix)]
    std::os::unix::fs::symlink(project.outside("outside"), project.path().join("door")).unwrap();
    project
}
