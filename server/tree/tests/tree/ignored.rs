//! Ignored folders in a copy, and the packages that land from them.

use std::path::PathBuf;

use ocmcp_tree::Limits;

use crate::fixture::{Fixture, cloned, contents, layered, sh, summary};

const PROJECT: &str = r##"printf 'node_modules/\nbuild/\nenv/\n*.bin\n' > .gitignore; echo 1 > a
    S=env/lib/python3/site-packages; mkdir -p build/deep __pycache__ node_modules/dep node_modules/@my lib env/bin $S/old $S/old-1.dist-info
    echo dep > node_modules/dep/i.js; ln -s "$PWD/lib" node_modules/@my/lib; touch env/pyvenv.cfg build/x build/deep/keep lib/x
    echo "#!$PWD/env/bin/python" > env/bin/tool; echo "$PWD/lib" > $S/__editable__.lib.pth; seq 900 > data.bin"##;

fn project() -> Fixture {
    let mut it = Fixture::committed(PROJECT);
    it.store = it.store.with_limits(Limits { file_bytes: 1000, ..Limits::default() });
    it
}

#[test]
fn what_an_overlay_leaves_in_layers_is_no_change_and_can_be_reset() {
    let it = project();
    let mut copy = it.lease();
    assert_eq!(copy.layered(), ["build", "data.bin", "env", "node_modules"].map(PathBuf::from));
    let fresh = contents(copy.path());
    assert_eq!(sh(copy.path(), "ls"), "a\nlib\n");
    // A whiteout is a device, which only root may make. A pipe is passed over by the same rule.
    sh(
        copy.path(),
        "mkdir -p node_modules/dep env; echo x > node_modules/dep/i.js; mkfifo build node_modules/gone; touch data.bin; mkdir .pytest_cache; touch .pytest_cache/z",
    );
    assert!(copy.changes().unwrap().is_empty());
    assert_eq!(copy.written_ignored().unwrap(), ["build", "data.bin", "node_modules"]);
    copy.reset_layers(None).unwrap();
    assert_eq!(contents(copy.path()), fresh);
}

#[test]
fn clones_lead_to_the_copy_and_no_write_reaches_the_project() {
    let it = project();
    let before = contents(&it.root);
    let mut copy = it.store.lease(&it.root, cloned()).unwrap();
    assert_eq!(
        (copy.layered(), copy.left_out()),
        (vec![], vec!["build".into(), "data.bin".into()])
    );
    let fresh = contents(copy.path());
    let turned = format!("#!{0}/env/bin/python\n{0}/lib\n", copy.path().display());
    assert_eq!(
        sh(
            copy.path(),
            "cat env/bin/tool env/lib/*/*/*.pth; mkdir env/__pycache__; touch env/__pycache__/x"
        ),
        turned
    );
    assert!(copy.written_ignored().unwrap().is_empty());

    sh(copy.path(), "echo x >> node_modules/dep/i.js; echo x > node_modules/@my/lib/x; rm -r env");
    assert_eq!(summary(&copy.changes().unwrap()), ["M lib/x"]);
    assert_eq!(copy.written_ignored().unwrap(), ["env", "node_modules"]);
    assert_eq!(contents(&it.root), before);
    sh(copy.path(), ": > lib/x");
    copy.reset_layers(None).unwrap();
    assert_eq!(contents(copy.path()), fresh);

    drop(copy);
    it.sh("echo newer > node_modules/dep/i.js");
    assert_eq!(
        sh(it.store.lease(&it.root, cloned()).unwrap().path(), "cat node_modules/dep/i.js"),
        "newer\n"
    );
    assert_eq!(sh(it.lease().path(), "ls"), "a\nlib\n");
}

#[test]
fn worktreeinclude_names_more_to_clone() {
    for (patterns, expected) in [
        ("build/\\n*.bin", "build/deep/keep\nbuild/x\ndata.bin\n"),
        ("/build/deep", "build/deep/keep\n"),
    ] {
        let it = project();
        it.sh(&format!("printf '{patterns}' > .worktreeinclude"));
        let copy = it.store.lease(&it.root, cloned()).unwrap();
        assert_eq!(sh(copy.path(), "find build data.bin -type f 2> /dev/null | sort"), expected);
    }
}

