use std::fs;
use std::path::PathBuf;

use ocmcp_tree::{Error, Limits, Store};

use crate::fixture::{Fixture, contents, settle, sh, summary};

#[test]
fn every_kind_of_change_is_named_with_or_without_git() {
    let setup =
        "seq 9 > edit; echo gone > gone; seq 20 40 > moved; seq 50 70 > reworked; echo run > run
                 echo same > same; echo file > kind; ln -s edit link";
    for it in [
        Fixture::plain(setup),
        Fixture::committed(setup),
        Fixture::plain(&format!("git init -q; {setup}")),
    ] {
        let changes = it.round_trip(
            "seq 2 11 > edit; rm gone; mkdir -p a/b; mv moved a/b/; mv reworked new; echo x >> new; chmod +x run
             echo same > same; ln -sf same kind; ln -sf run link; printf 'a\\0b' > blob",
        );
        let expected = [
            "R moved -> a/b/moved",
            "A blob",
            "M edit",
            "D gone",
            "T kind",
            "M link",
            "R reworked -> new",
            "X run",
        ];
        assert_eq!(summary(&changes), expected);
        assert!(changes.files()[1].binary && changes.files()[5].symlink);
        assert_eq!((changes.files()[2].lines_added, changes.files()[2].lines_removed), (2, 1));
    }
}

#[test]
fn the_users_own_uncommitted_work_is_left_out() {
    let it = Fixture::committed("echo 1 > a; echo 1 > b; echo 1 > c");
    it.sh("echo user >> a; echo user >> b; git add b; rm c; mkdir draft; echo user > draft/x; echo user > draft/y");
    let changes = it.round_trip("echo worker >> a; echo worker > draft/x");
    assert_eq!(
        changes.diff_stat(),
        " a       | 1 +\n draft/x | 2 +-\n 2 files changed, 2 insertions(+), 1 deletion(-)"
    );
    assert!(
        changes
            .patch()
            .unwrap()
            .contains("--- a/a\n+++ b/a\n@@ -1,2 +1,3 @@\n 1\n user\n+worker\n")
    );
}

#[test]
fn an_edit_that_keeps_the_size_and_time_is_seen() {
    for wait in [|| (), settle] {
        let it = Fixture::committed("echo old > a; touch -t 202001010000 a");
        wait();
        assert!(it.changes("").is_empty());
        assert_eq!(summary(&it.round_trip("echo new > a; touch -t 202001010000 a")), ["M a"]);
    }
}

#[test]
fn editing_ignore_rules_neither_hides_nor_reveals_files() {
    let it = Fixture::committed(
        "printf 'build/\\n*.log\\n' > .gitignore; mkdir build src; touch build/x old.log src/a",
    );
    let changes = it.round_trip(
        "printf 'src/\\nhidden/\\nsly\\n' > .gitignore; echo x > src/a; echo y > sly
         mkdir hidden; echo '*' > hidden/.gitignore; mkdir hidden/deep; echo z > hidden/deep/b",
    );
    assert_eq!(
        summary(&changes),
        ["M .gitignore", "A hidden/.gitignore", "A hidden/deep/b", "A sly", "M src/a"]
    );
}

#[test]
fn ignored_files_are_flagged_restored_and_kept_out_of_the_patch() {
    let it = Fixture::committed(
        "echo '.env*' > .gitignore; echo KEY=secret > .env; echo x > .env.sample; git add -f .env.sample",
    );
    let changes = it.round_trip("echo KEY=other > .env; echo y > .env.sample");
    assert_eq!(summary(&changes), ["M .env !", "M .env.sample"]);
    assert!(!changes.patch().unwrap().contains("KEY"));
}

#[test]
fn ignored_folders_are_walked_only_for_their_tracked_files() {
    let it = Fixture::committed(
        "printf 'out/\\nold/\\nnew/\\n' > .gitignore; mkdir -p out/deep old node_modules; touch out/keep; git add -f out/keep",
    );
    let changes = it.changes("echo 1 > out/keep; touch out/x out/deep/x node_modules/x; rmdir old; mkdir new; touch new/x");
    assert_eq!(summary(&changes), ["M out/keep", "A out/x !"]);
    assert_eq!(changes.ignored_folders_created, ["new"]);
    assert_eq!(changes.ignored_folders_removed, ["old"]);
}

#[test]
fn odd_names_survive_and_the_saved_patch_applies() {
    let names = r#"for name in 'a b' '-rf' '$(x);*' 'q"\z' 'é' "$(printf 'new\nline')" "$(printf 'tab\tx')""#;
    let it = Fixture::plain(&format!(
        "{names}; do echo old > \"./$name\"; done; seq 40 > long; printf x > bare; touch e"
    ));
    sh(&it.outside, "cp -R project copy");
    let changes = it.changes(&format!(
        "{names}; do echo new >> \"./$name\"; done; seq 40 | grep -v 5 > long; printf y > bare; chmod +x long
         mv 'a b' 'c d'; rm e; touch empty; seq 300 | gzip > blob; ln -sf long ./-rf"
    ));
    let patch = it.store.save_patch("task", &changes).unwrap();
    sh(&it.outside.join("copy"), &format!("git apply '{}'", patch.path.display()));
    assert_eq!(contents(&it.outside.join("copy")), contents(&it.root));
}

