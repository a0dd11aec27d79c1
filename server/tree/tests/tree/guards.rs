use std::path::Path;

use ocmcp_tree::{Error, Guard};
use proptest::prelude::*;

use crate::fixture::{Fixture, seeded};

#[test]
fn a_write_root_is_judged_after_its_links_are_resolved() {
    let it = Fixture::plain(
        "mkdir -p home/app; ln -s home to-home; ln -s home/app to-app; ln -s / top; touch file",
    );
    let guard = Guard::new(vec![]).with_home(it.root.join("to-home"));
    assert_eq!(guard.write_root(&it.root.join("to-app")).unwrap(), it.root.join("home/app"));
    for refused in ["home", "to-home", "to-app/..", ".", "top", "top/etc", "top/usr/bin"] {
        assert!(
            matches!(guard.write_root(&it.root.join(refused)), Err(Error::ProtectedFolder { .. })),
            "{refused}"
        );
    }
    for absent in ["file", "nothing"] {
        assert!(matches!(guard.write_root(&it.root.join(absent)), Err(Error::NotAFolder { .. })));
    }
}

#[test]
fn the_allowed_list_narrows_and_never_widens() {
    let it = Fixture::plain("mkdir -p work/a work2; ln -s ../work2 work/out");
    let guard = |allowed: &str| Guard::new(vec![it.root.join(allowed)]).with_home(&it.root);
    assert!(guard("work").write_root(&it.root.join("work/a")).is_ok());
    for (allowed, folder) in [("work", "work2"), ("work", "work/out"), ("missing", "work")] {
        assert!(matches!(
            guard(allowed).write_root(&it.root.join(folder)),
            Err(Error::FolderNotAllowed { .. })
        ));
    }
    assert!(matches!(guard("").write_root(&it.root), Err(Error::ProtectedFolder { .. })));
}

#[test]
fn attachments_are_regular_files_in_the_project_or_an_allowed_folder() {
    let it = Fixture::plain(
        "mkdir src ../notes; touch src/a ../notes/b ../secret; ln -s ../secret leak; mkfifo pipe",
    );
    let guard = Guard::new(vec![it.outside.join("notes")]);
    let attach = |file: &str| guard.attachment(&it.root, Path::new(file));
    assert_eq!(attach("src/a").unwrap(), it.root.join("src/a"));
    assert_eq!(attach("../notes/b").unwrap(), it.outside.join("notes/b"));
    for refused in ["../secret", "leak", "pipe", "src", "missing"] {
        assert!(matches!(attach(refused), Err(Error::BadAttachment { .. })), "{refused}");
    }
    assert!(Guard::new(vec![]).attachment(&it.root, Path::new("../notes/b")).is_err());
}

pub fn segments(choices: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(choices), 1..5)
}

#[test]
fn no_chain_of_links_and_dots_leads_a_guard_outside() {
    const NAMES: &[&str] = &["in", "out", "back", "self", "file", "..", "."];
    let it = Fixture::plain(
        "mkdir in ../far; touch file in/file ../far/file; ln -s ../far out; ln -s . self; ln -s ../project/in ../far/back",
    );
    let guard = Guard::new(vec![it.root.clone()]);
    proptest!(seeded(1000), |(path in segments(NAMES))| {
        let path = it.root.join(path.join("/"));
        let inside = path.canonicalize().ok().filter(|real| real.starts_with(&it.root));
        prop_assert_eq!(guard.write_root(&path).ok(), inside.clone().filter(|real| real.is_dir()));
        prop_assert_eq!(guard.attachment(&it.root, &path).ok(), inside.filter(|real| real.is_file()));
    });
}
