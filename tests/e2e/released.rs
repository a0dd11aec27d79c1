//! What the first release stored still opens whole. `fixtures/released-1/README.md` describes the data.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rusqlite::Connection;

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/released-1");
/// Where the release had its project and its state folder.
const PROJECT: &str = "/tmp/ocmcp-released-1/project";
const OLD_STATE: &str = "/tmp/ocmcp-released-1/state";
const STATE: &str = ".local/state/ocmcp";

/// A fresh home with the release's data in it, and the sole use of `PROJECT`.
struct Released {
    launch: Launch,
    home: Home,
    expected: Value,
    _project_lock: File,
}

impl Released {
    fn restore() -> Self {
        let _project_lock = restore_project();
        let home = Home::new();
        let state = home.path().join(STATE);
        copy_fixture("state", &state);
        copy_fixture("data", &home.path().join(".local/share/ocmcp"));
        let expected = fixture("expected.json").replace(OLD_STATE, state.to_str().unwrap());
        let launch = Launch::with_own_host(Dialect::V2).home(&home).cwd(PROJECT);
        let launch = launch.env("OCMCP_STATE_DIR", &state);
        let released = Self { launch, home, expected: expected.parse().unwrap(), _project_lock };
        released.replace_in_store(OLD_STATE, state.to_str().unwrap());
        released
    }

    fn store(&self) -> Connection {
        Connection::open(self.home.path().join(STATE).join("ocmcp.db")).unwrap()
    }

    /// Changes a path or a session id in the release's tables, so ocmcp must not have opened them yet.
    fn replace_in_store(&self, old: &str, new: &str) {
        let store = self.store();
        let columns = [
            ("jobs", "job"),
            ("jobs", "session"),
            ("contracts", "session"),
            ("named_sessions", "entry"),
            ("imports", "path"),
        ];
        for (table, column) in columns {
            let sql = format!("UPDATE {table} SET {column} = replace({column}, ?, ?)");
            store.execute(&sql, [old, new]).unwrap();
        }
    }

    /// OpenCode's own data is not among the fixtures, so a job that is to go on needs a new session.
    fn with_new_sessions<const N: usize>(&self, titles: [&str; N]) -> [Value; N] {
        let elsewhere = self.home.path().join("other-state");
        let mcp = self.launch.clone().env("OCMCP_STATE_DIR", elsewhere).spawn();
        titles.map(|title| {
            let new =
                mcp.call("create_session", json!({ "title": title })).ok()["session_id"].take();
            self.replace_in_store(
                self.job(title)["sessionId"].as_str().unwrap(),
                new.as_str().unwrap(),
            );
            new
        })
    }

    /// A server that has ended the jobs which the release left unfinished.
    fn open(&self) -> Mcp {
        let mcp = self.launch.spawn();
        for id in self.recorded("unfinished") {
            let ended = wait(&mcp, &json!({ "jobId": id })).json();
            // A delegation's report has the code at its top.
            let code = ended.get("code").unwrap_or(&ended["error"]["code"]);
            assert!(code.is_string(), "its session is gone, yet: {ended}");
        }
        mcp
    }

    fn recorded(&self, list: &str) -> &[Value] {
        self.expected[list].as_array().unwrap()
    }

    fn job(&self, title: &str) -> Value {
        record(
            &self.expected["jobs"],
            "jobId",
            record(&self.expected["list"], "title", title)["jobId"].clone(),
        )
    }
}

fn restore_project() -> File {
    let parent = Path::new(PROJECT).parent().unwrap();
    fs::create_dir_all(parent).unwrap();
    let lock = File::create(parent.join("lock")).unwrap();
    lock.lock().unwrap();
    if Path::new(PROJECT).exists() {
        fs::remove_dir_all(PROJECT).unwrap();
    }
    copy_fixture("project", Path::new(PROJECT));
    git(["init"]);
    git(["remote", "add", "origin", "https://example.com/team/shop.git"]);
    git(["add", "--all"]);
    git(["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-m", "Start"]);
    lock
}

fn git<const N: usize>(arguments: [&str; N]) {
    let mut git = Command::new(prerequisites::git());
    git.args(arguments).current_dir(PROJECT).env_clear().env("GIT_CONFIG_NOSYSTEM", "1");
    Output::of(&mut git, "").ok();
}