#[test]
fn a_folder_beyond_the_budget_is_left_out_unless_its_blocks_can_be_shared() {
    let mut it = project();
    it.sh("seq 900 > node_modules/dep/big");
    let is_shared = reflink_copy::reflink(it.root.join("a"), it.outside.join("probe")).is_ok();
    it.store = it.store.with_limits(Limits { cloned_bytes: 1000, ..Limits::default() });
    let copy = it.store.lease(&it.root, cloned()).unwrap();
    assert_eq!(copy.left_out().contains(&"node_modules".into()), !is_shared);
    assert_eq!(
        ["node_modules", "env"].map(|name| copy.path().join(name).exists()),
        [is_shared, true]
    );
}

#[test]
fn only_added_packages_land_and_they_are_held_and_undone_by_name() {
    const INSTALL: &str = r##"S=env/lib/python3/site-packages; N=node_modules
        mkdir -p $N/dep $N/x/lib $N/@s/y $N/.bin $N/.cache env/bin $S/new/__pycache__ $S/old $S/old-2.dist-info app/$N/z lib/$N/.vite
        echo hacked > $N/dep/i.js; touch $N/dep/more $N/x/lib/i.js $N/@s/y/i.js $N/.cache/c $S/new/a.py $S/new/__pycache__/a.pyc $S/old/b.py app/$N/z/i.js
        ln -s ../x/lib/i.js $N/.bin/x; echo "#!$PWD/env/bin/python" > env/bin/new"##;
    let packages = [
        "app/node_modules",
        "env/bin/new",
        "env/lib/python3/site-packages/new",
        "node_modules/.bin/x",
        "node_modules/@s/y",
        "node_modules/x",
    ];
    for options in [layered(), cloned()] {
        let it = project();
        let before = contents(&it.root);
        let mut copy = it.store.lease(&it.root, options.clone()).unwrap();
        sh(copy.path(), INSTALL);
        let work = copy.changes().unwrap();
        assert_eq!(
            (work.packages(), work.paths(), work.is_empty()),
            (packages.map(String::from).into(), vec![], false)
        );
        copy.reset_layers(Some(&work)).unwrap();
        assert_eq!(sh(copy.path(), "cat node_modules/.bin/x; ! grep -rs hacked node_modules"), "");
        it.store.hold("task", &copy.changes().unwrap()).unwrap();
        drop((copy, work));

        let held = it.store.held("task").unwrap().changes;
        let mut next = it.store.lease(&it.root, options).unwrap();
        next.start_from(&held).unwrap();
        assert_eq!(next.changes().unwrap().packages(), packages);

        it.store.land("task", &held).unwrap();
        let after = contents(&it.root);
        assert!(before.iter().all(|(path, content)| after.get(path) == Some(content)));
        assert_eq!(after.len() - before.len(), 15);
        assert_eq!(it.sh("cat env/bin/new"), format!("#!{}/env/bin/python\n", it.root.display()));
        it.sh("cd env/lib/*/*/new; mkdir __pycache__; touch __pycache__/a.pyc");
        assert_eq!(it.store.undo("task").unwrap().removed, packages);
        assert_eq!(contents(&it.root), before);
    }
}

#[test]
fn a_package_that_the_user_installed_meanwhile_stays_theirs() {
    let it = project();
    let mut copy = it.lease();
    sh(
        copy.path(),
        "mkdir -p node_modules/x; echo worker > node_modules/x/i.js; touch node_modules/x/more",
    );
    let work = copy.changes().unwrap();
    it.sh("mkdir node_modules/x; echo user > node_modules/x/i.js");
    assert_eq!(copy.catch_up(&work).unwrap().unwrap().moved, ["node_modules/x"]);
    assert_eq!(it.store.land("task", &work).unwrap().packages_skipped, ["node_modules/x"]);
    assert_eq!(it.sh("cat node_modules/x/*"), "user\n");
}

#[test]
fn files_are_withheld_from_included_folders_but_not_from_packages() {
    let it = project();
    it.sh("echo build > .worktreeinclude; touch build/.env node_modules/dep/.env");
    let copy = it.store.lease(&it.root, cloned()).unwrap();
    assert_eq!(copy.withheld(), [PathBuf::from("build/.env")]);
    assert_eq!(sh(copy.path(), "find . -name .env"), "./node_modules/dep/.env\n");
}
