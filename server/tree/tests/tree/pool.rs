//! The reuse of copies.

use std::path::PathBuf;
use std::time::Duration;

use ocmcp_tree::Limits;

use crate::fixture::{Fixture, contents, settle, sh, summary};

#[test]
fn a_copy_is_reused_and_only_what_differs_is_written() {
    let it = Fixture::committed(
        "echo 1 > a; echo 1 > b; echo 1 > calm; echo out > .gitignore; mkdir d; touch d/e",
    );
    settle();
    let copy = it.lease();
    let (path, calm) = (copy.path().to_owned(), sh(copy.path(), "stat calm | grep -v Access"));
    sh(&path, "echo 2 > a; rm -r d; mkdir -p out/x new; mkfifo pipe; chmod 500 out/x out new .");
    std::fs::write(copy.scratch().join("left"), "").unwrap();
    assert!(copy.release().is_empty());

    it.sh("echo 2 > b");
    let it = it.reopen();
    let mut copy = it.lease();
    assert_eq!((copy.path(), contents(&path)), (&*path, contents(&it.root)));
    assert_eq!(sh(&path, "stat calm | grep -v Access"), calm);
    assert!(copy.changes().unwrap().is_empty() && contents(copy.scratch()).is_empty());
}

#[test]
fn no_file_looks_fresh_to_a_build_that_saw_other_content() {
    let it = Fixture::committed("touch -t 202001010000 restored replaced touched calm");
    let copy = it.lease();
    sh(copy.path(), &format!("echo worker > restored; touch {}/built", it.outside.display()));
    drop(copy);
    it.sh("echo user > replaced; touch -t 202001010000 replaced; sleep 0.01; touch touched");
    let newer = format!("find * -newer {}/built", it.outside.display());
    assert_eq!(sh(it.lease().path(), &newer), "replaced\nrestored\ntouched\n");
}

#[test]
fn the_pool_lends_beyond_its_bound_and_shrinks_on_release() {
    let mut it = Fixture::committed("echo 1 > a");
    it.store = it.store.with_limits(Limits { copies: 2, ..Limits::default() });
    let copies = std::thread::scope(|threads| {
        [(); 8].map(|()| threads.spawn(|| it.lease())).map(|it| it.join().unwrap())
    });
    let mut tops: Vec<PathBuf> = copies.iter().map(|copy| copy.top().to_owned()).collect();
    let evicted: Vec<_> = copies.into_iter().flat_map(|copy| copy.release()).collect();
    assert!(evicted.len() == 6 && tops.iter().all(|top| top.exists() != evicted.contains(top)));

    tops.retain(|top| top.exists());
    let in_use = it.lease();
    assert!(it.store.collect_garbage(Duration::from_secs(3600)).unwrap().copies.is_empty());
    tops.retain(|top| top != in_use.top());
    assert_eq!(it.store.collect_garbage(Duration::ZERO).unwrap().copies, tops);
}

#[test]
fn a_baseline_keeps_the_work_in_a_copy_until_it_is_dropped() {
    let it = Fixture::committed(
        "echo 1 > a; echo key > .env; mkdir node_modules; ln -s \"$PWD/a\" link",
    );
    let copy = it.lease();
    let path = copy.path().to_owned();
    copy.keep_baseline("task").unwrap();
    sh(&path, "echo 2 > a; mkdir -p node_modules/x; touch node_modules/x/i.js");
    drop(copy);

    let it = it.reopen();
    let other = it.lease();
    assert_ne!(other.path(), path);
    let work = it.store.changes_since_baseline("task").unwrap();
    assert_eq!(
        (summary(&work), work.packages()),
        (vec!["M a".into()], vec!["node_modules/x".into()])
    );
    it.store.drop_baseline("task").unwrap();
    let repaired = it.lease();
    assert_eq!((repaired.path(), sh(&path, "ls; cat a")), (&*path, "a\nlink\n1\n".into()));
    it.store.land("task", &work).unwrap();
    assert_eq!(it.sh("cat a node_modules/x/i.js"), "2\n");
}

#[test]
fn a_damaged_slot_is_rebuilt() {
    let it = Fixture::committed("echo 1 > a");
    for damage in ["echo x > ../../state", "echo x > ../../table", "rm -r ../../clean ../project"] {
        let path = it.lease().path().to_owned();
        sh(&path, damage);
        assert_eq!(sh(it.lease().path(), "cat a; git status --short"), "1\n", "{damage}");
    }
}

#[test]
fn no_link_of_a_worker_is_followed() {
    let it = Fixture::committed(
        "mkdir src ../far; echo 1 > src/a; echo key > src/.env; echo 1 > b; echo far > ../far/a",
    );
    it.sh("mkdir -p node_modules ../far/secret; touch ../far/secret/key ../far/.env");
    let (far, before) = (it.outside.join("far"), contents(&it.outside.join("far")));
    let plant = format!(
        "rm -rf src b .git; ln -s {0} src; ln -s {0}/a b; ln -s {0} .git; mkdir -p node_modules; ln -sn {0} node_modules/@x",
        far.display()
    );

    let mut copy = it.lease();
    let nothing = copy.changes().unwrap();
    sh(copy.path(), &plant);
    let planted = copy.changes().unwrap();
    assert!(!planted.patch().unwrap().contains("+far") && planted.packages().is_empty());
    copy.lend_withheld().and_then(|()| copy.take_back_withheld()).unwrap();
    copy.set(&nothing).unwrap();
    assert_eq!(sh(copy.path(), "cat src/a b"), "1\n1\n");
    sh(copy.path(), &format!("rm -r node_modules; {plant}"));
    let path = copy.path().to_owned();
    drop(copy);
    drop(it.lease());

    // A process that outlived its task plants a link after the cleaning.
    sh(&path, &format!("rm -r src; ln -s {} src", far.display()));
    it.sh("echo 2 > src/a");
    assert_eq!(sh(it.lease().path(), "cat src/a; git status --short"), "2\n M src/a\n");
    assert_eq!(contents(&far), before);
}

#[test]
fn the_next_lease_waits_for_a_copy_whose_release_was_announced() {
    let it = Fixture::committed("echo 1 > a");
    let (spare, mut copy) = (it.lease(), it.lease());
    let path = copy.path().to_owned();
    drop(spare);
    copy.announce_release();
    std::thread::scope(|threads| {
        let next = threads.spawn(|| it.lease());
        crate::fixture::settle();
        copy.release();
        assert_eq!(next.join().unwrap().path(), path);
    });
}