#[test]
#[cfg(target_os = "linux")]
fn names_need_not_be_utf8() {
    let it = Fixture::committed("echo 1 > $(printf 'a\\376'); echo 2 > $(printf 'a\\377')");
    let changes = it.round_trip("echo 3 > $(printf 'a\\376'); rm $(printf 'a\\377')");
    assert_eq!(summary(&changes), ["M a\u{fffd}", "D a\u{fffd}"]);
    assert!(changes.patch().unwrap().contains(r#"--- "a/a\376""#));
}

#[test]
fn pipes_and_linked_folders_are_not_entered() {
    let it = Fixture::plain("mkfifo pipe .gitignore; mkdir ../far; ln -s ../far far; ln -s . loop");
    assert!(it.changes("echo x > far/x").is_empty());
}

#[test]
fn a_folder_that_turns_unreadable_is_named_and_not_taken_for_deleted() {
    let it = Fixture::plain("mkdir shut; echo 1 > shut/a");
    let changes = it.changes("chmod 0 shut");
    let is_superuser = fs::read_dir(it.root.join("shut")).is_ok();
    it.sh("chmod 700 shut");
    assert!(changes.is_empty());
    assert_eq!(changes.unreadable, if is_superuser { &[][..] } else { &["shut"] });
}

#[test]
fn a_later_process_starts_from_the_stored_cache() {
    let it = Fixture::committed("echo 1 > a");
    it.sh("echo 1 > untracked; echo 2 > b");
    settle();
    assert!(it.changes("").is_empty());
    it.sh("echo user > b");
    let it = it.reopen();
    assert_eq!(
        summary(&it.round_trip("echo x > a; echo y > b; rm untracked")),
        ["M a", "M b", "D untracked"]
    );
}

#[test]
fn a_file_too_large_to_keep_is_reported_and_blocks_undo() {
    let mut it = Fixture::plain("seq 100 > big; seq 200 > still");
    it.store = it.store.with_limits(Limits { file_bytes: 100, ..Limits::default() });
    assert_eq!(summary(&it.round_trip("seq 300 > added")), ["A added"]);

    assert_eq!(
        it.store.snapshot(&it.root).unwrap().too_large(),
        ["big", "still"].map(PathBuf::from)
    );
    let changes = it.task("mv big moved");
    assert_eq!(summary(&changes), ["D big", "A moved"]);
    assert_eq!(changes.cannot_undo(), ["big", "moved"]);
    assert!(
        matches!(it.store.undo("task"), Err(Error::ContentNotKept { files }) if files == ["big"])
    );
    assert!(it.root.join("moved").exists());
}

#[test]
fn trees_past_the_limits_are_refused() {
    let it = Fixture::plain("for n in 1 2 3; do seq 100 > $n; done");
    let snapshot = |limits| it.store.clone().with_limits(limits).snapshot(&it.root);
    assert!(matches!(
        snapshot(Limits { files: 2, ..Limits::default() }),
        Err(Error::TooManyFiles { .. })
    ));
    assert!(matches!(
        snapshot(Limits { copied_bytes: 500, ..Limits::default() }),
        Err(Error::TooMuchContent { .. })
    ));
    assert!(snapshot(Limits { files: 3, ..Limits::default() }).is_ok());
}

#[test]
fn the_state_folder_may_not_lie_in_the_project() {
    let it = Fixture::plain("");
    fs::create_dir(it.root.join("state")).unwrap();
    let store = Store::open(&it.root.join("state")).unwrap();
    assert!(matches!(store.snapshot(&it.root), Err(Error::StateInsideProject { .. })));
}

#[test]
fn a_second_snapshot_starts_anew_and_stores_no_cache() {
    let it = Fixture::plain("echo 1 > a; echo 1 > b");
    let first = it.store.snapshot(&it.root).unwrap();
    let caches = || it.sh("cat ../state/snapshots-v1/*/stat-cache | cksum");
    let stored = caches();
    it.sh("echo 2 > a");
    let second = first.again().unwrap();
    it.sh("echo 3 > a; rm b");
    assert!(second.changes().unwrap().patch().unwrap().contains("-2\n+3\n"));
    assert!(first.changes().unwrap().patch().unwrap().contains("-1\n+3\n"));
    assert_eq!(caches(), stored);
}

#[test]
fn diffs_are_whole_and_only_name_ignored_and_binary_files() {
    let it =
        Fixture::committed("echo .env > .gitignore; echo 1 > a; seq 9 > old; printf '\\0' > blob");
    let script = "echo secret > .env; echo 2 > a; mv old new; printf '\\0x' > blob; seq 200000 > z";
    let diffs = it.changes(script).diffs().unwrap();
    assert_eq!(
        Vec::from_iter(diffs[..4].iter().map(|diff| diff.text.as_str())),
        [
            "Ignored file .env was added\n",
            "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-1\n+2\n",
            "diff --git a/blob b/blob\nBinary files a/blob and b/blob differ\n",
            "diff --git a/old b/new\nrename from old\nrename to new\n",
        ]
    );
    assert_eq!(diffs[3].renamed_from.as_deref(), Some("old"));
    assert!(diffs[4].lines_added == 200_000 && diffs[4].text.ends_with("+200000\n"));
}

#[test]
fn a_snapshot_lists_what_a_sandbox_must_know() {
    let it =
        Fixture::committed("echo out > .gitignore; mkdir out app env; touch app/.env out/.env");
    it.sh("git init -q --separate-git-dir ../far nested; touch env/pyvenv.cfg");
    let snapshot = it.store.snapshot(&it.root).unwrap();
    assert_eq!(snapshot.ignored_folders(), ["env", "out"].map(PathBuf::from));
    assert_eq!(snapshot.files_where(|path| path.ends_with(".env")), [PathBuf::from("app/.env")]);
    assert_eq!(
        snapshot.git_folders(),
        ["far", "project/.git", "project/nested/.git"].map(|path| it.outside.join(path))
    );
}
