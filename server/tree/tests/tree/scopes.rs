use ocmcp_tree::{Error, Result, Scope};
use proptest::prelude::*;

use crate::fixture::{Fixture, seeded};
use crate::guards::segments;

fn scope(it: &Fixture, allowed: &[&str], protected: &[&str]) -> Result<Scope> {
    Scope::new(&it.store.project(&it.root).unwrap(), allowed, protected)
}

#[track_caller]
fn check(scope: &Scope, inside: &[&str], outside: &[&str]) {
    let allowed =
        Vec::from_iter(inside.iter().chain(outside).copied().filter(|path| scope.contains(path)));
    assert_eq!(allowed, inside);
}

#[test]
fn entries_are_normalised() {
    let it = Fixture::plain(
        "mkdir real app; ln -s real alias; ln -s project ../link; touch 'app/[id].tsx'",
    );
    let absolute = format!("{}/link/docs/", it.outside.display());
    let entries = ["./src/**", "lib\\a.rs", "x/../src", &absolute, "app/[id].tsx", "alias"];
    let narrow = scope(&it, &entries, &[]).unwrap();
    assert_eq!(narrow.entries(), ["alias", "app/[id].tsx", "docs", "lib/a.rs", "real", "src"]);
    let outside = ["src2", "src2/a", "lib", "lib/a.rs.bak", "src/../b", "src\\a", "app/i.tsx"];
    check(&narrow, &["src", "src/a/b", "lib/a.rs", "real/x"], &outside);

    for everything in [&[][..], &["src", "."], &["**"]] {
        let whole = scope(&it, everything, &[]).unwrap();
        assert!(whole.entries().is_empty() && whole.allow_patterns().contains(&"*".into()));
        check(&whole, &["any/file"], &["../file"]);
    }
}

#[test]
fn globs_allow_and_protected_entries_exclude() {
    let it = Fixture::plain("mkdir -p 'app/[id]'");
    let allowed = ["src/**/*.py", "*.md", "lib/*.{c,h}", "app/[id]/*.ts", "new/[slug].ts"];
    let scope = scope(&it, &allowed, &["src/gen", "CHANGE*"]).unwrap();
    check(
        &scope,
        &[
            "src/a.py",
            "src/x/y/a.py",
            "a.md",
            "docs/a.md",
            "lib/a.h",
            "app/[id]/a.ts",
            "new/[slug].ts",
        ],
        &["a.py", "src/a.pyc", "lib/x/a.c", "app/i/a.ts", "src/gen/a.py", "docs/CHANGES.md"],
    );
    assert_eq!(scope.protected(), ["**/CHANGE*", "src/gen"]);
    assert_eq!(scope.deny_patterns(), ["*/CHANGE*", "CHANGE*", "src/gen", "src/gen/*"]);
}

#[test]
fn a_file_is_named_by_its_path_a_glob_or_a_folder_close_to_it() {
    let it = Fixture::plain("");
    for (entry, is_named) in [
        ("pkg/tests/unit/t.py", true),
        ("**/t.py", true),
        ("pkg/tests", true),
        ("pkg/tests/unit/**", true),
        ("**/tests/**", true),
        ("pkg", false),
        ("pkg/**", false),
        ("p*", false),
        (".", false),
    ] {
        assert_eq!(
            scope(&it, &[entry], &[]).unwrap().names("pkg/tests/unit/t.py", Some("pkg/tests")),
            is_named,
            "{entry}"
        );
    }
    assert!(!scope(&it, &[], &[]).unwrap().names("t.py", Some(".")));
    assert!(!scope(&it, &["t.py"], &["*.py"]).unwrap().names("t.py", None));
}

#[test]
fn the_repository_around_the_project_is_outside_unless_named() {
    let mut it =
        Fixture::committed("mkdir pkg config; echo a > pkg/a; echo c > config/c; echo d > d");
    it.root.push("pkg");
    let changes = it.changes("echo 2 > a; echo 2 > ../config/c; echo 2 > ../d");
    assert_eq!(changes.outside(&scope(&it, &[], &[]).unwrap()), ["../config/c", "../d"]);
    let wider = scope(&it, &[".", "../config"], &[]).unwrap();
    assert_eq!(changes.outside(&wider), ["../d"]);
    assert_eq!(wider.entries(), [".", "../config"]);
    assert_eq!(wider.allow_patterns(), ["config", "config/*", "pkg", "pkg/*"]);
    assert!(scope(&it, &["../.."], &[]).is_err());
}

#[test]
fn escapes_and_broken_globs_are_refused() {
    let it = Fixture::plain("ln -s .. up");
    let long = "a/".repeat(3000);
    for entry in [
        "..",
        "../project2",
        "a/../../b",
        "..\\b",
        "/etc",
        "C:\\b",
        "up/b",
        "up/*",
        "../*",
        "*.{a",
        "",
        " ",
        &long,
    ] {
        assert!(matches!(scope(&it, &[entry], &[]), Err(Error::BadScope { .. })), "{entry:?}");
        assert!(scope(&it, &[], &[entry]).is_err());
    }
}

#[test]
fn both_names_of_a_renamed_file_must_be_in_scope() {
    let it = Fixture::plain("mkdir src; echo a > a");
    let changes = it.changes("mv a src/a; echo b > src/b; echo c > src2");
    assert_eq!(changes.outside(&scope(&it, &["src"], &[]).unwrap()), ["a", "src2"]);
}

/// OpenCode's wildcard: `*` matches anything, `/` too, and `?` any one letter.
fn opencode_matches(wildcard: &[char], path: &[char]) -> bool {
    match wildcard {
        [] => path.is_empty(),
        ['*', rest @ ..] => {
            (0..=path.len()).any(|skipped| opencode_matches(rest, &path[skipped..]))
        }
        [letter, rest @ ..] => {
            path.first().is_some_and(|first| *letter == '?' || letter == first)
                && opencode_matches(rest, &path[1..])
        }
    }
}

#[test]
fn opencodes_rules_allow_no_less_and_deny_no_more_than_the_scope() {
    const PARTS: &[&str] =
        &["a", "b.py", "*", "**", "*.py", "a*", "*b*", "?", "[ab]", "{a,b.py}", "a*y"];
    const NAMES: &[&str] = &["a", "b", "b.py", "ab.py", "é"];
    let it = Fixture::plain("");
    proptest!(seeded(400), |(entry in segments(PARTS), paths in prop::collection::vec(segments(NAMES), 40))| {
        let entry = entry.join("/");
        let (allowing, denying) = (scope(&it, &[&entry], &[]).unwrap(), scope(&it, &[], &[&entry]).unwrap());
        for path in paths.iter().map(|path| path.join("/")) {
            let letters = |text: &str| Vec::from_iter(text.chars());
            let matches = |rules: Vec<String>| rules.iter().any(|rule| opencode_matches(&letters(rule), &letters(&path)));
            prop_assert_eq!(allowing.contains(&path), !denying.contains(&path));
            prop_assert!(!allowing.contains(&path) || matches(allowing.allow_patterns()), "{path}");
            prop_assert!(!denying.contains(&path) || !matches(denying.deny_patterns()), "{path}");
        }
    });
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
        let scope = scope(&it, &[&(entry.join(&slash) + &end)], &[]);
        prop_assert_eq!(scope.is_ok(), flatten(&entry).is_some());
        if let (Ok(scope), Some(entry)) = (scope, flatten(&entry)) {
            let expected = flatten(&path).is_some_and(|path| path.starts_with(&entry));
            prop_assert_eq!(scope.contains(path.join("/")), expected);
        }
    });
}
