//! One server under one sandbox, for a table of cases.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub use crate::support::*;

pub const PASS: &str = "VERIFIED_PASS";
pub const FAIL: &str = "VERIFIED_FAIL_AFTER_RETRIES";

#[derive(Clone, Copy, PartialEq)]
pub enum Sandbox {
    Namespaces,
    Landlock,
}

/// Turns `fn name(launch: Launch, sandbox: Sandbox)` into a test on each host, and one under Landlock.
/// A copy is made in the same way for both hosts, and `confinement` tries Landlock on each.
macro_rules! everywhere {
    ($name:ident) => {
        mod $name {
            use super::*;

            on_both_dialects! {
                fn namespaces(dialect: Dialect) {
                    super::$name(Sandbox::Namespaces.launch(dialect), Sandbox::Namespaces);
                }
            }

            #[test]
            fn landlock() {
                super::$name(Sandbox::Landlock.launch(Dialect::V2), Sandbox::Landlock);
            }
        }
    };
}
pub(super) use everywhere;

impl Sandbox {
    pub fn launch(self, dialect: Dialect) -> Launch {
        let name = if self == Self::Namespaces { "namespaces" } else { "landlock" };
        Launch::with_own_host(dialect).env("OCMCP_SANDBOX", name)
    }
}

pub struct Scene {
    pub mcp: Mcp,
    /// The server's environment, which is the user's too.
    pub user: Launch,
    failed: RefCell<Vec<String>>,
    cases: Cell<usize>,
}

impl Scene {
    pub fn new(launch: Launch) -> Self {
        Self { mcp: launch.spawn(), user: launch, failed: RefCell::default(), cases: Cell::new(0) }
    }

    /// A case that fails does not keep the later ones from running.
    pub fn case(&self, name: &str, body: impl FnOnce()) {
        self.cases.set(self.cases.get() + 1);
        if catch_unwind(AssertUnwindSafe(body)).is_err() {
            eprintln!("That was the case: {name}");
            self.failed.borrow_mut().push(name.into());
        }
    }

    /// The report of a worker that takes these steps, and gets no second try.
    #[track_caller]
    pub fn work(
        &self,
        project: &Project,
        steps: impl IntoIterator<Item = Step>,
        more: Value,
    ) -> Value {
        delegate(&self.mcp, &then_done(steps), project, with(json!({ "maxHealRetries": 0 }), more))
    }

    /// Also gives what the worker's command printed.
    #[track_caller]
    pub fn shell(&self, project: &Project, line: &str, more: Value) -> (Value, String) {
        let script = then_done([Step::shell(line)]);
        let report =
            delegate(&self.mcp, &script, project, with(json!({ "maxHealRetries": 0 }), more));
        assert!(!script.requests().is_empty(), "{report:#}");
        (report, script.tool_results().concat())
    }

    /// Has the user act after the worker's steps and before the check.
    #[track_caller]
    pub fn work_while(
        &self,
        project: &Project,
        steps: Vec<Step>,
        more: Value,
        user: impl FnOnce(),
    ) -> Value {
        let gate = Gate::new();
        let script = then_done(steps.into_iter().chain([Step::gate(&gate)]));
        let more = with(json!({ "maxHealRetries": 0 }), more);
        let pending = self.mcp.start("opencode_delegate", brief(&script, project, more));
        gate.wait_until_reached();
        user();
        gate.open();
        pending.wait().ok()
    }

    /// Asserts that a check fails after these steps, and that the project stays as it is.
    #[track_caller]
    pub fn fails(
        &self,
        project: &Project,
        steps: impl IntoIterator<Item = Step>,
        line: &str,
    ) -> Value {
        let before = contents(project.path());
        let report = self.work(project, steps, check(line));
        assert_status(&report, FAIL);
        assert_same(&before, project);
        report
    }

    /// Runs a command as the user, and asserts that it passes.
    #[track_caller]
    pub fn run(&self, project: &Project, line: &str) -> String {
        let output = self.user.shell(project, line);
        output.stderr.clone() + &output.ok()
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        let failed = self.failed.get_mut();
        assert!(
            failed.is_empty() || std::thread::panicking(),
            "of {} cases, these failed: {failed:#?}",
            self.cases.get()
        );
    }
}

pub fn then_done(steps: impl IntoIterator<Item = Step>) -> Script {
    Script::new(steps.into_iter().chain([Step::say("Done.")]))
}

pub fn check(line: &str) -> Value {
    json!({ "verifyCmd": line })
}

#[track_caller]
pub fn assert_status(report: &Value, status: &str) {
    assert_eq!(report["status"], status, "{report:#}");
}

/// The mode and the bytes of each file, and the target of each link.
pub type Contents = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// Everything in a folder but git's own files.
pub fn contents(folder: &Path) -> Contents {
    let mut all = Contents::new();
    for entry in
        fs::read_dir(folder).unwrap().map(Result::unwrap).filter(|it| it.file_name() != ".git")
    {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        let bytes = match fs::read_link(&path) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) if metadata.is_file() => fs::read(&path).unwrap(),
            Err(_) => {
                all.extend(contents(&path));
                Vec::new()
            }
        };
        all.insert(path, (metadata.permissions().mode(), bytes));
    }
    all
}

#[track_caller]
pub fn assert_same(before: &Contents, project: &Project) {
    let now = contents(project.path());
    let paths = before.keys().chain(now.keys());
    let changed: Vec<_> = paths.filter(|path| before.get(*path) != now.get(*path)).collect();
    assert!(changed.is_empty(), "these changed in the project: {changed:?}");
}
