//! Landing work, and holding it.

use std::time::Duration;

use ocmcp_tree::{Error, Limits};

use crate::fixture::{Fixture, contents, sh, summary};

#[test]
fn landed_changes_are_new_to_builds_and_can_be_undone() {
    let setup = "mkdir old; echo 1 > a; echo moved > old/b";
    for it in [Fixture::committed(setup), Fixture::plain(setup)] {
        let before = contents(&it.root);
        let work =
            it.work("echo 2 > a; mv old new; ln -s a link; git add -A; git commit -qm worker");
        assert_eq!(contents(&it.root), before);
        let second = || it.sh("date -r a +%s");
        let seen_by_python = second();
        it.sh("touch ../built");
        assert!(it.store.land("task", &work).unwrap().merged.is_empty());
        assert_eq!(it.sh("cat link new/b; find a new/b -newer ../built"), "2\nmoved\na\nnew/b\n");
        assert_ne!(second(), seen_by_python);
        it.store.undo("task").unwrap();
        assert_eq!(contents(&it.root), before);
    }
}

#[test]
fn parallel_work_merges_with_other_work_and_with_the_user() {
    let it = Fixture::committed("printf '%s\\r\\n' 1 2 3 4 5 > a");
    let first = it.work("printf '%s\\r\\n' first 2 3 4 5 > a; echo same > b");
    let second = it.work("printf '%s\\r\\n' 1 2 3 4 second > a; echo same > b");
    it.sh("chmod +x a");
    it.store.land("first", &first).unwrap();
    assert_eq!(it.store.land("second", &second).unwrap().merged, ["a"]);
    assert_eq!(it.sh("test -x a; cat a b"), "first\r\n2\r\n3\r\n4\r\nsecond\r\nsame\n");
    it.store.undo("second").unwrap();
    assert_eq!(it.sh("cat a b"), "first\r\n2\r\n3\r\n4\r\n5\r\nsame\n");
}

#[test]
fn a_conflict_changes_nothing() {
    for (user, conflicting) in [
        ("echo user > a", "a"),
        ("rm a", "a"),
        ("echo user > gone", "gone"),
        ("echo user > src/new", "src/new"),
        ("mv src ../far; ln -s ../far src", "src"),
    ] {
        let it = Fixture::committed("echo 1 > a; echo 1 > calm; echo gone > gone; mkdir src");
        let work = it.work("echo worker > a; echo worker > calm; rm gone; echo worker > src/new");
        it.sh(user);
        let before = contents(&it.root);
        assert!(
            matches!(it.store.land("task", &work), Err(Error::Conflict { files }) if files == [conflicting]),
            "{user}"
        );
        assert_eq!(contents(&it.root), before);
        assert!(!it.store.can_undo("task").unwrap());
    }
}

#[test]
fn work_that_cannot_be_recorded_does_not_land() {
    let it = Fixture::committed("echo 1 > a; mkdir old; echo 2 > old/b");
    let before = contents(&it.root);
    let work = it.work("echo 3 > a; mv old new");
    it.sh("touch ../state/undo-v1");
    assert!(matches!(it.store.land("task", &work), Err(Error::Io { .. })));
    assert_eq!(contents(&it.root), before);
}

#[test]
fn nothing_lands_in_a_git_folder_under_any_spelling() {
    for name in [".GIT", "git~1", ".git.", ".g\u{200c}it"] {
        let it = Fixture::plain("mkdir sub");
        let work = it.work(&format!("mkdir 'sub/{name}'; touch a 'sub/{name}/config'"));
        assert!(matches!(it.store.land("task", &work), Err(Error::GitEntry { .. })), "{name}");
        assert_eq!(it.sh("ls -A . sub"), ".:\nsub\n\nsub:\n");
    }
}

#[test]
fn files_of_any_size_are_held_landed_and_undone() {
    let mut it = Fixture::committed("seq 500 > big; seq 600 > calm; seq 700 > gone");
    it.store = it.store.with_limits(Limits { file_bytes: 100, ..Limits::default() });
    let before = contents(&it.root);
    let work = it.work("seq 200000 > added; echo more >> big; touch calm; rm gone");
    assert_eq!(
        (summary(&work), work.cannot_undo()),
        (["A added", "M big", "D gone"].map(String::from).into(), vec![])
    );
    it.store.hold("task", &work).unwrap();
    it.store.land("task", &it.store.held("task").unwrap().changes).unwrap();
    assert_eq!(it.sh("seq 200000 | cmp added; tail -1 big; ls"), "more\nadded\nbig\ncalm\n");
    it.store.undo("task").unwrap();
    assert_eq!(contents(&it.root), before);
}

