use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::time::Duration;

use ocmcp_tree::Error;
use sha1::{Digest, Sha1};

use crate::fixture::{Fixture, contents, settle, summary};

const DAY: Duration = Duration::from_secs(86_400);

fn stored(it: &Fixture, name: &str) -> PathBuf {
    it.state.join(contents(&it.state).into_keys().find(|path| path.ends_with(name)).unwrap())
}

#[test]
fn the_state_folder_is_private() {
    assert_eq!(fs::metadata(&Fixture::plain("").state).unwrap().mode() & 0o777, 0o700);
}

#[test]
fn a_newer_or_damaged_record_is_reported_and_left_alone() {
    let it = Fixture::plain("echo 1 > a");
    let changes = it.task("echo 2 > a");
    let file = stored(&it, "record");
    let mut flipped = fs::read(&file).unwrap();
    flipped[20] ^= 1;
    for (bytes, message) in
        [(b"ocmcp-undo 3\n".to_vec(), "format 3"), (flipped, "damaged"), (vec![], "damaged")]
    {
        fs::write(&file, &bytes).unwrap();
        assert!(it.store.undo("task").unwrap_err().to_string().contains(message));
        assert!(it.store.save_undo("task", &changes).is_err());
        assert!(
            it.store.collect_garbage(Duration::ZERO).unwrap().problems[0]
                .to_string()
                .contains(message)
        );
        assert_eq!(fs::read(&file).unwrap(), bytes);
    }
}

#[test]
fn damaged_content_is_never_restored() {
    let it = Fixture::plain("echo 1 > a");
    it.task("echo 2 > a");
    it.sh("for file in ../state/undo-v1/*/objects/*/*; do echo 9 > $file; done");
    assert!(matches!(it.store.undo("task"), Err(Error::Damaged { .. })));
    assert_eq!(it.sh("ls -A; cat a"), "a\n2\n");
}

#[test]
fn a_damaged_cache_is_rebuilt() {
    let it = Fixture::plain("echo 1 > a");
    it.changes("");
    fs::write(stored(&it, "stat-cache"), "ocmcp-stat-cache 1\nnonsense that is long enough")
        .unwrap();
    assert_eq!(summary(&it.round_trip("echo 2 > a")), ["M a"]);
}

#[test]
fn collection_keeps_only_what_is_young() {
    let it = Fixture::plain("echo 1 > a");
    for id in ["first", "second"] {
        let changes = it.changes(&format!("echo {id} > a"));
        it.store.save_undo(id, &changes).unwrap();
        it.store.save_patch(id, &changes).unwrap();
    }
    let young = it.store.collect_garbage(DAY).unwrap();
    assert_eq!((young.records, young.patches, young.trees, young.contents), (0, 0, 0, 2));
    let old = it.store.collect_garbage(Duration::ZERO).unwrap();
    assert_eq!((old.records, old.patches, old.trees, old.problems.len()), (2, 2, 1, 0));

    assert!(matches!(it.store.undo("first"), Err(Error::NoRecord { .. })));
    assert!(contents(&it.state).values().all(|(_, content)| content.is_empty()));
}

#[test]
fn collection_never_takes_content_from_a_running_or_later_task() {
    let it = Fixture::plain("echo 1 > a; echo 2 > b");
    settle();
    let snapshot = it.store.snapshot(&it.root).unwrap();
    it.sh("echo 3 > a");
    it.changes("");
    it.store.collect_garbage(Duration::ZERO).unwrap();
    assert!(snapshot.changes().unwrap().patch().unwrap().ends_with("-1\n+3\n"));

    drop(snapshot);
    assert_eq!(it.store.collect_garbage(Duration::ZERO).unwrap().trees, 1);
    assert_eq!(summary(&it.round_trip("rm b")), ["D b"]);
}

/// The first release wrote this record, for a project in another folder.
#[test]
fn a_record_in_the_first_format_still_undoes() {
    let it = Fixture::plain(
        "mkdir src; echo exact > src/total.txt; echo 'echo old' > src/deleted.sh; chmod 755 src/deleted.sh; chmod 644 src/total.txt",
    );
    let before = contents(&it.root);
    it.task(
        "umask 022; rm src/deleted.sh; echo naïve > src/added.txt; echo rounded > src/total.txt",
    );
    let released = include_bytes!("../data/undo-format-1");
    let (header, rest) = released.split_at("ocmcp-undo 1\n".len());
    let after_root = &rest[1 + usize::from(rest[0])..rest.len() - 20];
    let root = postcard::to_allocvec(it.root.as_os_str().as_encoded_bytes()).unwrap();
    let body = [header, &root, after_root].concat();
    fs::write(stored(&it, "record"), [&body[..], &Sha1::digest(&body)].concat()).unwrap();

    assert_eq!(it.store.undo("task").unwrap().removed, ["src/added.txt"]);
    assert_eq!(contents(&it.root), before);
    assert!(!it.store.can_undo("task").unwrap());
}
