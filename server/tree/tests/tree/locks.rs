use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use ocmcp_tree::Store;

use crate::fixture::{Fixture, layered, sh, this_test_again};

#[test]
fn only_overlapping_folders_exclude_each_other() {
    let it = Fixture::plain("mkdir -p src/deep src2; ln -s src alias");
    let is_free =
        |folder: &str| it.store.try_lock_as(&it.root.join(folder), "job").unwrap().is_some();
    let held = it.store.try_lock_as(&it.root.join("src"), "job").unwrap().unwrap();
    it.store.collect_garbage(Duration::ZERO).unwrap();
    assert_eq!(
        ["src", "alias", "src/deep", ".", "src2"].map(is_free),
        [false, false, false, false, true]
    );
    let holder =
        |folder: &str| it.store.lock_holder(&it.root.join(folder)).unwrap().unwrap_or_default();
    assert_eq!(["alias", "src/deep", ".", "src2"].map(holder), ["job", "job", "job", ""]);
    drop(held);
    assert!(is_free("."));
}

#[tokio::test]
async fn a_waiter_gets_its_turn_and_a_cancelled_one_holds_nothing() {
    let it = Fixture::plain("");
    let held = it.store.lock_as(&it.root, "job").await.unwrap();
    assert!(
        tokio::time::timeout(Duration::from_millis(20), it.store.lock_as(&it.root, "job"))
            .await
            .is_err()
    );
    let (next, ()) = tokio::join!(biased; it.store.lock_as(&it.root, "job"), async { drop(held) });
    assert!(it.store.try_lock_as(&it.root, "job").unwrap().is_none());
    drop(next.unwrap());
    assert!(it.store.try_lock_as(&it.outside, "job").unwrap().is_some());
}

/// Starts this very test again as the other process, which takes a lock and a copy and waits to be killed.
#[test]
fn a_crash_frees_the_lock_and_the_copy() {
    const ROLE: &str = "OCMCP_TREE_TEST_HOLDER";
    if let Some(outside) = std::env::var_os(ROLE).map(PathBuf::from) {
        let (store, root) = (Store::open(&outside.join("state")).unwrap(), outside.join("project"));
        let (_lock, copy) = (
            store.try_lock_as(&root, "theirs").unwrap().unwrap(),
            store.lease(&root, layered()).unwrap(),
        );
        sh(copy.path(), "echo 2 > a; touch b; git config a.b c");
        println!("\nholding {}", copy.path().display());
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }

    let it = Fixture::committed("echo 1 > a");
    let mut holder = this_test_again(&[(ROLE, &it.outside)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(holder.stdout.take().unwrap()).lines();
    let theirs =
        lines.find_map(|line| line.unwrap().strip_prefix("holding ").map(PathBuf::from)).unwrap();
    let ours = it.lease();
    assert_ne!(ours.path(), theirs);
    assert!(it.store.try_lock_as(&it.root, "job").unwrap().is_none());
    assert!(it.store.collect_garbage(Duration::ZERO).unwrap().copies.is_empty());

    assert_eq!(it.store.lock_holder(&it.root).unwrap().as_deref(), Some("theirs"));

    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(it.store.lock_holder(&it.root).unwrap(), None);
    assert!(it.store.try_lock_as(&it.root, "job").unwrap().is_some());
    let repaired = it.lease();
    assert_eq!(repaired.path(), theirs);
    assert_eq!(sh(&theirs, "ls; cat a; ! git config a.b"), "a\n1\n");
}

#[test]
fn two_packages_of_one_repository_exclude_each_other() {
    let it = Fixture::committed("mkdir one two; touch one/a two/a");
    let _held = it.store.try_lock_as(&it.root.join("one"), "job").unwrap().unwrap();
    assert!(it.store.try_lock_as(&it.root.join("two"), "next").unwrap().is_none());
    assert_eq!(it.store.lock_holder(&it.root.join("two")).unwrap().as_deref(), Some("job"));
}
