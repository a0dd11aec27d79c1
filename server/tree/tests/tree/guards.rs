use std::path::Path;

use ocmcp_tree::{Error, Guard, Scope};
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

#[test]
fn scope_entries_are_normalised() {
    let it = Fixture::plain("mkdir real; ln -s real alias; ln -s project ../link");
    let absolute = format!("{}/link/docs/", it.outside.display());
    let scope = Scope::new(
        &it.root,
        &["./src/", "lib\\a.rs", "x/../src", &absolute, "app/[id].tsx", "alias"],
    )
    .unwrap();
    assert_eq!(scope.entries(), ["alias", "app/[id].tsx", "docs", "lib/a.rs", "real", "src"]);
    assert!(["src", "src/a/b", "lib/a.rs", "real/x"].iter().all(|path| scope.contains(path)));
    assert!(
        !["src2", "src2/a", "lib", "lib/a.rs.bak", "src/../b", "src\\a"]
            .iter()
            .any(|path| scope.contains(path))
    );

    for everything in [&[][..], &["src", "."]] {
        let scope = Scope::new(&it.root, everything).unwrap();
        assert!(
            scope.entries().is_empty() && scope.contains("any/file") && !scope.contains("../file")
        );
    }
}

#[test]
fn scope_refuses_escapes_and_globs() {
    let it = Fixture::plain("ln -s .. up");
    for entry in
        ["..", "../project2", "a/../../b", "..\\b", "/etc", "C:\\b", "up/b", "src/*.rs", "", " "]
    {
        assert!(matches!(Scope::new(&it.root, &[entry]), Err(Error::BadScope { .. })), "{entry:?}");
    }
    assert!(Scope::new(&it.root, &["a/".repeat(3000)]).is_err());
}

#[test]
fn both_names_of_a_renamed_file_must_be_in_scope() {
    let it = Fixture::plain("mkdir src; echo a > a");
    let changes = it.changes("mv a src/a; echo b > src/b; echo c > src2");
    assert_eq!(changes.outside(&Scope::new(&it.root, &["src"]).unwrap()), ["a", "src2"]);
}

fn segments(choices: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(choices), 1..5)
}

/// The path without dots, or `None` if it climbs out.
fn flatten<'a>(segments: &[&'a str]) -> Option<Vec<&'a str>> {
    segments.iter().try_fold(Vec::new(), |mut path, &segment| {
        match segment {
            "." => {}
            ".." => _ = path.pop()?,
            name => path.push(name),
        }
        Some(path)
    })
}

#[test]
fn scope_matches_whole_names_however_they_are_spelled() {
    const NAMES: &[&str] = &["src", "src2", "é", ".", "..", "..."];
    let it = Fixture::plain("");
    proptest!(seeded(1000), |(entry in segments(NAMES), path in segments(NAMES), slash in "/|//|\\\\", end in "/?")| {
        let scope = Scope::new(&it.root, &[entry.join(&slash) + &end]);
        prop_assert_eq!(scope.is_ok(), flatten(&entry).is_some());
        if let (Ok(scope), Some(entry)) = (scope, flatten(&entry)) {
            let expected = flatten(&path).is_some_and(|path| path.starts_with(&entry));
            prop_assert_eq!(scope.contains(path.join("/")), expected);
        }
    });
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
