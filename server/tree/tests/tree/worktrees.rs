use ocmcp_tree::{Applied, Error, Result, Worktree};

use crate::fixture::{Fixture, contents, sh, summary, this_test_again};

fn apply(worktree: &Worktree, id: &str) -> Result<Applied> {
    worktree.apply(id, &worktree.changes().unwrap())
}

#[test]
fn a_worktree_starts_from_the_uncommitted_state_and_leaves_no_trace() {
    for setup in [
        "",
        "git checkout -q --detach",
        "git update-index --split-index",
        "git checkout -q --orphan new",
    ] {
        let it = Fixture::committed("echo 1 > a; echo 1 > b; echo 1 > c; echo .env > .gitignore");
        it.sh(setup);
        it.sh(
            "echo 2 > a; echo 3 > b; git add b; rm c; mkdir new; echo 4 > new/d; echo key > .env",
        );
        it.sh("git remote add origin ../nowhere; git config user.name 'A \"B\"'");
        let status =
            "git status --short --branch; git log --all --oneline; git diff; git config user.name";
        let (expected, before) = (it.sh(status), contents(&it.root.join(".git")));

        let worktree = it.store.worktree(&it.root).unwrap();
        let path = worktree.path().to_owned();
        assert_eq!(contents(&path), contents(&it.root));
        assert_eq!(sh(&path, &format!("{status}; git remote")), expected, "{setup}");
        assert!(worktree.changes().unwrap().is_empty());
        sh(
            &path,
            "git commit -qam worker; git branch other; echo 5 > a; git stash -q; git gc -q; chmod 500 new",
        );
        drop(worktree);
        assert!(!path.exists());
        assert_eq!(contents(&it.root.join(".git")), before);
    }
}

#[test]
fn applied_changes_can_be_undone() {
    let setup = "mkdir old; echo 1 > a; echo moved > old/b";
    for it in [Fixture::committed(setup), Fixture::plain(setup)] {
        let before = contents(&it.root);
        let worktree = it.store.worktree(&it.root).unwrap();
        sh(
            worktree.path(),
            "echo 2 > a; mv old new; ln -s a link; git add -A; git commit -qm worker",
        );
        assert_eq!(contents(&it.root), before);
        assert!(apply(&worktree, "task").unwrap().merged.is_empty());
        assert_eq!(contents(&it.root), contents(worktree.path()));
        drop(worktree);
        it.store.undo("task").unwrap();
        assert_eq!(contents(&it.root), before);
    }
}

#[test]
fn parallel_worktrees_merge_with_each_other_and_the_user() {
    let it = Fixture::committed("printf '%s\\r\\n' 1 2 3 4 5 > a");
    let [first, second] = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| it.store.worktree(&it.root).unwrap()))
            .map(|made| made.join().unwrap())
    });
    sh(first.path(), "printf '%s\\r\\n' first 2 3 4 5 > a; echo same > b");
    sh(second.path(), "printf '%s\\r\\n' 1 2 3 4 second > a; echo same > b");
    it.sh("chmod +x a");
    apply(&first, "first").unwrap();
    assert_eq!(apply(&second, "second").unwrap().merged, ["a"]);
    assert_eq!(it.sh("test -x a; cat a b"), "first\r\n2\r\n3\r\n4\r\nsecond\r\nsame\n");
    it.store.undo("second").unwrap();
    assert_eq!(it.sh("cat a b"), "first\r\n2\r\n3\r\n4\r\n5\r\nsame\n");
}

#[test]
fn a_conflict_changes_nothing_and_keeps_the_patch() {
    for (user, conflicting) in [
        ("echo user > a", "a"),
        ("rm a", "a"),
        ("echo user > gone", "gone"),
        ("echo user > src/new", "src/new"),
        ("mv src ../far; ln -s ../far src", "src"),
    ] {
        let it = Fixture::committed("echo 1 > a; echo 1 > calm; echo gone > gone; mkdir src");
        let worktree = it.store.worktree(&it.root).unwrap();
        sh(worktree.path(), "echo worker > a; echo worker > calm; rm gone; echo worker > src/new");
        it.sh(user);
        let before = contents(&it.root);
        let Err(Error::Conflict { files, patch }) = apply(&worktree, "task") else {
            panic!("no conflict: {user}")
        };
        drop(worktree);
        assert_eq!(files, [conflicting]);
        assert_eq!(contents(&it.root), before);
        assert!(
            std::fs::read_to_string(patch)
                .unwrap()
                .contains("+++ b/calm\n@@ -1 +1 @@\n-1\n+worker\n")
        );
        assert!(matches!(it.store.undo("task"), Err(Error::NoRecord { .. })));
    }
}

