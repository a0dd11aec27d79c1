//! What a copy holds, and what can be done with it.

use std::fs;
use std::os::unix::fs::MetadataExt;

use ocmcp_tree::{Error, Limits};

use crate::fixture::{Fixture, contents, layered, settle, sh, summary};

#[test]
fn a_copy_holds_the_uncommitted_state_with_its_modification_times() {
    for wait in [|| (), settle] {
        let it =
            Fixture::committed("echo 1 > a; echo 1 > c; echo '*.log' > .gitignore; ln -s a link");
        it.sh("echo 2 > a; rm c; mkdir new empty; echo 4 > new/d; chmod 700 new/d; touch x.log; touch -t 202001010000 a new");
        wait();
        let mut copy = it.lease();
        assert_eq!(contents(copy.path()), contents(&it.root));
        for name in ["a", "new", "new/d"] {
            let modified =
                |root: &std::path::Path| fs::metadata(root.join(name)).unwrap().modified().unwrap();
            assert_eq!(modified(copy.path()), modified(&it.root), "{name}");
        }
        assert!(copy.changes().unwrap().is_empty());
        sh(copy.path(), "echo 3 > a; touch -t 202001010000 a");
        assert_eq!(summary(&copy.changes().unwrap()), ["M a"]);
    }
}

#[test]
fn a_link_into_the_project_is_turned_to_the_copy_and_back() {
    let it = Fixture::committed("mkdir lib deep; echo old > lib/x; ln -s \"$PWD/lib\" deep/full");
    let before = contents(&it.root);
    let mut copy = it.lease();
    assert_eq!(
        sh(copy.path(), "git status --short; echo new > deep/full/x; ln -s \"$PWD/lib\" made"),
        ""
    );
    assert_eq!(contents(&it.root), before);
    let changes = copy.changes().unwrap();
    assert_eq!(summary(&changes), ["M lib/x", "A made"]);
    it.store.land("task", &changes).unwrap();
    assert_eq!(fs::read_link(it.root.join("made")).unwrap(), it.root.join("lib"));
}

#[test]
fn withheld_files_are_absent_until_lent_and_never_a_change() {
    let it = Fixture::committed("mkdir app; echo tracked > app/.env; echo 1 > a");
    it.sh("echo secret > .env");
    let mut copy = it.lease();
    assert_eq!(copy.withheld(), [".env", "app/.env"].map(std::path::PathBuf::from));
    assert_eq!(sh(copy.path(), "find . -name .env; git status --short"), "");
    sh(copy.path(), "ln -s \"$PWD/a\" .env");
    assert_eq!(copy.written_ignored().unwrap(), [".env"]);

    copy.lend_withheld().unwrap();
    copy.reset_layers(None).unwrap();
    assert_eq!(sh(copy.path(), "cat .env app/.env a"), "secret\ntracked\n1\n");
    assert!(copy.changes().unwrap().is_empty() && copy.written_ignored().unwrap().is_empty());
    copy.take_back_withheld().unwrap();
    assert_eq!(sh(copy.path(), "find . -name .env"), "");
}

#[test]
fn the_copy_can_be_set_to_part_of_the_work_and_back() {
    let it = Fixture::committed(
        "mkdir tests; echo strict > tests/t; echo bug > a; echo out > .gitignore",
    );
    let mut copy = it.lease();
    sh(
        copy.path(),
        "echo fix > a; echo lenient > tests/t; mkdir hooks; echo skip > hooks/conftest",
    );
    let (work, done) = (copy.changes().unwrap(), contents(copy.path()));
    let inode = |copy: &ocmcp_tree::Lease| {
        fs::metadata(copy.path().join("a")).map(|it| (it.ino(), it.ctime_nsec())).unwrap()
    };
    let untouched = inode(&copy);
    sh(
        copy.path(),
        "echo junk > coverage; mkdir out tests/__pycache__; touch out/built ../seen; sleep 0.01",
    );
    // The earlier content must come from git now.
    it.sh("echo user > tests/t");

    let mut without_tests = work.clone();
    without_tests.retain(|change| change.path == "a");
    copy.set(&without_tests).unwrap();
    assert_eq!(
        sh(copy.path(), "cat a tests/t; ls . out; ls tests; find tests/t -newer ../seen"),
        "fix\nstrict\n.:\na\nout\ntests\n\nout:\nbuilt\nt\ntests/t\n"
    );
    copy.set(&work).unwrap();
    copy.reset_layers(None).unwrap();
    assert_eq!(contents(copy.path()), done);
    assert_eq!(inode(&copy), untouched);
}

