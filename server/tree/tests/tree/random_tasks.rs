//! Whole tasks in a copy, with random edits, ignore rules, packages and changes to the project meanwhile.

use std::path::{Path, PathBuf};

use ocmcp_tree::{Error, Store};
use proptest::prelude::*;

use crate::fixture::{Contents, Fixture, cloned, contents, layered, seeded};
use crate::random_edits::{Edit, edits, perform, without_folders};

fn write(path: &str, content: &str) -> Edit {
    Edit::Write(path.into(), content.into())
}

/// Edits, of which some change the ignore rules, a file that merges well, or a folder of packages.
fn activity(name: &'static str, line: usize, most: usize) -> impl Strategy<Value = Vec<Edit>> {
    let rules = prop::sample::select(&["c/\n", "a b\n", "/a/*\n!/a/c\n", ""][..])
        .prop_map(|it| write(".gitignore", it));
    let package = ("(@s/)?[pq]", "[ij]")
        .prop_map(move |(package, file)| write(&format!("node_modules/{package}/{file}"), name));
    let mut lines = ["0", "1", "2", "3", "first", "5", "6", "7", "8", ""];
    lines[line] = name;
    let special = prop_oneof![rules, package, Just(write("shared", &lines.join("\n")))];
    (edits(), prop::collection::vec(special, 0..4))
        .prop_map(move |(edits, special)| edits.into_iter().take(most).chain(special).collect())
}

/// The files outside the folders that are `ignored`.
fn watched(root: &Path, ignored: &[PathBuf]) -> Contents {
    let mut files = without_folders(contents(root));
    files
        .retain(|path, _| !ignored.iter().any(|folder| path != folder && path.starts_with(folder)));
    files
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn work_lands_exactly_or_is_held_whole(
        git: bool, clones: bool, committed in activity("first", 4, 14), worker in activity("worker", 0, 8), user in activity("user", 8, 2)
    ) {
        let it = Fixture::plain("printf '%s\\n' 0 1 2 3 first 5 6 7 8 > shared");
        perform(&it.root, &committed);
        if git {
            it.sh("git init -q; git add -A . ':!node_modules'; git commit -qm first");
        }
        it.sh("cp -a . ../original");
        let options = if clones { cloned() } else { layered() };
        let mut copy = it.store.lease(&it.root, options.clone()).unwrap();
        perform(copy.path(), &worker);
        let work = copy.changes().unwrap();
        let ignored_now = |root: &Path, copy: &ocmcp_tree::Lease, work: &ocmcp_tree::Changes| {
            let created = work.ignored_folders_created.iter().map(PathBuf::from);
            watched(root, &Vec::from_iter(copy.snapshot().ignored_folders().into_iter().chain(created).chain(["node_modules".into()])))
        };
        let done = ignored_now(copy.path(), &copy, &work);
        perform(&it.root, &user);
        let before = contents(&it.root);

        let outcome = copy.catch_up(&work).and_then(|caught_up| {
            let work = caught_up.map_or(work.clone(), |it| it.changes);
            it.store.land("task", &work).map(|landed| (work, landed))
        });
        match outcome {
            Ok((work, landed)) => {
                prop_assert!(landed.merged.is_empty() && landed.packages_skipped.is_empty());
                prop_assert_eq!(ignored_now(&it.root, &copy, &work), ignored_now(copy.path(), &copy, &work));
                prop_assert_eq!(copy.changes().unwrap().paths(), work.paths());
                for package in work.packages() {
                    prop_assert_eq!(contents(&it.root.join(&package)), contents(&copy.path().join(&package)));
                }
                let after = contents(&it.root);
                prop_assert!(before.iter().filter(|(path, _)| path.starts_with("node_modules")).all(|(path, it)| after.get(path) == Some(it)));
                it.store.undo("task").unwrap();
                prop_assert_eq!(contents(&it.root), before);
            }
            Err(Error::Conflict { .. }) => {
                prop_assert_eq!(contents(&it.root), before);
                prop_assert_eq!(&ignored_now(copy.path(), &copy, &work), &done);
                it.store.hold("task", &work).unwrap();
                it.sh("cd ..; rm -rf project; mv original project");
                // A folder that the worker replaced with a file may hold ignored files of the user's, which never go.
                match it.store.land("task", &it.store.held("task").unwrap().changes) {
                    Ok(_) => prop_assert_eq!(ignored_now(&it.root, &copy, &work), done),
                    Err(Error::Conflict { files }) => {
                        let ignored = copy.snapshot().ignored_folders();
                        prop_assert!(files.iter().all(|file| ignored.iter().any(|folder| folder.starts_with(file))));
                    }
                    Err(other) => panic!("{other}"),
                }
            }
            Err(other) => panic!("{other}"),
        }

        let path = copy.path().to_owned();
        drop(copy);
        let mut reused = it.store.lease(&it.root, options.clone()).unwrap();
        let fresh = Store::open(&it.outside.join("other")).unwrap().lease(&it.root, options).unwrap();
        prop_assert_eq!(reused.path(), path);
        prop_assert_eq!(contents(reused.path()), contents(fresh.path()));
        prop_assert!(reused.changes().unwrap().is_empty());
    }
}
