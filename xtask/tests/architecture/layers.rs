//! A module of the server uses only its own row of the table in `docs/architecture.md`, and the rows below.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    source::{Crate, Target},
    tokens::Path,
    workspace::{Workspace, assert_none},
};

const PAGE: &str = "docs/architecture.md";

/// Each module's row in the table "Inside the server", counted from the top.
pub fn rows(workspace: &Workspace) -> BTreeMap<&str, usize> {
    let section =
        workspace.0[PAGE].split("## Inside the server").nth(1).expect("the page has that heading");
    let lines = section.lines().skip_while(|line| !line.starts_with('|'));
    let first_cells = lines.map_while(|line| line.strip_prefix('|')?.split('|').next());
    let in_row = first_cells
        .enumerate()
        .flat_map(|(row, cell)| cell.split('`').skip(1).step_by(2).map(move |name| (name, row)));
    in_row.collect()
}

/// The names under which the table may list what a path goes through and where it ends.
fn names_on(server: &Crate, from: &Path, path: &Path) -> BTreeSet<String> {
    let names = |length| match server.resolve(from, &path[..length]) {
        Target::Module(module) | Target::ItemOf(module) => Vec::from_iter(module.first().cloned()),
        // The base crate is listed by its modules. The server's `memory` is not the crate of that name.
        Target::Outside(outer) => match outer[0].strip_prefix("ocmcp_") {
            Some("base") => outer.into_iter().skip(1).take(1).collect(),
            Some(name) if !server.modules.contains_key(&vec![name.to_owned()]) => vec![name.into()],
            _ => Vec::new(),
        },
    };
    (1..=path.len()).flat_map(names).collect()
}

fn problems(workspace: &Workspace) -> BTreeSet<String> {
    let (server, rows, mut problems) = (workspace.server(), rows(workspace), BTreeSet::new());
    for (at, module) in server.modules.iter().filter(|(at, _)| !at.is_empty()) {
        let (file, own) = (&module.file, at[0].as_str());
        let Some(own_row) = rows.get(own) else {
            problems.insert(format!("{PAGE} does not list the module `{own}`"));
            continue;
        };
        for path in module.mentions.paths.iter().chain(&module.re_exports) {
            let names = names_on(&server, at, path).into_iter();
            let above =
                names.filter(|name| rows.get(name.as_str()).is_some_and(|row| row < own_row));
            problems.extend(
                above.map(|name| format!("{file} uses `{name}`, which {PAGE} puts above `{own}`")),
            );
        }
    }
    for name in rows.keys() {
        let places = [
            format!("server/src/{name}"),
            format!("server/base/src/{name}"),
            format!("server/{name}"),
        ];
        let is_at = |file: &str, place: &String| {
            file.strip_prefix(place).is_some_and(|rest| rest.starts_with(['.', '/']))
        };
        if !workspace.0.keys().any(|file| places.iter().any(|place| is_at(file, place))) {
            problems.insert(format!("{PAGE} lists `{name}`, which does not exist"));
        }
    }
    problems
}

#[test]
fn a_row_uses_only_itself_and_the_rows_below() {
    assert_none(problems(&Workspace::real()));
}

#[test]
fn a_use_of_a_higher_row_and_a_table_that_is_out_of_date_are_found() {
    let table = "## Inside the server\n\n| Module | Job |\n|---|---|\n| `cli`, `http` | Uses `store` |\n| `opencode` | |\n| `store`, `gone` | |\n";
    let workspace = Workspace::of(&[
        (PAGE, table),
        ("server/opencode/src/lib.rs", ""),
        (
            "server/src/main.rs",
            "mod cli; mod http; mod store; mod new; use ocmcp_opencode as opencode;",
        ),
        ("server/src/cli.rs", "use crate::{http, opencode::Site, store}; pub fn run() {}"),
        ("server/src/http.rs", ""),
        ("server/src/new.rs", ""),
        ("server/src/store.rs", "pub use crate::opencode::Site; fn open() { crate::cli::run() }"),
    ]);

    let expected = [
        "docs/architecture.md does not list the module `new`",
        "docs/architecture.md lists `gone`, which does not exist",
        "server/src/store.rs uses `cli`, which docs/architecture.md puts above `store`",
        "server/src/store.rs uses `opencode`, which docs/architecture.md puts above `store`",
    ];
    assert_eq!(Vec::from_iter(problems(&workspace)), expected);
}