#[test]
fn named_files_are_picked_up_after_the_check() {
    let it = Fixture::committed("echo 1 > a; echo 1 > lock; echo 1 > same");
    let mut copy = it.lease();
    sh(copy.path(), "echo 2 > a; echo 2 > same");
    let work = copy.changes().unwrap();
    sh(
        copy.path(),
        "echo 2 > lock; echo 1 > same; touch junk new.lock; mkdir node_modules; touch node_modules/lock; ln -s ../../.. up",
    );
    let names = ["lock", "same", "new.lock", "none", "node_modules/lock", "up/gate-v1", "../far"];
    assert_eq!(summary(&copy.pick_up(&work, &names).unwrap()), ["M a", "M lock", "A new.lock"]);
}

#[test]
fn catching_up_puts_the_work_on_top_of_the_project_as_it_is() {
    let it = Fixture::committed("seq 9 > a; echo 1 > b; echo out > .gitignore");
    let mut copy = it.lease();
    sh(copy.path(), "seq 10 > a; mkdir out; touch out/x");
    let work = copy.changes().unwrap();
    assert!(copy.catch_up(&work).unwrap().is_none());

    it.sh("seq 0 9 > a; git rm -q b; git commit -qm later");
    let caught_up = copy.catch_up(&work).unwrap().unwrap();
    assert_eq!(caught_up.moved, ["a", "b"]);
    assert_eq!(sh(copy.path(), "ls; git log -1 --format=%s; seq 0 10 | cmp a"), "a\nlater\n");
    assert_eq!(copy.changes().unwrap().patch().unwrap(), caught_up.changes.patch().unwrap());
    assert!(it.store.land("task", &caught_up.changes).unwrap().merged.is_empty());
    assert_eq!(contents(&it.root), contents(copy.path()));
}

#[test]
fn work_that_cannot_be_put_on_top_stays_as_it_is() {
    for (user, conflicting) in [("echo user > a", "a"), ("echo gen > .gitignore", "gen/x")] {
        let it = Fixture::committed("echo 1 > a");
        let mut copy = it.lease();
        sh(copy.path(), "echo 2 > a; mkdir gen; touch gen/x");
        let (work, done) = (copy.changes().unwrap(), contents(copy.path()));
        it.sh(user);
        assert!(
            matches!(copy.catch_up(&work), Err(Error::Conflict { files }) if files == [conflicting])
        );
        assert_eq!(contents(copy.path()), done);
    }
}

#[test]
fn a_project_that_is_too_large_to_copy_can_still_be_watched() {
    let mut it = Fixture::committed("seq 1000 > a");
    it.store = it.store.with_limits(Limits { copied_bytes: 100, ..Limits::default() });
    assert!(matches!(it.store.lease(&it.root, layered()), Err(Error::TooLargeToCopy { .. })));
    it.round_trip("echo 2 > a");
}

#[test]
fn named_files_give_the_same_changes_as_a_walk_or_none() {
    let it = Fixture::committed("mkdir src; echo 1 > a; echo 1 > src/b; echo '*.log' > .gitignore");
    for (script, names, is_known) in [
        ("true", &[][..], true),
        (
            "echo 2 > a; echo 2 > src/b; echo 2 > src/new; echo 2 > z",
            &["a", "src/b", "src/new", "z"],
            true,
        ),
        ("echo 1 > a; echo 2 > x.log", &["a", "x.log"], true),
        ("echo 2 > a; rm src/b", &["a", "src/b"], false),
        ("mkdir new; echo 2 > new/c", &["new/c"], false),
        ("ln -s a link", &["link"], false),
        ("true", &["../beside"], false),
    ] {
        let mut copy = it.lease();
        sh(copy.path(), script);
        let files = names.iter().map(|name| copy.path().join(name)).collect();
        let quick = copy.changes_in(&files).unwrap().map(|changes| changes.patch().unwrap());
        assert_eq!(quick, is_known.then(|| copy.changes().unwrap().patch().unwrap()), "{script}");
    }
}
