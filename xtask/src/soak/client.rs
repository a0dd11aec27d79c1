//! One client of the soak: what it does, and what must hold afterwards.

use std::time::Duration;

use ocmcp_tests::{Dialect, Home, Host, Launch, Mcp, Project, Proxy, Script, Step, Value, json};

const USERS_FILE: (&str, &str) = ("draft.txt", "The user's uncommitted work.");

pub struct Rig {
    host: Host,
    proxy: Proxy,
    launch: Launch,
    with_own_host: Launch,
}

impl Rig {
    pub fn start(dialect: Dialect, home: &Home) -> Self {
        let host = Host::start(dialect);
        let proxy = Proxy::start(&host);
        Self {
            launch: Launch::through(&proxy).home(home).env("OPENCODE_MCP_MAX_TEXT", "1000000"),
            with_own_host: Launch::with_own_host(dialect)
                .env("XDG_STATE_HOME", home.path().join(".local/state")),
            host,
            proxy,
        }
    }

    /// The pool of copies is brought back to its bound whenever a copy is given back.
    pub fn sweep(&self) {
        let script = Script::new([Step::write("a.txt", "a"), Step::say("Done.")]);
        self.launch.run(&["delegate", &script.prompt(), "-C", Project::new().dir()]).ok();
    }
}

/// A job that was acknowledged. If it completes, its answer is its word, and a file of that name holds the word once.
struct Promise {
    job: Value,
    word: String,
    script: Script,
}

fn append(word: &str) -> Step {
    Step::shell(&format!("echo {word} >> {word}"))
}

/// A delegation that has ended shows its verdict as its status.
fn has_succeeded(job: &Value) -> bool {
    matches!(job["status"].as_str(), Some("completed" | "COMPLETED_UNVERIFIED" | "VERIFIED_PASS"))
}

pub struct Client<'a> {
    pub mcp: Mcp,
    pub faults: usize,
    rig: &'a Rig,
    project: Project,
    random: u64,
    causes_faults: bool,
    has_own_host: bool,
    has_memory: bool,
    promises: Vec<Promise>,
    notes: Vec<String>,
}

impl<'a> Client<'a> {
    pub fn new(rig: &'a Rig, seed: u64, causes_faults: bool) -> Self {
        let project = Project::new();
        project.write(USERS_FILE.0, USERS_FILE.1);
        // Faults go through the proxy, so the client that causes them is attached.
        let has_own_host = !causes_faults;
        let mcp = if has_own_host { &rig.with_own_host } else { &rig.launch }.spawn();
        Self {
            has_memory: mcp.tool_names().contains(&"learn_context".into()),
            mcp,
            has_own_host,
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
            0..=3 => self.task(word, Vec::new()),
            4 => self.task(word, vec![Step::status(429).retry_after(1)]),
            5 => self.task(word, vec![Step::status(500)]),
            6 => self.task(word, vec![Step::question("Go on?", &["Yes"])]),
            7 => {
                self.task(word, vec![Step::say_then_stall("So far")]);
                self.promises.last().iter().for_each(|promise| {
                    drop(self.mcp.call("opencode_job_cancel", promise.job.clone()))
                });
            }
            8 => self.delegate(word, json!({})),
            9 => self.delegate(word.clone(), json!({ "verifyCmd": format!("test -s {word}") })),
            10 => self.delegate(word, json!({ "isolation": "none" })),
            11..=13 if self.has_memory => {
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

    fn task(&mut self, word: String, first: Vec<Step>) {
        let steps = first.into_iter().chain([append(&word)]).collect();
        self.start(word, steps, "opencode_fire", json!({}));
    }

    /// A worker has a shell only on a host that ocmcp started.
    fn delegate(&mut self, word: String, mut arguments: Value) {
        let step = if self.has_own_host { append(&word) } else { Step::write(&word, &word) };
        arguments["timeoutSeconds"] = 0.into();
        self.start(word, vec![step], "opencode_delegate", arguments);
    }

    fn start(&mut self, word: String, steps: Vec<Step>, tool: &str, mut arguments: Value) {
        let script = Script::new(steps.into_iter().chain([Step::say(&word)]));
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
                Some(verdict) if verdict == verdict.to_uppercase() => {
                    return job;
                }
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
            assert!(job["error"]["code"] != "INTERNAL" && job["code"] != "INTERNAL", "{job}");
            if job["applied"] == false {
                assert_eq!(runs, 0, "work that is held reached the project: {job}");
            }
            if has_succeeded(&job) {
                assert_eq!(
                    (job.get("text").unwrap_or(&job["workerSummary"]), runs),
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