fn fixture(path: &str) -> String {
    fs::read_to_string(Path::new(FIXTURES).join(path)).unwrap()
}

/// The copies get today's date, so that none is cleared away as old.
fn copy_fixture(path: impl AsRef<Path>, to: &Path) {
    let from = Path::new(FIXTURES).join(path);
    if from.is_file() {
        return fs::write(to, fs::read(from).unwrap()).unwrap();
    }
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        copy_fixture(entry.path(), &to.join(entry.file_name()));
    }
}

fn in_project(path: &str) -> PathBuf {
    Path::new(PROJECT).join(path)
}

fn content(path: &str) -> Option<String> {
    fs::read_to_string(in_project(path)).ok()
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(is_set) => !is_set,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.values().all(is_empty),
    }
}

/// An answer may gain fields and leave out empty ones. All else must be as it was recorded.
#[track_caller]
fn assert_kept(recorded: &Value, now: &Value, place: &str) {
    match recorded {
        _ if is_empty(recorded) => assert!(is_empty(now), "{place} was empty, and is {now}"),
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_kept(value, &now[name], &format!("{place}.{name}"));
            }
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{place} is {now}");
            for (index, item) in items.iter().enumerate() {
                assert_kept(item, &now[index], &format!("{place}[{index}]"));
            }
        }
        _ => assert_eq!(now, recorded, "{place}"),
    }
}

fn without(mut value: Value, names: &[&str]) -> Value {
    value.as_object_mut().unwrap().retain(|name, _| !names.contains(&name.as_str()));
    value
}

/// A recorded delegation in the short shape, which has the report's fields at the top.
fn flattened(job: &Value) -> Value {
    let mut report = without(job["result"].clone(), &["schema", "agentMode"]);
    if report["verifyResult"]["passed"] == true {
        report = without(report, &["verifyResult"]);
    }
    // The counts stay, without the padding and the bars.
    let counts = report["diffStat"].as_str().unwrap().lines().map(|line| {
        let words = line.split_whitespace().filter(|word| word.contains(|c| !"+-".contains(c)));
        words.collect::<Vec<_>>().join(" ")
    });
    report["diffStat"] = counts.collect::<Vec<_>>().join("\n").into();
    with(without(job.clone(), &["result"]), report)
}

fn details(mcp: &Mcp, job: &Value) -> Value {
    mcp.call("opencode_check", with(handle(job), json!({ "detailed": true }))).json()
}

fn list(mcp: &Mcp) -> Value {
    mcp.call("opencode_job_list", json!({ "limit": 100 })).ok()["jobs"].take()
}

#[test]
fn every_job_is_listed_in_order_and_keeps_all_its_fields() {
    let released = Released::restore();
    let mcp = released.open();

    assert_kept(&released.expected["list"], &list(&mcp), "list");
    for job in released.recorded("jobs") {
        let mut now = details(&mcp, job);
        if !is_empty(&job["diff"]) && now["diff"].is_null() {
            now["diff"] = mcp.call("opencode_diff", handle(job)).ok_text().into();
        }
        let is_short = job["result"]["schema"].is_string() && now["result"].is_null();
        let recorded = if is_short { flattened(job) } else { job.clone() };
        assert_kept(&recorded, &now, &job["session"]["title"].to_string());
    }
}

#[test]
fn in_place_of_opencode_delegate_every_report_is_exactly_as_it_was() {
    let released = Released::restore();
    let mcp = released.launch.clone().env("OPENCODE_TOOL_PROFILE", "opencode-delegate").spawn();
    let reported =
        released.recorded("jobs").iter().filter(|job| job["result"]["schema"].is_string());

    assert_eq!(reported.clone().count(), 11);
    for job in reported {
        assert_eq!(wait(&mcp, job).json(), without(job.clone(), &["tools", "todos", "diff"]));
    }
}

#[test]
fn an_answer_to_a_permission_request_is_remembered() {
    let released = Released::restore();
    let inputs = json!({ "inputs": [{ "id": released.expected["answeredInput"] }] });
    let (mcp, job) = (released.launch.spawn(), with(released.job("Answered"), inputs));

    assert_completed(&answer(&mcp, &job, json!({ "reply": "once" })), "Done.");
    assert_eq!(answer(&mcp, &job, json!({ "reply": "reject" })).error_code(), "CONFLICT");
}

