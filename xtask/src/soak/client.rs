//! One client of the soak: what it does, and what must hold afterwards.

use std::time::Duration;

use ocmcp_tests::{Dialect, Home, Host, Launch, Mcp, Project, Proxy, Script, Step, Value, json};

const USERS_FILE: (&str, &str) = ("draft.txt", "The user's uncommitted work.");

pub struct Rig {
    host: Host,
    proxy: Proxy,
    launch: Launch,
}

impl Rig {
    pub fn start(dialect: Dialect, home: &Home) -> Self {
        let host = Host::start(dialect);
        let proxy = Proxy::start(&host);
        Self {
            launch: Launch::through(&proxy).home(home).env("OPENCODE_MCP_MAX_TEXT", "1000000"),
            host,
            proxy,
        }
    }

    /// A process clears away the worktrees of dead ones when it first needs the folder.
    pub fn sweep(&self) {
        self.launch.run(&["delegate", "Do nothing.", "-C", Project::new().dir()]).ok();
    }
}

/// A job that was acknowledged. If it completes, its answer is its word, and a file of that name holds the word once.
struct Promise {
    job: Value,
    word: String,
    script: Script,
}

pub struct Client<'a> {
    pub mcp: Mcp,
    pub faults: usize,
    rig: &'a Rig,
    project: Project,
    random: u64,
    causes_faults: bool,
    promises: Vec<Promise>,
    notes: Vec<String>,
}

impl<'a> Client<'a> {
    pub fn new(rig: &'a Rig, seed: u64, causes_faults: bool) -> Self {
        let project = Project::new();
        project.write(USERS_FILE.0, USERS_FILE.1);
        Self {
            mcp: rig.launch.spawn(),
            faults: 0,
            rig,
            project,
            random: seed,
            causes_faults,
            promises: Vec::new(),
            notes: Vec::new(),
        }
    }

    fn below(&mut self, bound: u64) -> u64 {
        self.random = self
            .random
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.random >> 33) % bound
    }

    pub fn step(&mut self) {
        let word = format!("word{}", self.below(1 << 30));
        match self.below(20) {
            0..=3 => self.task(word, Vec::new(), "opencode_fire", json!({})),
            4 => {
                self.task(word, vec![Step::status(429).retry_after(1)], "opencode_fire", json!({}))
            }
            5 => self.task(word, vec![Step::status(500)], "opencode_fire", json!({})),
            6 => self.task(
                word,
                vec![Step::question("Go on?", &["Yes"])],
                "opencode_fire",
                json!({}),
            ),
            7 => {
                self.task(word, vec![Step::say_then_stall("So far")], "opencode_fire", json!({}));
                self.promises.last().iter().for_each(|promise| {
                    drop(self.mcp.call("opencode_job_cancel", promise.job.clone()))
                });
            }
            8 | 9 => self.task(
                word,
                Vec::new(),
                "opencode_delegate",
                json!({ "verifyCmd": "true", "timeoutSeconds": 0 }),
            ),
            10 => self.task(
                word,
                Vec::new(),
                "opencode_delegate",
                json!({ "isolation": "worktree", "timeoutSeconds": 0 }),
            ),
            11..=13 => {
                self.mcp.call("learn_context", json!({ "information": format!("Remember {word}."), "directory": self.project.dir() })).ok();
                self.notes.push(word);
            }
            14 | 15 => drop(self.mcp.call("opencode_job_list", json!({})).ok()),
            16 | 17 if self.causes_faults => self.fault(),
            _ => self
                .promises
                .iter()
                .rev()
                .take(3)
                .for_each(|promise| drop(self.settle(&promise.job))),
        }
    }

    fn task(&mut self, word: String, first: Vec<Step>, tool: &str, mut arguments: Value) {
        let script = Script::new(
            first
                .into_iter()
                .chain([Step::shell(&format!("echo {word} >> {word}")), Step::say(&word)]),
        );
        arguments[if tool == "opencode_fire" { "prompt" } else { "brief" }] =
            script.prompt().into();
        arguments["directory"] = self.project.dir().into();
        let result = self.mcp.call(tool, arguments);
        match result.json()["jobId"].as_str() {
            Some(id) => self.promises.push(Promise { job: json!({ "jobId": id }), word, script }),
            None => assert!(
                ["HOST_UNREACHABLE", "HOST_TIMEOUT"].contains(&result.error_code()),
                "{}",
                result.text
            ),
        }
    }

    fn fault(&mut self) {
        self.faults += 1;
        std::thread::sleep(Duration::from_millis(self.below(200)));
        match self.below(8) {
            0 => {
                self.rig.host.kill();
                self.rig.host.restart();
            }
            1..=3 => {
                self.rig.proxy.cut_streams();
                std::thread::sleep(Duration::from_millis(self.below(500)));
                self.rig.proxy.allow_streams();
            }
            _ => {
                self.mcp.kill();
                self.mcp = self.rig.launch.spawn();
            }
        }
    }

    /// Answers the job's questions until it has ended.
    fn settle(&self, handle: &Value) -> Value {
        for _ in 0..12 {
            let job = self
                .mcp
                .call("opencode_wait", json!({ "jobId": handle["jobId"], "timeoutSeconds": 20 }))
                .json();
            match job["status"].as_str() {
                Some("completed" | "failed" | "cancelled") => return job,
                Some("input_required") => {
                    let responses = json!([{ "id": job["inputs"][0]["id"], "answers": [["Yes"]] }]);
                    if self
                        .mcp
                        .call(
                            "opencode_job_input",
                            json!({ "jobId": handle["jobId"], "responses": responses }),
                        )
                        .is_error
                    {
                        std::thread::sleep(Duration::from_secs(2));
                    }
                }
                Some(_) => {}
                None => panic!("a job was lost: {job}"),
            }
        }
        panic!("a job is stuck: {}", self.mcp.call("opencode_check", handle.clone()).text)
    }

    pub fn audit(&self) {
        for Promise { job, word, script } in &self.promises {
            let job = self.settle(job);
            let runs =
                if self.project.exists(word) { self.project.read(word).lines().count() } else { 0 };
            assert!(
                runs <= 1
                    && script
                        .requests()
                        .iter()
                        .all(|request| request.session == script.last_request().session),
                "it ran twice: {job}"
            );
            assert_ne!(job["error"]["code"], "INTERNAL", "{job}");
            if job["status"] == "completed" {
                assert_eq!(
                    (job.get("text").unwrap_or(&job["result"]["workerSummary"]), runs),
                    (&json!(word), 1),
                    "{job}"
                );
            }
        }
        for word in &self.notes {
            let found = self
                .mcp
                .call("search_memory", json!({ "query": word, "directory": self.project.dir() }));
            assert!(found.ok_text().contains(word), "the note {word} is lost");
        }
        assert_eq!(self.project.read(USERS_FILE.0), USERS_FILE.1);
    }
}
