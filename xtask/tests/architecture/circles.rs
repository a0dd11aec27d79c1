//! No files of a crate import each other in a circle.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::{
    source::{Crate, Target},
    workspace::{Workspace, assert_none},
};

/// For each file, the files that define what it uses, each with one path that leads there.
type Imports<'a> = BTreeMap<&'a str, BTreeMap<&'a str, String>>;

fn imports(code: &Crate) -> Imports<'_> {
    let mut imports = Imports::new();
    for (at, module) in &code.modules {
        for path in &module.mentions.paths {
            if let Target::Module(other) | Target::ItemOf(other) = code.resolve(at, path)
                && code.modules[&other].file != module.file
            {
                let used = imports.entry(&module.file).or_default();
                used.entry(&code.modules[&other].file).or_insert_with(|| path.join("::"));
            }
        }
    }
    imports
}

/// The shortest way from a file back to itself, with both ends.
fn way_back<'a>(imports: &Imports<'a>, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in imports.get(way[way.len() - 1]).into_iter().flat_map(BTreeMap::keys) {
            let longer = [&way[..], &[next]].concat();
            if *next == start {
                return Some(longer);
            } else if seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

/// Enough circles to name every file that lies on one.
fn circles(code: &Crate) -> Vec<String> {
    let (imports, mut named, mut found) = (imports(code), BTreeSet::new(), Vec::new());
    for file in imports.keys() {
        if let Some(way) = way_back(&imports, file).filter(|_| !named.contains(file)) {
            let step =
                |pair: &[&str]| format!("uses `{}` of {}", imports[pair[0]][pair[1]], pair[1]);
            found.push(format!(
                "{file} {}",
                Vec::from_iter(way.windows(2).map(step)).join(", which ")
            ));
            named.extend(way);
        }
    }
    found
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let workspace = Workspace::real();
    let crates =
        ["server/", "codegen/"].into_iter().flat_map(|folder| workspace.crates_under(folder));

    assert_none(crates.flat_map(|code| circles(&code)));
}

#[test]
fn a_circle_is_found_however_it_is_written() {
    let circles_with = |b: &str| {
        let workspace = Workspace::of(&[
            ("x/src/lib.rs", "mod a; mod outer; pub use a::{A, A as Other};"),
            ("x/src/a.rs", "use crate::outer::B; pub struct A(B); pub fn make() {}"),
            ("x/src/outer/mod.rs", "mod b; pub use self::b::*;"),
            ("x/src/outer/b.rs", &format!("pub struct B; {b}")),
        ]);
        circles(&workspace.crates_under("x/")[0])
    };

    for (code, path) in [
        ("use crate::a::A;", "crate::a::A"),
        ("use super::super::Other;", "super::super::Other"),
        ("use crate::{a::{self}};", "crate::a"),
        ("use crate::*; fn f(_: A) {}", "A"),
        ("pub use crate::A; fn f(_: A) {}", "A"),
        ("fn f() { println!(\"{:?}\", crate::a::make()) }", "crate::a::make"),
        ("fn f() { use crate::{Other}; }", "crate::Other"),
    ] {
        let expected = format!(
            "x/src/a.rs uses `crate::outer::B` of x/src/outer/b.rs, which uses `{path}` of x/src/a.rs"
        );
        assert_eq!(circles_with(code), [expected], "{code}");
    }
    for code in ["", "pub use crate::a::A;", "#[cfg(test)] mod tests { use crate::A; }"] {
        assert_eq!(circles_with(code), [""; 0], "{code}");
    }
}