#[test]
fn named_sessions_keep_their_totals_and_go_on() {
    let released = Released::restore();
    let [session] = released.with_new_sessions(["mcp:docs"]);
    let mut recorded = released.expected["sessions"].clone();
    recorded[0]["id"] = session.clone();
    let mcp = released.launch.spawn();
    let sessions = || mcp.call("list_sessions", json!({})).ok()["sessions"].take();
    assert_kept(&recorded, &sessions(), "sessions");

    let task =
        json!({ "task": Script::saying("Three.").prompt(), "dir": PROJECT, "session": "docs" });
    let third = mcp.call("delegate", task).ok();

    assert_eq!((&third["resumed"], &third["session_id"]), (&json!(true), &session));
    let totals = json!({ "turns": 3, "tokens_total": { "input": 3 * INPUT_TOKENS } });
    assert_kept(&totals, &record(&sessions(), "name", "docs"), "docs");
}

#[test]
fn an_imported_name_that_was_forgotten_is_not_imported_again() {
    let released = Released::restore();
    released.store().execute("DELETE FROM named_sessions WHERE name = 'imported'", []).unwrap();

    let listed = released.launch.spawn().call("list_sessions", json!({})).ok();

    assert_eq!(column(&listed["sessions"], "name"), ["docs"]);
}

#[test]
fn a_contract_still_binds_a_follow_up() {
    let released = Released::restore();
    let [scoped, read_only] = released.with_new_sessions(["Round the invoice totals", "Only read"]);
    let isolated = released.job("Fail in a worktree")["sessionId"].take();
    let mcp = released.launch.spawn();
    let go_on = |session: &Value, script: &Script| {
        let follow_up = json!({ "sessionId": session, "deltaBrief": script.prompt(), "timeoutSeconds": 80, "maxHealRetries": 0 });
        mcp.call("opencode_continue", follow_up).ok()
    };

    let both = Script::new([
        Step::write("no.txt", "x"),
        Step::write("src/yes.txt", "x"),
        Step::say("Done."),
    ]);
    let passed = json!({ "status": "VERIFIED_PASS", "touchedFiles": ["src/yes.txt"] });
    assert_kept(&passed, &go_on(&scoped, &both), "scoped");
    assert_eq!(
        go_on(&scoped, &writing("src/total.txt", "exact"))["status"],
        "VERIFIED_FAIL_AFTER_RETRIES"
    );

    assert_outcome(&go_on(&read_only, &writing("no.txt", "x")), "COMPLETED_UNVERIFIED", &[]);
    assert_eq!(content("no.txt"), None);

    let still_wrong = writing("isolated.txt", "wrong again");
    assert_eq!(go_on(&isolated, &still_wrong)["status"], "VERIFIED_FAIL_AFTER_RETRIES");
    assert_contains(still_wrong.last_request().prompt(), "Its changes were not applied");
    assert_eq!(content("isolated.txt"), None);
    assert_eq!(go_on(&isolated, &writing("isolated.txt", "right"))["status"], "VERIFIED_PASS");
    assert_eq!(content("isolated.txt").unwrap(), "right");
}

#[test]
fn undo_records_restore_the_project_and_the_patch_is_kept() {
    let released = Released::restore();
    let mcp = released.launch.spawn();
    let undo = |title| mcp.call("opencode_undo", handle(&released.job(title)));

    for title in ["Round the invoice totals", "Fail the check", "Leave the scope", "Race"] {
        undo(title).ok();
    }

    assert_eq!(
        ["src/total.txt", "src/deleted.sh"].map(|path| content(path).unwrap()),
        ["exact\n", "echo old\n"]
    );
    assert_ne!(in_project("src/deleted.sh").metadata().unwrap().permissions().mode() & 0o100, 0);
    for added in ["src/added.txt", "check.txt", "stray.txt", "race.txt"] {
        assert!(
            Path::new(FIXTURES).join("project").join(added).exists() && content(added).is_none(),
            "{added}"
        );
    }
    assert_eq!(content("plain.txt").unwrap(), "plain\n");
    assert_contains(undo("Be undone").text, "already");
    let patch = released.job("Fail in a worktree")["result"]["patch"].take();
    git(["apply", patch.as_str().unwrap()]);
    assert_eq!(content("isolated.txt").unwrap(), "wrong\n");
}

