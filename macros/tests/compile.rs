//! The compile errors that we word ourselves. `TRYBUILD=overwrite` writes them anew.

#[test]
fn a_handler_must_exist_and_match_its_spec() {
    let cases = trybuild::TestCases::new();
    cases.pass("tests/ui/matching_handler.rs");
    cases.compile_fail("tests/ui/wrong/*.rs");
}
