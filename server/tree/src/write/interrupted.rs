//! Stops a landing and an undo at every step, and the recovery after them too. No destructor tidies up after a step, so
//! unwinding leaves the disk as a kill would.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::transaction::STEPS_LEFT;
use crate::{Changes, Store};

const BEFORE: &str = "echo 1 > a; echo gone > gone; mkdir -m 750 old; echo moved > old/b; echo file > swap; ln -s a link";
const WORK: &str = "echo 2 > a; rm -r gone swap; mv old new; echo file > old; mkdir swap; touch swap/c; ln -sf b link";

struct Case {
    store: Store,
    root: PathBuf,
    work: Changes,
    before: String,
    after: String,
    _temp: tempfile::TempDir,
}

impl Case {
    fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let (store, root) =
            (Store::open(&temp.path().join("state")).unwrap(), temp.path().join("project"));
        std::fs::create_dir(&root).unwrap();
        let before = contents_after(&root, BEFORE);
        let snapshot = store.snapshot(&root).unwrap();
        let after = contents_after(&root, WORK);
        let work = snapshot.changes().unwrap();
        store.revert(&work).unwrap();
        Self { store, root, work, before, after, _temp: temp }
    }

    /// Recovers in ever longer attempts, and checks that the project and the record agree.
    #[track_caller]
    fn recover_and_check(&self, by_collection: bool) -> bool {
        let recover = || match by_collection {
            true => assert!(self.store.collect_garbage(Duration::MAX).unwrap().problems.is_empty()),
            false => drop(self.store.try_lock_as(&self.root, "next").unwrap().unwrap()),
        };
        (0..).find(|steps| finishes_within(*steps, recover));
        let is_landed = self.store.can_undo("task").unwrap();
        assert_eq!(
            contents_after(&self.root, ""),
            *if is_landed { &self.after } else { &self.before }
        );
        is_landed
    }
}

fn contents_after(root: &std::path::Path, script: &str) -> String {
    let script =
        format!("{script}\nls -lAR | awk '!/^total/ {{ print $1, $9, $11 }}'; grep -r '' . | sort");
    let output = Command::new("sh").args(["-ec", &script]).current_dir(root).output().unwrap();
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

fn finishes_within(steps: usize, run: impl FnOnce()) -> bool {
    STEPS_LEFT.set(steps);
    let outcome = catch_unwind(AssertUnwindSafe(run));
    STEPS_LEFT.set(usize::MAX);
    match outcome {
        Err(panic) if !panic.is::<()>() => std::panic::resume_unwind(panic),
        outcome => outcome.is_ok(),
    }
}

#[test]
fn a_landing_or_an_undo_that_is_stopped_anywhere_ends_whole_or_not_at_all() {
    for undoes in [false, true] {
        let mut outcomes = Vec::new();
        for steps in 0.. {
            let it = Case::new();
            let land = || drop(it.store.land("task", &it.work).unwrap());
            let undo = || drop(it.store.undo("task").unwrap());
            let has_finished = if undoes {
                (land(), finishes_within(steps, undo)).1
            } else {
                finishes_within(steps, land)
            };
            let is_landed = it.recover_and_check(steps % 2 == 1);
            outcomes.push(is_landed);
            if is_landed {
                undo();
                assert_eq!(contents_after(&it.root, ""), it.before);
            }
            if has_finished {
                break;
            }
        }
        assert!(outcomes.len() > 15);
        outcomes.dedup();
        assert_eq!(outcomes, [undoes, !undoes]);
    }
}

#[test]
fn a_rollback_keeps_what_the_user_wrote_after_the_kill() {
    let stopped_after_a_was_placed = |steps| {
        let it = Case::new();
        finishes_within(steps, || drop(it.store.land("task", &it.work)));
        (std::fs::read(it.root.join("a")).unwrap() == b"2\n").then_some(it)
    };
    let it = (0..).find_map(stopped_after_a_was_placed).unwrap();
    contents_after(&it.root, "echo user > a");
    drop(it.store.try_lock_as(&it.root, "next").unwrap());
    assert_eq!(contents_after(&it.root, ""), it.before.replace("./a:1", "./a:user"));
    assert_eq!(contents_after(&it.root, "cp ../state/rescued-v1/*/a a"), it.before);
}

#[test]
fn a_step_that_fails_takes_back_the_earlier_ones() {
    let it = Case::new();
    let plan = super::fit::fit(&it.work).unwrap().plan;
    // This is put in the way of the last steps after they were planned.
    let before = contents_after(&it.root, "touch old/late");
    assert!(it.store.commit(it.work.project(), &plan, &it.work.objects, None).is_err());
    assert_eq!(contents_after(&it.root, ""), before);
}