#[test]
fn a_failure_at_the_last_step_puts_everything_back() {
    let it = Fixture::committed("echo 1 > a; mkdir old; echo 2 > old/b");
    let before = contents(&it.root);
    let worktree = it.store.worktree(&it.root).unwrap();
    sh(worktree.path(), "echo 3 > a; mv old new");
    it.sh("touch ../state/undo-v1");
    assert!(matches!(apply(&worktree, "task"), Err(Error::Io { .. })));
    assert_eq!(contents(&it.root), before);
}

#[test]
fn a_package_gets_its_whole_repository_with_submodules() {
    let mut it = Fixture::committed(
        "mkdir pkg; echo 1 > pkg/a; echo shared > config; git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
         git -c protocol.file.allow=always submodule -q add ../lib pkg/lib",
    );
    it.root.push("pkg");
    let worktree = it.store.worktree(&it.root).unwrap();
    assert_eq!(
        sh(worktree.path(), "git status --short; cat ../config; git -C lib log --format=%s"),
        "shared\nlib\n"
    );
    sh(
        worktree.path(),
        "echo 2 > a; echo 2 > ../config; git -C lib commit -q --allow-empty -m worker",
    );
    apply(&worktree, "task").unwrap();
    assert_eq!(it.sh("cat a ../config; git -C lib log --format=%s"), "2\nshared\nlib\n");
}

#[test]
fn packages_are_lent_and_links_into_the_project_follow_the_copy() {
    let it = Fixture::committed(
        "printf 'node_modules/\\nbuild/\\n' > .gitignore; mkdir -p node_modules/dep node_modules/@my lib build
         echo dep > node_modules/dep/x; echo old > lib/x; ln -s ../../lib node_modules/@my/lib; ln -s \"$PWD/lib\" full",
    );
    let before = contents(&it.root);
    let worktree = it.store.worktree(&it.root).unwrap();
    assert_eq!(worktree.missing_folders(), ["build"]);
    let script =
        "echo new > full/x; cat node_modules/dep/x node_modules/@my/lib/x; rm -rf node_modules/*";
    assert_eq!(sh(worktree.path(), script), "dep\nnew\n");
    assert_eq!(summary(&worktree.changes().unwrap()), ["M lib/x"]);
    drop(worktree);
    assert_eq!(contents(&it.root), before);
}

#[test]
fn shallow_and_sha256_repositories_work_too() {
    for setup in [
        "git init -q --object-format=sha256; echo 1 > a; git add a; git commit -qm a",
        "git init -q ../full; cd ../full; for n in 0 1; do echo $n > a; git add a; git commit -qm a; done
         git clone -q --depth 1 \"file://$PWD\" ../project",
    ] {
        let it = Fixture::plain(setup);
        let worktree = it.store.worktree(&it.root).unwrap();
        assert_eq!(sh(worktree.path(), "git status --short; git log --format=%s; echo 2 > a"), "a\n");
        assert!(worktree.changes().unwrap().patch().unwrap().ends_with("-1\n+2\n"));
    }
}

#[test]
fn the_users_default_object_format_does_not_reach_the_copy() {
    let it =
        Fixture::committed("echo 1 > a; git config -f ../global init.defaultObjectFormat sha256");
    if std::env::var_os("OCMCP_TREE_TEST_INNER").is_none() {
        let global = it.outside.join("global");
        let variables = [("GIT_CONFIG_GLOBAL", &*global), ("OCMCP_TREE_TEST_INNER", &global)];
        return assert!(this_test_again(&variables).output().unwrap().status.success());
    }
    let worktree = it.store.worktree(&it.root).unwrap();
    assert_eq!(sh(worktree.path(), "git status --short; git log --format=%s"), "first\n");
}
