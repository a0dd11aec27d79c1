//! Git in a copy.

use crate::fixture::{Fixture, contents, settle, sh, summary, this_test_again};

#[test]
fn git_sees_the_copy_as_it_sees_the_project_and_leaves_no_trace_there() {
    for setup in [
        "",
        "git checkout -q --detach",
        "git update-index --split-index",
        "git checkout -q --orphan new",
    ] {
        let it = Fixture::committed("echo 1 > a; echo 1 > b; echo 1 > c");
        it.sh(setup);
        it.sh("echo 2 > a; echo 3 > b; git add b; rm c; touch d hidden; echo hidden > .git/info/exclude");
        it.sh("git remote add origin ../nowhere; git config user.name 'A \"B\"'; git config http.extraHeader key");
        it.sh("echo 'exit 1' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit");
        let status =
            "git status --short --branch; git log --all --oneline; git diff; git config user.name";
        let (expected, before) = (it.sh(status), contents(&it.root.join(".git")));

        let copy = it.lease();
        let script = format!("{status}; git remote; ! git config http.extraHeader");
        assert_eq!(sh(copy.path(), &script), expected, "{setup}");
        sh(
            copy.path(),
            "git commit -qam worker; git branch other; echo 5 > a; git stash -q; git gc -q",
        );
        drop(copy);
        assert_eq!(sh(it.lease().path(), &script), expected, "{setup}");
        assert_eq!(contents(&it.root.join(".git")), before);
    }
}

#[test]
fn filters_work_with_their_includes_and_helper_files_and_clean_files_are_not_read() {
    let it = Fixture::committed(
        r#"mkdir -p .git/cipher; echo 'echo ran >> ../ran; tr a-z A-Z' > .git/cipher/clean; git config include.path ../filters
           git config -f filters filter.up.clean 'sh .git/cipher/clean'; git config -f filters filter.up.required true
           echo 'a filter=up' > .gitattributes; echo quiet > a; touch -t 202001010000 a"#,
    );
    let copy = it.lease();
    assert_eq!(sh(copy.path(), "git status --short; ls .."), "project\n");
    assert_eq!(sh(copy.path(), "echo loud > a; git add a; git show :a"), "LOUD\n");
}

#[test]
fn a_reused_copy_follows_the_projects_repository_and_is_otherwise_left_alone() {
    let it = Fixture::committed("echo 1 > a; git config include.path more; touch .git/more");
    let in_copy = |script| sh(it.lease().path(), script);
    settle();
    let built = in_copy("ls -di .git; ls -l --full-time .git");
    assert_eq!(in_copy("ls -di .git; ls -l --full-time .git"), built);
    for (change, question, answer) in [
        ("git tag v1", "git tag", "v1\n"),
        ("git config -f .git/more a.b c", "git config a.b", "c\n"),
        ("touch b; git add b", "git status --short", "A  b\n"),
    ] {
        it.sh(change);
        settle();
        assert_eq!(in_copy(question), answer);
    }
}

#[test]
fn what_a_worker_puts_in_the_git_folder_never_runs_and_is_gone_for_the_next() {
    let it = Fixture::committed("echo 1 > a");
    let mut copy = it.lease();
    let command = format!("touch {}/ran; cat", it.outside.display());
    sh(copy.path(), &format!(
        "echo 2 > a; echo '* filter=x' > .gitattributes; git init -q inner
         for repo in . inner; do for key in core.fsmonitor filter.x.clean; do git -C $repo config $key '{command}'; done; done"
    ));
    let work = copy.changes().unwrap();
    assert_eq!(
        (summary(&work), &work.ignored_folders_created[..]),
        (vec!["A .gitattributes".into(), "M a".into()], &["inner/.git".into()][..])
    );
    copy.keep_baseline("task").unwrap();
    it.store.changes_since_baseline("task").unwrap().discarded_work();
    it.store.drop_baseline("task").unwrap();
    it.sh("touch b");
    copy.catch_up(&work).unwrap();
    drop(copy);
    assert_eq!(sh(it.lease().path(), "git status --short; ! git config filter.x.clean"), "?? b\n");
    assert!(!it.outside.join("ran").exists());
}

#[test]
fn a_package_gets_its_whole_repository_with_submodules() {
    let mut it = Fixture::committed(
        "mkdir pkg; echo 1 > pkg/a; echo shared > config; git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib
         git -c protocol.file.allow=always submodule -q add ../lib pkg/lib",
    );
    it.root.push("pkg");
    let mut copy = it.lease();
    let script =
        "git status --short; git submodule status; cat ../config; git -C lib log --format=%s";
    assert_eq!(sh(copy.path(), script), it.sh(script));
    let readable = Vec::from_iter(copy.readable().iter().map(|link| link.canonicalize().unwrap()));
    assert_eq!(readable, [it.outside.join("project/.git")]);

    sh(copy.path(), "echo 2 > a; echo 2 > ../config; git -C lib commit -q --allow-empty -m worker");
    let changes = copy.changes().unwrap();
    assert_eq!(summary(&changes), ["M ../config", "M a"]);
    it.store.land("task", &changes).unwrap();
    assert_eq!(it.sh("cat a ../config; git -C lib log --format=%s"), "2\n2\nlib\n");
    assert_eq!(it.store.undo("task").unwrap().restored, ["../config", "a"]);
}

#[test]
fn shallow_sha256_and_linked_repositories_work_too() {
    for setup in [
        "git init -q --object-format=sha256; echo 1 > a; git add a; git commit -qm a",
        "git init -q ../full; cd ../full; for n in 0 1; do echo $n > a; git add a; git commit -qm a; done
         git clone -q --depth 1 \"file://$PWD\" ../project",
        "git init -q ../full; cd ../full; echo 1 > a; git add a; git commit -qm a; git worktree add -q ../project",
    ] {
        let it = Fixture::plain(setup);
        let mut copy = it.lease();
        assert_eq!(sh(copy.path(), "git status --short; git log --format=%s; echo 2 > a"), "a\n");
        assert!(copy.changes().unwrap().patch().unwrap().ends_with("-1\n+2\n"));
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
    assert_eq!(sh(it.lease().path(), "git status --short; git log --format=%s"), "first\n");
}
