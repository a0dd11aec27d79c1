//! The Rust that a small spec becomes. `INSTA_UPDATE=always` writes it anew; then read the diff.

use std::collections::BTreeSet;

use ocmcp_codegen::{Spec, emit, schema};
use serde_json::Value;

fn fixture() -> Spec {
    ocmcp_codegen::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixture").as_ref()).unwrap()
}

/// Each key at every depth, with its value.
fn entries(value: &Value) -> Vec<(&String, &Value)> {
    let own = Vec::from_iter(value.as_object().into_iter().flatten());
    let inner = own.iter().map(|(_, field)| *field).chain(value.as_array().into_iter().flatten());
    [inner.flat_map(entries).collect(), own].concat()
}

#[test]
fn the_generated_rust_is_as_it_was_reviewed() {
    let spec = fixture();
    for (part, code) in [
        ("tables", emit::tables(&spec)),
        ("dispatch", emit::dispatch(&spec)),
        ("settings", emit::settings(&spec)),
        ("routes", emit::routes(&spec)),
    ] {
        insta::assert_snapshot!(part, prettyplease::unparse(&syn::parse2(code).unwrap()));
    }
}

#[test]
fn the_fixture_uses_every_key_of_the_format() {
    let files: Value =
        fixture().texts.values().map(|text| serde_yaml::from_str::<Value>(text).unwrap()).collect();
    let formats: Value = schema::formats().into_iter().map(|(_, format)| format).collect();

    let used = BTreeSet::from_iter(entries(&files).into_iter().map(|(key, _)| key));
    let structs =
        entries(&formats).into_iter().filter(|(_, schema)| schema["additionalProperties"] == false);
    let known = BTreeSet::from_iter(
        structs.flat_map(|(_, schema)| schema["properties"].as_object().unwrap().keys()),
    );

    assert!(known.iter().any(|key| *key == "no_route"), "{known:?}");
    assert_eq!(Vec::from_iter(known.difference(&used).copied()), [""; 0]);
}
