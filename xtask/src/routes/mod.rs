//! Checks the routes against the OpenAPI document that each pinned host serves.

mod answers;
mod check;
mod openapi;
mod starter;

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use ocmcp_codegen::{Dialect, Spec};
use ocmcp_tests::Host;
use openapi::Document;

pub fn run(root: &Path, operation_id: Option<&str>) -> Result<()> {
    let spec = ocmcp_codegen::load(&root.join("spec"))?;
    crate::fetch::fetch()?;
    let documents = Dialect::BOTH.map(served);
    if let Some(id) = operation_id {
        return starter::spec_for(id, &documents).map(|text| print!("{text}"));
    }
    let mut problems = Vec::new();
    for document in &documents {
        let unused = unused(&spec, document);
        println!("{}: {} operations that no route wraps", document.dialect.key(), unused.len());
        unused.iter().for_each(|operation| println!("  {operation}"));
        problems.extend(check::problems(&spec, document));
        problems.extend(answers::problems(&spec, document));
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    println!("All {} routes agree with both hosts.", spec.routes.len());
    Ok(())
}

fn served(dialect: Dialect) -> Document {
    let (host, path) = match dialect {
        Dialect::V1 => (Host::start(ocmcp_tests::Dialect::V1), "/doc"),
        Dialect::V2 => (Host::start(ocmcp_tests::Dialect::V2), "/openapi.json"),
    };
    Document { dialect, json: host.api(host.home().working_dir()).get(path) }
}

fn unused(spec: &Spec, document: &Document) -> Vec<String> {
    let calls =
        spec.routes.values().filter_map(|route| route.form(document.dialect)?.call.as_ref());
    let used: BTreeSet<&str> =
        calls.filter_map(|call| document.find(call)).map(|operation| operation.id).collect();
    let unused = document.operations().filter(|operation| !used.contains(operation.id));
    unused.map(|operation| format!("{:<44} {}", operation.id, operation.call())).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use super::*;

    static DOCUMENTS: LazyLock<[Document; 2]> = LazyLock::new(|| Dialect::BOTH.map(served));

    fn problems(spec: &Spec) -> Vec<String> {
        let both = |document| [check::problems(spec, document), answers::problems(spec, document)];
        DOCUMENTS.iter().flat_map(both).flatten().collect()
    }

    #[test]
    fn every_route_agrees_with_both_hosts() {
        let spec = ocmcp_codegen::load(&crate::workspace_root().join("spec")).unwrap();

        assert!(problems(&spec).is_empty(), "{}", problems(&spec).join("\n"));
        let unused = unused(&spec, &DOCUMENTS[0]).join("\n");
        assert!(unused.contains("POST /global/upgrade") && !unused.contains("/abort"), "{unused}");
    }

    #[test]
    fn each_kind_of_planted_difference_fails() {
        let routes = r#"
            a.method: { v1: { call: PUT /vcs }, v2: { call: GET /api/nowhere } }
            a.query: { v1: { call: GET /find, query: { regex: x } }, v2: { call: GET /api/info } }
            a.body:
              v1: { call: POST /log, body: { service: a, level: info, text: b } }
              v2: { call: POST /api/session, body: { model: { providerID: a, id: b, effort: c } } }
        "#;
        let spec = ocmcp_codegen::load_files([("routes/a.yaml", routes)]).unwrap();

        let expected = [
            "a.method, v1: the host has no PUT /vcs",
            "a.query, v1: the host takes no query parameter `regex`",
            "a.query, v1: the host needs the query parameter `pattern`",
            "a.body, v1: the host takes no field `body.text`",
            "a.body, v1: the host needs the field `body.message`",
            "a.method, v2: the host has no GET /api/nowhere",
            "a.body, v2: the host takes no field `body.model.effort`",
        ];
        assert_eq!(problems(&spec), expected);
    }

    #[test]
    fn a_path_that_leads_nowhere_in_an_answer_is_named_with_its_line() {
        let routes = "a.session:
  v1:
    call: GET /session/x
    result: { title: .titel, made: .time.created }
  v2:
    call: GET /api/session/x
    result: { title: .data.title, made: { $first: [.data.time.created, .data.time.made] } }
a.parts:
  v1:
    call: GET /session/x/message
    result: { $each: ., $to: { $each: .parts, $where: .synthetic, $to: { $shape: part } } }
  v2:
    uses: { session: { route: a.session } }
    result: [$session.title, $session.id]";
        let shapes = "part:\n  v1: [.state.input.anything, .state.outptu]\n  v2: []";
        let tools = "a: { description: A., effect: read, route: a.session, text: .name }";
        let files = [("routes/a.yaml", routes), ("shapes.yaml", shapes), ("tools/a.yaml", tools)];

        let expected = [
            "spec/routes/a.yaml:4: a.session > v1 > result > title: `.titel` is always null on v1: unknown field `titel`; did you mean `title`?",
            "spec/shapes.yaml:2: part > v1: `.state.outptu` is always null on v1: unknown field `outptu`; did you mean `output`?",
            "spec/tools/a.yaml:1: a > text: `.name` is always null on v1: unknown field `name`; did you mean `made`?",
            "spec/routes/a.yaml:7: a.session > v2 > result > made: `.data.time.made` is always null on v2: unknown field `made`; did you mean `idle`?",
            "spec/routes/a.yaml:14: a.parts > v2 > result: `$session.id` is always null on v2: unknown field `id`",
            "spec/tools/a.yaml:1: a > text: `.name` is always null on v2: unknown field `name`; did you mean `made`?",
        ];
        assert_eq!(problems(&ocmcp_codegen::load_files(files).unwrap()), expected);
    }

    #[test]
    fn a_starting_spec_loads_and_agrees_with_the_hosts() {
        for id in ["session.shell", "find.text", "session.move"] {
            let text = starter::spec_for(id, &DOCUMENTS).unwrap();
            let (route, tool) = text.split_once("# spec/tools").unwrap();
            let tool = tool.split_once('\n').unwrap().1;
            let groups = "directory: { directory: { type: string } }";
            let files = [("routes/a.yaml", route), ("tools/a.yaml", tool), ("params.yaml", groups)];

            let spec =
                ocmcp_codegen::load_files(files).unwrap_or_else(|why| panic!("{why}\n{text}"));

            assert_eq!((spec.tools.len(), problems(&spec)), (1, Vec::new()), "{text}");
        }
    }
}
