//! Steps that many tests take.

pub use ocmcp_tests::*;

pub fn task(script: &Script, project: &Project) -> Value {
    json!({ "prompt": script.prompt(), "directory": project.dir() })
}

pub fn writing(path: &str, content: &str) -> Script {
    Script::new([Step::write(path, content), Step::say("Done.")])
}

/// `base` with the fields of `more`.
pub fn with(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

pub fn run(mcp: &Mcp, script: &Script, project: &Project) -> ToolResult {
    mcp.call("opencode_run", with(task(script, project), json!({ "maxDurationSeconds": 80 })))
}

/// Starts a job, and gives its handle as the arguments for the job tools.
pub fn fire(mcp: &Mcp, script: &Script, project: &Project) -> Value {
    handle(&mcp.call("opencode_fire", task(script, project)).ok())
}

pub fn handle(job: &Value) -> Value {
    json!({ "jobId": job["jobId"] })
}

pub fn wait(mcp: &Mcp, job: &Value) -> ToolResult {
    mcp.call("opencode_wait", with(handle(job), json!({ "timeoutSeconds": 80 })))
}

pub fn look(mcp: &Mcp, job: &Value) -> Value {
    mcp.call("opencode_check", handle(job)).json()
}

pub fn reply(mcp: &Mcp, job: &Value, script: &Script) -> ToolResult {
    mcp.call(
        "opencode_reply",
        json!({ "sessionId": job["sessionId"], "prompt": script.prompt(), "timeoutSeconds": 80 }),
    )
}

/// Answers the job's first input.
pub fn answer(mcp: &Mcp, job: &Value, response: Value) -> ToolResult {
    let response = with(json!({ "id": job["inputs"][0]["id"] }), response);
    mcp.call("opencode_job_input", json!({ "jobId": job["jobId"], "responses": [response] }))
}

#[track_caller]
pub fn assert_completed(result: &ToolResult, text: &str) -> Value {
    let job = result.ok();
    assert_eq!((&job["status"], &job["text"]), (&json!("completed"), &json!(text)), "{job}");
    job
}

#[track_caller]
pub fn assert_contains(text: impl ToString, part: &str) {
    assert!(text.to_string().contains(part), "`{part}` is not in: {}", text.to_string());
}

/// Each process below this one, with its command line.
pub fn descendants(root: u32) -> Vec<(u32, String)> {
    let listing =
        Output::of(std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,args="]), "")
            .ok();
    let all: Vec<Vec<&str>> =
        listing.lines().map(|line| line.split_whitespace().collect()).collect();
    let mut family = vec![(root, String::new())];
    let mut visited = 0;
    while let Some((parent, _)) = family.get(visited).cloned() {
        let children = all.iter().filter(|words| words[1] == parent.to_string());
        family.extend(children.map(|words| (words[0].parse().unwrap(), words[2..].join(" "))));
        visited += 1;
    }
    family.split_off(1)
}

/// Kills the OpenCode that this server started, and waits until the server can know it.
pub fn kill_own_host(mcp: &Mcp) {
    let family = descendants(mcp.pid());
    let (host, _) = family
        .iter()
        .find(|(_, command)| command.contains(" serve ") && !command.contains("__keep"))
        .unwrap();
    Output::of(std::process::Command::new("sh").args(["-c", &format!("kill -9 {host}")]), "").ok();
    eventually("the host is gone", || descendants(mcp.pid()).is_empty());
}

/// One text field of each record in a list.
#[track_caller]
pub fn column(list: &Value, field: &str) -> Vec<String> {
    let records = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    records.iter().map(|record| record[field].as_str().unwrap_or_default().into()).collect()
}

/// The record of a list that has this value in that field.
#[track_caller]
pub fn record(list: &Value, field: &str, value: impl Into<Value>) -> Value {
    let value = value.into();
    let found = list.as_array().into_iter().flatten().find(|record| record[field] == value);
    found.unwrap_or_else(|| panic!("no {field} is {value} in: {list}")).clone()
}

/// The arguments for `read_more` that a cut text ends with.
pub fn rest_of(page: &str) -> Option<Value> {
    let (_, arguments) = page.strip_suffix(".]")?.rsplit_once("Call read_more with ")?;
    serde_json::from_str(arguments).ok()
}

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn brief(script: &Script, project: &Project, more: Value) -> Value {
    with(
        json!({ "brief": script.prompt(), "directory": project.dir(), "timeoutSeconds": 80 }),
        more,
    )
}

/// The report of a delegation that was accepted.
#[track_caller]
pub fn delegate(mcp: &Mcp, script: &Script, project: &Project, more: Value) -> Value {
    mcp.call("opencode_delegate", brief(script, project, more)).ok()
}

#[track_caller]
pub fn go_on(mcp: &Mcp, report: &Value, script: &Script) -> Value {
    mcp.call("opencode_continue", json!({ "sessionId": report["sessionId"], "deltaBrief": script.prompt(), "timeoutSeconds": 80 })).ok()
}

#[track_caller]
pub fn assert_outcome(report: &Value, status: &str, touched: &[&str]) {
    let files = report.get("touchedFiles").cloned().unwrap_or(json!([]));
    assert_eq!((&report["status"], files), (&json!(status), json!(touched)), "{report:#}");
}
