//! A guarded one-line edit, beside the same edit sent straight to a warm host with its snapshots on.

use std::{cell::Cell, process::Command, thread::sleep, time::Duration};

use ocmcp_tests::{Host, Launch, Output, Project, Script, Step, Value, json};

use super::{Way, Ways, median, medians, report, timed, trees};

const FILES: usize = 20_000;
const FILE: &str = "calc.py";
/// Both sides tidy up after their reply, which must not be charged to the next contender.
const PAUSE: Duration = Duration::from_millis(200);

pub fn run(hosts: &[Host]) {
    let large = with_file_to_edit(trees::real(FILES, ""));
    for host in hosts {
        report::section(&format!("A guarded edit on OpenCode {}", host.dialect()));
        let ways = Ways::open(Launch::with_own_host(host.dialect()));
        let bench = Bench { host, ways, edits: Cell::new(0) };
        let small = with_file_to_edit(Project::new());
        bench.compare("2 files", &small, json!({}), 9);
        bench.size_of_report(&small);
        let name = |kind: &str| format!("{FILES} files{kind}");
        bench.compare(&name(" (target 0.5)"), &large, json!({}), 11);
        let checked = json!({ "verifyCmd": format!("grep -q return {FILE}") });
        bench.compare(&name(", with a check"), &large, checked, 5);
        let in_place = json!({ "isolation": "none" });
        bench.compare(&name(", in place"), &large, in_place, 5);
        bench.without_pauses(&large);
        bench.command_line(&large);
        bench.first_edit(&large);
    }
}

fn with_file_to_edit(project: Project) -> Project {
    project.write(FILE, "def add(a, b):\n    return a - b\n");
    project.commit("Add a function");
    project
}

struct Bench<'a> {
    host: &'a Host,
    ways: Ways,
    edits: Cell<usize>,
}

impl Bench<'_> {
    /// Times `send` with a prompt that changes one line, and proves that the change reached the project.
    fn edit(&self, project: &Project, send: impl FnOnce(String)) -> Duration {
        let text = project.read(FILE);
        let old = text.lines().last().expect("a line to change").trim();
        let number = self.edits.replace(self.edits.get() + 1);
        let new = format!("return a + b + {number}{}", self.host.dialect().pick(1, 2));
        let script = Script::new([Step::edit(FILE, old, &new), Step::say("Fixed the sum.")]);
        let time = timed(|| send(script.prompt()));
        assert_eq!(project.read(FILE), text.replace(old, &new), "the edit was not made");
        time
    }

    fn unguarded(&self, project: &Project) -> Duration {
        let api = self.host.api(project.path());
        self.edit(project, |prompt| drop(api.run(&prompt)))
    }

    /// Also gives the report, which must show that the guards were in force.
    fn guarded(&self, way: Way, project: &Project, more: &Value) -> (Duration, String) {
        let mut text = String::new();
        let time = self.edit(project, |brief| {
            let mut arguments = more.clone();
            (arguments["brief"], arguments["directory"]) = (brief.into(), project.dir().into());
            text = self.ways.call(way, "opencode_delegate", arguments);
        });
        let report: Value = serde_json::from_str(&text).expect("a report");
        let status =
            if more["verifyCmd"].is_null() { "COMPLETED_UNVERIFIED" } else { "VERIFIED_PASS" };
        let has_landed = report["applied"] == true;
        assert!(
            report["status"] == status
                && report["touchedFiles"] == json!([FILE])
                && report["canUndo"] == true
                && report["sandbox"] != "off"
                && has_landed == more["isolation"].is_null(),
            "{report}"
        );
        (time, text)
    }

    fn compare(&self, name: &str, project: &Project, more: Value, rounds: usize) {
        let more = &more;
        let [first, second] = [Way::Stdio, Way::Http]
            .map(|way| move || rested(|| self.guarded(way, project, more).0));
        let [floor, ours @ ..] =
            medians(rounds, [&|| rested(|| self.unguarded(project)), &first, &second]);
        report::compare(name, ("direct", floor), &ours);
    }

    /// Here an edit also waits for the last one's copy to be cleaned.
    fn without_pauses(&self, project: &Project) {
        let series =
            |edit: &dyn Fn() -> Duration| rested(|| (0..4).map(|_| edit()).sum::<Duration>() / 4);
        let guarded = || self.guarded(Way::Stdio, project, &json!({})).0;
        let [floor, ours] =
            medians(3, [&|| series(&|| self.unguarded(project)), &|| series(&guarded)]);
        report::compare(
            &format!("{FILES} files, four edits with no pause"),
            ("direct", floor),
            &[ours],
        );
    }

    /// A command line that is not attached to a host starts one for each call.
    fn command_line(&self, project: &Project) {
        let guarded = || rested(|| self.guarded(Way::CommandLine, project, &json!({})).0);
        let [floor, ours] = medians(3, [&|| rested(|| self.unguarded(project)), &guarded]);
        let name = format!("{FILES} files, with the start of OpenCode");
        report::compare_in(2, &name, ("direct", floor), &[ours]);
    }

    /// Each round's `cp -a` makes a project that ocmcp has never seen. The servers are warm.
    fn first_edit(&self, original: &Project) {
        let (mut floors, mut firsts) = (Vec::new(), Vec::new());
        for _ in 0..3 {
            let project = Project::without_git();
            let mut copy = Command::new("cp");
            copy.arg("-a").arg(original.path().join(".")).arg(project.path());
            floors.push(flushed(|| timed(|| Output::of(&mut copy, "").ok())));
            // A project in daily use has an index that matches its files.
            project.git(&["status", "--porcelain"]);
            firsts.push(flushed(|| self.guarded(Way::Stdio, &project, &json!({})).0));
        }
        let name = format!("{FILES} files, the first edit (target 1.5)");
        report::compare(&name, ("`cp -a`", median(floors)), &[median(firsts)]);
    }

    fn size_of_report(&self, project: &Project) {
        let checked = json!({ "verifyCmd": format!("grep return {FILE}") });
        let (_, text) = self.guarded(Way::Stdio, project, &checked);
        assert!(text.contains("+    return a + b"), "the report lacks its diff: {text}");
        let size = format!("{} characters", text.chars().count());
        report::figure("The report of a one-line fix, with its diff (target 800)", size);
    }
}

fn rested(work: impl FnOnce() -> Duration) -> Duration {
    sleep(PAUSE);
    work()
}

/// Writing out one contender's copy would slow the next.
fn flushed(work: impl FnOnce() -> Duration) -> Duration {
    Output::of(&mut Command::new("sync"), "").ok();
    rested(work)
}
