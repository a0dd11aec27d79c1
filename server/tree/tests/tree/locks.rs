use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use ocmcp_tree::Store;

use crate::fixture::Fixture;

#[test]
fn only_overlapping_folders_exclude_each_other() {
    let it = Fixture::plain("mkdir -p src/deep src2; ln -s src alias");
    let is_free = |folder: &str| it.store.try_lock(&it.root.join(folder)).unwrap().is_some();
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
    let held = it.store.lock(&it.root).await.unwrap();
    assert!(
        tokio::time::timeout(Duration::from_millis(20), it.store.lock(&it.root)).await.is_err()
    );
    let (next, ()) = tokio::join!(biased; it.store.lock(&it.root), async { drop(held) });
    assert!(it.store.try_lock(&it.root).unwrap().is_none());
    drop(next.unwrap());
    assert!(it.store.try_lock(&it.outside).unwrap().is_some());
}

/// Starts this very test again as the other process, which takes a lock and a worktree and waits to be killed.
#[test]
fn a_crash_frees_the_lock_and_leaves_a_worktree_to_the_sweep() {
    const ROLE: &str = "OCMCP_TREE_TEST_HOLDER";
    if let Some(outside) = std::env::var_os(ROLE).map(PathBuf::from) {
        let (store, root) = (Store::open(&outside.join("state")).unwrap(), outside.join("project"));
        let (_lock, worktree) =
            (store.try_lock_as(&root, "theirs").unwrap().unwrap(), store.worktree(&root).unwrap());
        println!("\nholding {}", worktree.path().display());
        std::io::stdin().read_line(&mut String::new()).unwrap();
        return;
    }

    let it = Fixture::committed("echo 1 > a");
    let mut holder = Command::new(std::env::current_exe().unwrap())
        .args(["a_crash_frees_the_lock", "--nocapture"])
        .env(ROLE, &it.outside)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(holder.stdout.take().unwrap()).lines();
    let theirs =
        lines.find_map(|line| line.unwrap().strip_prefix("holding ").map(PathBuf::from)).unwrap();
    let ours = it.store.worktree(&it.root).unwrap();
    assert!(it.store.try_lock(&it.root).unwrap().is_none());
    assert_eq!(it.store.collect_garbage(Duration::MAX).unwrap().worktrees, 0);

    assert_eq!(it.store.lock_holder(&it.root).unwrap().as_deref(), Some("theirs"));

    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(it.store.lock_holder(&it.root).unwrap(), None);
    assert!(it.store.try_lock(&it.root).unwrap().is_some());
    assert_eq!(it.store.collect_garbage(Duration::MAX).unwrap().worktrees, 1);
    assert!(!theirs.exists() && ours.path().join("a").exists());
}
