//! Random trees and random edits, compared with a plain reading of the disk.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use proptest::prelude::*;

use crate::fixture::{Contents, Fixture, contents, seeded, settle, sh};

#[derive(Clone, Debug)]
pub enum Edit {
    Write(PathBuf, Vec<u8>),
    Remove(PathBuf),
    Rename(PathBuf, PathBuf),
    Link(PathBuf, PathBuf),
    MakeExecutable(PathBuf),
    MakeFolder(PathBuf),
}

pub fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let path = || {
        prop::collection::vec(prop::sample::select(&["a", "a b", "c"][..]), 1..4)
            .prop_map(PathBuf::from_iter)
    };
    let line = prop_oneof![30 => "[xyz]\n", 3 => "x\r\n|y", 1 => "\0"];
    let content = prop::collection::vec(line, 0..30).prop_map(|lines| lines.concat().into_bytes());
    let edit = prop_oneof![
        8 => (path(), content).prop_map(|(path, content)| Edit::Write(path, content)),
        1 => path().prop_map(Edit::Remove),
        2 => (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        1 => (path(), path()).prop_map(|(path, target)| Edit::Link(path, target)),
        2 => path().prop_map(Edit::MakeExecutable),
        1 => path().prop_map(Edit::MakeFolder),
    ];
    prop::collection::vec(edit, 0..14)
}

/// Skips the edits that the tree's shape does not allow.
pub fn perform(root: &Path, edits: &[Edit]) {
    let remove = |path: &Path| {
        fs::remove_file(root.join(path)).or_else(|_| fs::remove_dir_all(root.join(path)))
    };
    let make_room = |path: &Path| {
        let _ = (fs::create_dir_all(root.join(path.parent().unwrap())), remove(path));
        root.join(path)
    };
    for edit in edits {
        let _ = match edit {
            Edit::Write(path, content) => {
                fs::write(root.join(path), content).or_else(|_| fs::write(make_room(path), content))
            }
            Edit::Remove(path) => remove(path),
            Edit::Rename(from, to) => fs::rename(root.join(from), make_room(to)),
            Edit::Link(path, target) => symlink(target, make_room(path)),
            Edit::MakeExecutable(path) if root.join(path).is_file() => {
                fs::set_permissions(root.join(path), Permissions::from_mode(0o755))
            }
            Edit::MakeExecutable(_) => Ok(()),
            Edit::MakeFolder(path) => fs::create_dir(make_room(path)),
        };
    }
}

pub fn without_folders(mut all: Contents) -> Contents {
    all.retain(|_, (mode, _)| *mode & 0o170000 != 0o040000);
    all
}

fn project(git: bool, committed: &[Edit], uncommitted: &[Edit]) -> Fixture {
    let it = Fixture::plain("");
    perform(&it.root, committed);
    if git {
        it.sh("git init -q; git add -A; git commit -q --allow-empty -m first");
    }
    it.changes("");
    perform(&it.root, uncommitted);
    it
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn changes_are_exact_and_undo_reverts_them(
        git: bool, aged in prop::bool::weighted(0.2), committed in edits(), user in edits(), worker in edits()
    ) {
        let it = project(git, &committed, &user);
        if aged {
            settle();
        }
        let before = contents(&it.root);
        let snapshot = it.store.snapshot(&it.root).unwrap();
        perform(&it.root, &worker);
        let changes = snapshot.changes().unwrap();

        let (old, new) = (without_folders(before.clone()), without_folders(contents(&it.root)));
        let differing = old.keys().chain(new.keys()).filter(|path| old.get(*path) != new.get(*path));
        let expected: BTreeSet<_> = differing.map(|path| path.display().to_string()).collect();
        prop_assert_eq!(changes.paths(), Vec::from_iter(expected));

        it.store.save_undo("task", &changes).unwrap();
        it.store.undo("task").unwrap();
        prop_assert_eq!(contents(&it.root), before);
    }

    #[test]
    fn work_in_a_copy_lands_exactly_and_can_be_undone(git: bool, committed in edits(), user in edits(), worker in edits()) {
        let it = project(git, &committed, &user);
        let before = contents(&it.root);
        let mut copy = it.lease();
        perform(copy.path(), &worker);
        it.store.land("task", &copy.changes().unwrap()).unwrap();
        prop_assert_eq!(contents(&it.root), contents(copy.path()));
        it.store.undo("task").unwrap();
        prop_assert_eq!(contents(&it.root), before);
    }

    #[test]
    fn git_reads_the_patch_of_any_edit(old in "([abc]\r?\n){0,40}[ab]?", new in "([abc]\r?\n){0,40}[ab]?") {
        prop_assume!(old != new);
        let it = Fixture::plain("");
        let file = it.root.join("file");
        fs::write(&file, &old).unwrap();
        let snapshot = it.store.snapshot(&it.root).unwrap();
        fs::write(&file, &new).unwrap();
        let changes = snapshot.changes().unwrap();
        fs::write(it.outside.join("patch"), changes.patch().unwrap()).unwrap();

        let counts = sh(&it.root, "git apply --numstat ../patch; git apply --reverse ../patch");
        let change = &changes.files()[0];
        prop_assert_eq!(counts, format!("{}\t{}\tfile\n", change.lines_added, change.lines_removed));
        prop_assert_eq!(fs::read_to_string(file).unwrap(), old);
    }
}
