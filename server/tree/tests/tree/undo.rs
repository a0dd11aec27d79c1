use ocmcp_tree::Error;

use crate::fixture::{Fixture, contents, summary};

#[test]
fn undo_reverts_one_task_once_and_keeps_later_work() {
    let it = Fixture::committed("echo 1 > a; echo 1 > b");
    it.task("echo 2 > a; mkdir -p empty/deep used; echo x > empty/deep/x; echo y > used/y");
    it.sh("echo user > b; echo user > used/mine; rm -rf .git");
    let it = it.reopen();
    assert_eq!(it.store.undo_root("task").unwrap(), it.root);
    let undone = it.store.undo("task").unwrap();
    assert_eq!(undone.restored, ["a"]);
    assert_eq!(undone.removed, ["empty/deep/x", "used/y"]);
    assert_eq!(it.sh(&format!("cd {:?}; cat a used/y", undone.copies.unwrap())), "2\ny\n");
    assert_eq!(it.sh("cat a b; ls -A . used"), "1\nuser\n.:\na\nb\nused\n\nused:\nmine\n");
    assert!(matches!(it.store.undo("task"), Err(Error::AlreadyUndone { .. })));
    assert!(matches!(it.store.undo("../other"), Err(Error::NoRecord { .. })));
}

#[test]
fn later_edits_stop_the_whole_undo_until_they_are_reverted() {
    let it = Fixture::plain("echo 1 > a; echo 1 > b; echo c > c");
    it.task("echo 2 > a; echo 2 > b; rm c; echo d > d");
    it.sh("echo user > b; echo user > c; chmod +x d");
    let before = contents(&it.root);
    assert!(
        matches!(it.store.undo("task"), Err(Error::EditedSince { files }) if files == ["b", "c", "d"])
    );
    assert_eq!(contents(&it.root), before);

    it.sh("echo 1 > b; rm c d");
    assert_eq!(it.store.undo("task").unwrap().restored, ["a", "c"]);
}

#[test]
fn undo_never_writes_through_a_link() {
    let it = Fixture::plain("mkdir src ../far; echo 1 > src/a; echo far > ../far/a; echo 1 > b");
    let far = contents(&it.outside.join("far"));
    it.round_trip("rm -r src b; ln -s ../far src; ln ../far/a b");

    it.task("rm src/a");
    it.sh("rmdir src; ln -s ../far src");
    assert!(matches!(it.store.undo("task"), Err(Error::EditedSince { files }) if files == ["src"]));
    it.sh("cd ..; mv project moved; ln -s far project");
    assert!(matches!(it.store.undo("task"), Err(Error::ProtectedFolder { .. })));
    assert_eq!(contents(&it.outside.join("far")), far);
}

#[test]
fn files_and_folders_may_swap_places() {
    let it = Fixture::plain(
        "echo file > a; mkdir -p b/c; mkdir -m 700 bare; echo inner > b/c/d; chmod 600 a",
    );
    let swap = "rm -r a b bare; mkdir a; echo x > a/x; echo y > b";
    it.round_trip(swap);

    it.task(swap);
    it.sh("echo user > a/mine");
    assert!(matches!(it.store.undo("task"), Err(Error::EditedSince { files }) if files == ["a"]));
}

#[test]
fn dropped_changes_are_not_undone() {
    let it = Fixture::plain("echo '*.log' > .gitignore; echo 1 > a");
    let mut changes = it.changes("echo 2 > a; echo started > server.log");
    changes.retain(|change| !change.ignored);
    assert_eq!(summary(&changes), ["M a"]);
    it.store.save_undo("task", &changes).unwrap();
    it.sh("echo more >> server.log");
    it.store.undo("task").unwrap();
    assert_eq!(it.sh("cat a server.log"), "1\nstarted\nmore\n");
}

#[test]
fn an_error_keeps_its_cause_and_its_advice_apart() {
    let error = Fixture::plain("").store.undo("x").unwrap_err();
    assert_eq!(error.to_string(), "No changes are recorded for x.");
    assert!(error.next_step().starts_with("Check the id"));
}

#[test]
fn saving_again_replaces_the_record() {
    let it = Fixture::plain("echo 1 > a");
    let snapshot = it.store.snapshot(&it.root).unwrap();
    for attempt in ["echo 2 > a", "echo 3 > a; touch b"] {
        it.sh(attempt);
        it.store.save_undo("task", &snapshot.changes().unwrap()).unwrap();
    }
    it.store.undo("task").unwrap();
    assert_eq!(it.sh("ls; cat a"), "a\n1\n");
}
