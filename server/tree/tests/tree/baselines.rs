use std::time::Duration;

use ocmcp_tree::Error;

use crate::fixture::{Fixture, contents, settle, summary};

const DAY: Duration = Duration::from_secs(86_400);

#[test]
fn a_later_process_sees_and_undoes_what_a_killed_task_did() {
    let it = Fixture::committed(
        "echo '*.log' > .gitignore; echo 1 > a; mkdir many; cd many; seq 99 | xargs touch",
    );
    settle();
    it.changes("echo draft > b");
    let before = contents(&it.root);
    it.store.keep_baseline("task", &it.store.snapshot(&it.root).unwrap()).unwrap();
    it.sh(
        "echo 2 > a; rm b; echo new/ > .gitignore; mkdir new; touch new/c x.log; git branch other",
    );

    let it = it.reopen();
    it.changes("touch many/*");
    it.store.collect_garbage(DAY).unwrap();
    let changes = it.store.changes_since_baseline("task").unwrap();
    assert_eq!(summary(&changes), ["M .gitignore", "M a", "D b", "A new/c", "A x.log !"]);
    assert_eq!(changes.git[0].to_string(), "refs/heads/other changed");
    it.store.save_undo("task", &changes).unwrap();
    it.store.undo("task").unwrap();
    assert_eq!(contents(&it.root), before);
}

#[test]
fn a_baseline_lasts_until_it_is_replaced_dropped_or_old() {
    let it = Fixture::plain("echo 1 > a");
    let first = it.store.snapshot(&it.root).unwrap();
    it.sh("echo 2 > a");
    for (id, snapshot) in [("old", &first), ("task", &first), ("task", &first.again().unwrap())] {
        it.store.keep_baseline(id, snapshot).unwrap();
    }
    assert!(it.store.changes_since_baseline("task").unwrap().is_empty());
    for _ in 0..2 {
        it.store.drop_baseline("task").unwrap();
    }
    assert!(matches!(it.store.changes_since_baseline("task"), Err(Error::NoBaseline { .. })));
    assert_eq!(it.store.collect_garbage(Duration::ZERO).unwrap().baselines, 1);
}
