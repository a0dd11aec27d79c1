use ocmcp_tree::{Changes, Error, GitChange};

use crate::fixture::{Fixture, contents, settle, summary};

fn events(changes: &Changes) -> Vec<String> {
    changes.git.iter().map(ToString::to_string).collect()
}

#[test]
fn the_repository_is_only_read() {
    let it = Fixture::committed("echo 1 > a; echo 1 > b");
    it.sh("echo 2 > a; git stash -q; echo 3 > b; git add b; touch a");
    let before = contents(&it.root.join(".git"));
    assert_eq!(it.round_trip("echo x > a; rm b").git, []);
    assert_eq!(contents(&it.root.join(".git")), before);
}

#[test]
fn files_that_differ_from_their_blobs_are_restored_byte_for_byte() {
    let it = Fixture::committed(
        "git config core.autocrlf true; printf 'a\\r\\nb\\r\\n' > crlf
         git config filter.upper.clean 'tr a-z A-Z'; git config filter.upper.smudge cat
         echo 'filtered filter=upper' > .gitattributes; echo quiet > filtered",
    );
    assert_eq!(it.sh("git status --short; git show :filtered :crlf"), "QUIET\na\nb\n");
    assert_eq!(
        summary(&it.round_trip("printf 'a\\nb\\n' > crlf; echo QUIET > filtered")),
        ["M crlf", "M filtered"]
    );
}

#[test]
fn a_subfolder_is_watched_with_its_whole_repository() {
    let mut it = Fixture::committed(
        "mkdir -p pkg/out; echo /pkg/out > .gitignore; echo 1 > pkg/a; echo 1 > top",
    );
    it.root.push("pkg");
    assert_eq!(summary(&it.round_trip("echo 2 > a; echo 2 > ../top")), ["M ../top", "M a"]);
    assert!(it.changes("touch out/x").is_empty());
}

#[test]
fn a_project_that_an_outer_repository_ignores_is_still_watched() {
    let mut it =
        Fixture::plain("git init -q; echo '*' > .gitignore; mkdir -p app/src; echo 1 > app/src/a");
    it.root.push("app");
    assert_eq!(summary(&it.round_trip("echo 2 > src/a")), ["M src/a"]);
}

#[test]
fn nested_repositories_and_submodules_are_watched_by_their_own_rules() {
    let it = Fixture::committed(
        "echo '*.txt' > .gitignore; git init -q ../lib; echo 1 > ../lib/a.txt; git -C ../lib add .; git -C ../lib commit -qm a
         git -c protocol.file.allow=always submodule -q add ../lib sub",
    );
    it.sh("git clone -q ../lib nested");
    let changes = it.round_trip("echo 2 > sub/a.txt; git -C sub commit -qam b; rm -rf nested");
    assert_eq!(summary(&changes), ["D nested/a.txt", "M sub/a.txt"]);
    assert_eq!(events(&changes)[0], "the git repository was removed or broken in nested");
    assert!(
        matches!(changes.git[1].change, GitChange::HeadMoved { .. })
            && changes.git[1].repo == "sub"
    );
}

#[test]
fn a_commit_is_reported_and_hides_no_change() {
    for setup in ["", "git checkout -q --detach", "git pack-refs --all"] {
        let it = Fixture::committed("echo 1 > a");
        let head = || Some(it.sh("git rev-parse HEAD").trim().to_owned());
        it.sh(setup);
        let from = head();
        let changes = it.round_trip("echo 2 > a; git commit -qam worker");
        assert_eq!(summary(&changes), ["M a"]);
        assert_eq!(
            changes.git.iter().map(|it| &it.change).collect::<Vec<_>>(),
            [&GitChange::HeadMoved { from, to: head() }]
        );
    }
}

#[test]
fn other_changes_to_the_repository_are_reported() {
    let it = Fixture::committed("echo 1 > a");
    for (script, expected) in [
        ("git status; git gc -q", &[][..]),
        ("git checkout -qb topic", &["switched from main to topic"]),
        ("git branch -qD main", &["refs/heads/main changed"]),
        ("echo 2 > a; git stash -q", &["refs/stash changed"]),
        ("touch b; git add b", &["the staged files changed"]),
        (
            "mkdir -p .git/hooks; echo true > .git/hooks/pre-commit",
            &[".git/hooks/pre-commit changed"],
        ),
        ("chmod +x .git/hooks/pre-commit", &[".git/hooks/pre-commit changed"]),
        ("git config alias.x status", &[".git/config changed"]),
        ("git init -q inner", &["a git repository was created in inner"]),
    ] {
        assert_eq!(events(&it.changes(script)), expected, "{script}");
    }
}

#[test]
fn the_users_own_linked_worktree_is_a_project_like_any_other() {
    let mut it = Fixture::committed("echo 1 > a");
    it.sh("git worktree add -q ../linked");
    it.root = it.outside.join("linked");
    assert_eq!(
        events(&it.round_trip("echo 2 > a; git config alias.x status")),
        [".git/config changed"]
    );
}

#[test]
fn a_file_that_leaves_the_index_gets_a_copy_of_its_own() {
    let it = Fixture::committed("echo 1 > a");
    it.sh("echo staged > b; git add b");
    settle();
    assert!(it.changes("").is_empty());
    it.sh("git rm -q --cached b; git prune");
    assert_eq!(summary(&it.round_trip("rm b")), ["D b"]);
}

#[test]
fn content_that_went_with_the_repository_is_reported_as_lost() {
    let it = Fixture::committed("echo 1 > a; echo 2 > b");
    let changes = it.task("rm -rf .git; echo 3 > a");
    assert_eq!(summary(&changes), ["M a"]);
    assert!(!changes.files()[0].restorable && changes.git[0].change == GitChange::Removed);
    assert!(matches!(it.store.undo("task"), Err(Error::ContentNotKept { .. })));
}

#[test]
fn a_repository_that_git_refuses_is_named_and_its_files_are_still_guarded() {
    let it = Fixture::committed("echo 1 > a");
    it.sh("echo '[broken' >> .git/config");
    let changes = it.round_trip("echo 2 > a");
    assert_eq!(
        (summary(&changes), changes.unreadable),
        (vec!["M a".to_owned()], vec![".git".to_owned()])
    );
}
