//! Calls every tool, prompt and resource on both real hosts, and watches every answer for secrets.
//!
//! A new tool needs a row in one of the tables: the tools that the row proves, and the calls.

mod delegation;
mod files;
mod memory;
mod offerings;
mod providers;
mod scene;
mod sessions;
mod system;
mod tasks;

use std::panic::{AssertUnwindSafe, catch_unwind};

use scene::Scene;

use crate::support::*;

/// Names of tools, prompts or resources, split by spaces, and the calls that prove them.
type Case = (&'static str, fn(&Scene));

/// Providers come last, since signing in changes the whole host.
const TABLES: [&[Case]; 8] = [
    memory::CASES,
    files::CASES,
    sessions::CASES,
    tasks::CASES,
    delegation::CASES,
    offerings::CASES,
    system::CASES,
    providers::CASES,
];

#[test]
fn everything_listed_has_a_case() {
    let mcp = Launch::new().args(["--profile", "full"]).spawn();
    let lists = [
        ("tools/list", "tools", "name"),
        ("prompts/list", "prompts", "name"),
        ("resources/list", "resources", "uri"),
        ("resources/templates/list", "resourceTemplates", "uriTemplate"),
    ];
    let cases = TABLES.concat();
    let proven: Vec<&str> = cases.iter().flat_map(|(names, _)| names.split(' ')).collect();

    for (method, key, field) in lists {
        let mut unproven = column(&mcp.request(method, json!({}))[key], field);
        assert!(!unproven.is_empty(), "{method} is empty");
        unproven.retain(|name| !proven.contains(&name.as_str()));
        assert_eq!(unproven, [""; 0], "these have no case");
    }
}

#[test]
fn most_tools_need_no_rust_and_few_are_unavailable() {
    let mut tools = Launch::new().args(["--profile", "opencode-http-mcp"]).spawn().tool_names();
    tools.retain(|name| name.starts_with("opencode_"));
    let unavailable =
        |dialect| tools.iter().filter(|tool| scene::is_unavailable(tool, dialect)).count();
    let spec =
        ocmcp_codegen::load(concat!(env!("CARGO_MANIFEST_DIR"), "/../spec").as_ref()).unwrap();
    let needs_no_rust = |tool: &&String| spec.target(&spec.tools[*tool]).route.is_some();
    let without_rust = tools.iter().filter(needs_no_rust).count();

    assert_eq!((tools.len(), unavailable(Dialect::V1)), (92, 0));
    assert!(unavailable(Dialect::V2) <= 15);
    assert!(without_rust >= 55, "only {without_rust} of these tools are routes");
}

on_both_dialects! {
    fn every_case_holds(dialect: Dialect) {
        let scene = Scene::new(dialect);
        let mut failed = Vec::new();
        for (names, case) in TABLES.concat() {
            let run = || {
                scene.used.take();
                case(&scene);
                for name in names.split(' ') {
                    assert!(scene.used.borrow().iter().any(|used| used == name), "its case never uses {name}");
                }
            };
            failed.extend(catch_unwind(AssertUnwindSafe(run)).is_err().then_some(names));
        }

        assert_eq!(failed, [""; 0]);
        let log = scene.mcp.stderr();
        assert_contains(&log, "calling opencode_config_get");
        scene.assert_no_secret(&log);
    }
}
