//! Only `mcp` names rmcp, and only the opencode crate and `install` tell the dialects apart.

use std::collections::BTreeSet;

use crate::{
    source::Target,
    workspace::{Workspace, assert_none},
};

fn problems(workspace: &Workspace) -> BTreeSet<String> {
    let (server, mut problems) = (workspace.server(), BTreeSet::new());
    for (at, module) in &server.modules {
        let (file, layer) = (&module.file, at.first().map_or("", String::as_str));
        for path in module.mentions.paths.iter().chain(&module.re_exports) {
            let Target::Outside(outer) = server.resolve(at, path) else { continue };
            let is_one_dialect = matches!(&outer[..], [.., kind, variant] if kind == "Dialect" && variant.starts_with(['V', '*']));
            if outer[0] == "rmcp" && layer != "mcp" {
                problems.insert(format!("{file} names rmcp, which only `mcp` may"));
            } else if is_one_dialect && layer != "install" {
                problems.insert(format!(
                    "{file} names one `Dialect`; move that choice into the opencode crate"
                ));
            }
        }
    }
    problems
}

#[test]
fn rmcp_and_the_dialects_stay_in_their_layers() {
    assert_none(problems(&Workspace::real()));
}

#[test]
fn a_use_outside_those_layers_is_found() {
    let workspace = Workspace::of(&[
        (
            "server/src/main.rs",
            "mod install; mod jobs; mod mcp; mod store; use ocmcp_opencode as opencode;",
        ),
        ("server/src/install.rs", "use crate::opencode::Dialect::V1;"),
        ("server/src/mcp.rs", "pub use rmcp::ErrorData; use crate::opencode::Dialect;"),
        (
            "server/src/jobs.rs",
            "use crate::opencode::Dialect as D; fn f(d: D) -> bool { matches!(d, D::V2) }",
        ),
        ("server/src/store.rs", "use crate::mcp::ErrorData;"),
    ]);

    let expected = [
        "server/src/jobs.rs names one `Dialect`; move that choice into the opencode crate",
        "server/src/store.rs names rmcp, which only `mcp` may",
    ];
    assert_eq!(Vec::from_iter(problems(&workspace)), expected);
}