#[test]
fn held_work_needs_neither_its_copy_nor_git_and_expires() {
    let it = Fixture::committed("seq 9 > a; echo '*.log' > .gitignore");
    it.store.hold("task", &it.work("seq 10 > a; echo secret > x.log")).unwrap();
    it.sh("rm -rf .git ../state/copies-v1 ../state/snapshots-v1; seq 0 9 > a");
    let it = it.reopen();
    let held = it.store.held("task").unwrap();
    assert_eq!(
        (summary(&held.changes), held.landed),
        (vec!["M a".into(), "A x.log !".into()], false)
    );
    assert_eq!(held.changes.project().root(), it.root);

    let mut copy = it.lease();
    copy.start_from(&held.changes).unwrap();
    sh(copy.path(), "seq 0 10 | cmp a; touch more");
    assert_eq!(summary(&copy.changes().unwrap()), ["M a", "A more", "A x.log !"]);
    assert!(matches!(
        Fixture::plain("").lease().start_from(&held.changes),
        Err(Error::OtherProject { .. })
    ));

    assert_eq!(it.store.land("task", &held.changes).unwrap().merged, ["a"]);
    it.store.mark_landed("task", true).unwrap();
    assert!(it.store.held("task").unwrap().landed);
    assert_eq!(it.store.collect_garbage(Duration::ZERO).unwrap().held, 0, "it is still in use");
    drop(held);
    assert_eq!(it.store.collect_garbage(Duration::ZERO).unwrap().held, 1);
    assert!(matches!(it.store.held("task"), Err(Error::NotHeld { .. })));
}

#[test]
fn the_patchs_command_applies_it_wherever_the_project_lies() {
    for (git, also) in [("", ""), ("git init -q", ""), ("git init -q; git add -A", "echo 2 > ../c")]
    {
        let mut it =
            Fixture::plain(&format!("mkdir \"it's\"; echo 1 > \"it's/a\"; echo 1 > c; {git}"));
        it.root.push("it's");
        let work = it.work(&format!("echo 2 > a; printf 'b\\0' > b; {also}"));
        it.sh(&it.store.hold("task", &work).unwrap().command);
        assert_eq!(
            it.sh("cat a b ../c"),
            if also.is_empty() { "2\nb\x001\n" } else { "2\nb\x002\n" }
        );
    }
}

#[test]
fn part_of_the_work_in_place_can_be_taken_out_and_put_back() {
    let it = Fixture::committed("echo bug > a; mkdir tests; echo strict > tests/t");
    let mut tests = it.changes("echo fix > a; rm -r tests; touch conftest");
    let done = contents(&it.root);
    tests.retain(|change| change.path != "a");
    it.store.revert(&tests).unwrap();
    assert_eq!(it.sh("cat a tests/t; ls"), "fix\nstrict\na\ntests\n");
    it.store.reapply(&tests).unwrap();
    assert_eq!(contents(&it.root), done);
}

#[test]
fn throwing_away_the_users_uncommitted_work_is_noticed() {
    let setup = "for name in back staged removed edited clean dropped; do echo $name > $name; done; echo '*.log' > .gitignore
                 git config core.autocrlf input; printf 'a\\r\\n' > crlf; git config filter.up.clean 'tr a-z A-Z'
                 echo 'filtered filter=up' > .gitattributes; echo quiet > filtered";
    let user = "for name in back staged edited dropped draft moved x.log; do echo user $name >> $name; done; git add staged; rm removed";
    let worker = "git checkout -q HEAD back staged removed; echo more >> edited; rm clean dropped draft x.log crlf filtered; mv moved new";
    for in_place in [true, false] {
        let it = Fixture::committed(setup);
        it.sh(user);
        let work = if in_place { it.changes(worker) } else { it.work(worker) };
        assert_eq!(work.discarded_work(), ["back", "draft", "dropped", "removed", "staged"]);
    }
}