#[test]
fn a_second_opening_changes_nothing() {
    let mut released = Released::restore();
    // Without an OpenCode, the unfinished jobs end at once.
    released.launch = released.launch.env("OPENCODE_BIN", released.home.path().join("missing"));
    let opening = || {
        let mcp = released.open();
        let jobs: Vec<_> = released.recorded("jobs").iter().map(|job| details(&mcp, job)).collect();
        let answers = (list(&mcp), jobs, mcp.call("list_sessions", json!({})).ok());
        drop(mcp);
        (answers, all_rows(&released.store()))
    };

    assert_eq!(opening(), opening());
}

fn all_rows(store: &Connection) -> Vec<Vec<rusqlite::types::Value>> {
    let mut tables = store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").unwrap();
    let mut all = Vec::new();
    for table in tables.query_map([], |row| row.get::<_, String>(0)).unwrap() {
        let mut select = store.prepare(&format!("SELECT * FROM {}", table.unwrap())).unwrap();
        let columns = select.column_count();
        let rows = select.query_map([], |row| (0..columns).map(|index| row.get(index)).collect());
        all.extend(rows.unwrap().map(Result::unwrap));
    }
    all
}

#[test]
fn notes_are_found_by_keyword_and_their_export_imports() {
    let released = Released::restore();
    let (launch, export) = (&released.launch, format!("{FIXTURES}/notes.jsonl"));

    let listed = launch.run(&["memory", "list"]).ok();
    assert_eq!(json!(listed.lines().collect::<Vec<_>>()), released.expected["notes"]);
    for (word, note) in [
        ("invoice", "rounded to cents"),
        ("Größenangaben", "寸法はセンチ 📏"),
        ("imperative", "Commit subjects"),
    ] {
        assert_contains(launch.run(&["memory", "search", word]).ok(), note);
    }
    let from_elsewhere =
        launch.clone().cwd(released.home.working_dir()).run(&["memory", "list"]).ok();
    assert_eq!(from_elsewhere.trim(), released.expected["notes"][0], "only the global note");

    let empty = launch.clone().home(&Home::new());
    assert_eq!(empty.run(&["memory", "import", &export]).json()["added"], 3);
    for store in [launch, &empty] {
        assert_eq!(store.run(&["memory", "export"]).ok(), fixture("notes.jsonl"));
    }
}

#[test]
fn the_config_and_the_models_file_keep_their_values() {
    let (released, host) = (Released::restore(), Host::shared(Dialect::V2));
    let config = fixture("config/config.toml").replace("http://build.example:4096", &host.url());
    released.home.write(".config/ocmcp/config.toml", config);
    released
        .home
        .write(".config/ocmcp/opencode-models.json", fixture("config/opencode-models.json"));
    let launch = released.launch.clone().env("BUILD_PASSWORD", host.password());

    let (doctor, mcp) = (launch.run(&["doctor", "--json"]).json(), launch.spawn());

    for (key, value) in
        [("max_result_chars", "30000"), ("prefer_free_model", "true"), ("exclude", "opencode_log")]
    {
        assert_contains(&record(&doctor["settings"], "key", key)["value"], value);
    }
    assert_contains(
        &record(&doctor["checks"], "name", "Workspace shop")["detail"],
        &format!("at {}", host.url()),
    );
    let workspaces = mcp.call("list_workspaces", json!({})).ok()["workspaces"].take();
    assert_kept(
        &json!({ "cwd": PROJECT, "host": "build" }),
        &record(&workspaces, "name", "shop"),
        "shop",
    );
    assert_eq!(record(&doctor["checks"], "name", "Default model")["detail"], "scripted/tiny-free");
    let models = json!({ "fallbacks": ["scripted/other-free"], "aliases": { "tiny": "scripted/tiny-free" }, "triggerMode": "smart_suggest" });
    assert_kept(&models, &mcp.call("opencode_models", json!({})).ok(), "models");
}
