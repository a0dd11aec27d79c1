//! What a maintainer is told about wrong specs.

use ocmcp_codegen::{Spec, emit, load_files};
use proptest::{prelude::*, test_runner::RngSeed};

const ROUTES: &str = "
session.get:
  params: { sessionId: string, depth: integer? }
  both:
    call: GET /session/{sessionId}
    query: { depth: $depth }
    result: { id: .id, tags: { $each: .tags, $to: .name } }
";

const TOOLS: &str = "
session_get:
  description: One session.
  effect: read
  params:
    sessionId: { type: string, required: true }
  route: session.get
";

fn rust(spec: &Spec) -> proc_macro2::TokenStream {
    [emit::tables, emit::dispatch, emit::settings, emit::routes]
        .iter()
        .map(|part| part(spec))
        .collect()
}

fn report(files: &[(&str, &str)]) -> String {
    load_files(files.iter().copied()).unwrap_err().to_string()
}

#[test]
fn mistakes_of_form_are_all_reported_with_the_nearest_name() {
    let tools = "
a:
  descripton: Misspelt.
  effect: raed
  params:
    n: { type: integer, required: 1, oneOf: [] }
  handler: true
b: { description: An alias of what is broken., effect: read, alias_of: a }
session_get: { description: Again., effect: read, handler: true }
";
    insta::assert_snapshot!(report(&[
        ("routes/a.yaml", ROUTES),
        ("tools/a.yaml", TOOLS),
        ("tools/b.yaml", tools),
        ("tools/c.yaml", "c:\n  effect: read\n  effect: write\n"),
        ("tools/d.yaml", "d:\n  description: [\n"),
        ("profile.yaml", ""),
    ]));
}

#[test]
fn tools_are_held_to_what_clients_accept_and_to_their_routes() {
    let tools = format!(
        "
Bad.Name: {{ description: '', effect: read }}
{}: {{ description: {}, effect: read, handler: true }}
schema:
  description: Not portable.
  effect: read
  with: [directroy]
  params:
    list: {{ type: array }}
    level: {{ type: integer, enum: [a], default: high }}
  handler: true
wrong_route: {{ description: x, effect: read, route: session.got }}
wrong_params:
  description: x
  effect: read
  params: {{ sessionId: {{ type: string }}, depth: {{ type: string }}, extra: {{ type: string }} }}
  route: session.get
",
        "long".repeat(11),
        "x".repeat(2049)
    );
    let params = "directory: { directory: { type: string } }";
    insta::assert_snapshot!(report(&[
        ("params.yaml", params),
        ("routes/a.yaml", ROUTES),
        ("tools/a.yaml", &tools)
    ]));
}

#[test]
fn routes_need_both_dialects_alike_and_drop_nothing() {
    let routes = "
half: { v1: { call: GET /a } }
loop: { both: { no_route: { route: loop } } }
uneven:
  params: { limit: integr, query: string }
  v1: { call: FETCH /a, query: { q: $qeury }, result: { id: .id, title: .title } }
  v2: { call: 'GET /a/{id}', refuses: { limit: No. }, result: { id: { $frist: [.id] }, n: { $eq: [1] } } }
";
    insta::assert_snapshot!(report(&[("routes/a.yaml", routes)]));
}

#[test]
fn prompts_resources_and_profiles_name_what_exists() {
    insta::assert_snapshot!(report(&[
        ("routes/a.yaml", ROUTES),
        ("tools/a.yaml", TOOLS),
        (
            "prompts/a.yaml",
            "p: { description: x, arguments: { issue: { description: x } }, text: ['Fix {isue}.'] }"
        ),
        ("resources.yaml", "'x://s/{id}': { name: s, description: x, tool: session_get }"),
        (
            "profiles.yaml",
            "p: { description: x, tools: [session_gte], defaults: { session_get: { sessionId: 1 } } }"
        ),
    ]));
}

#[test]
fn a_mistake_deep_in_an_expression_has_its_own_line() {
    let routes = "\u{feff}# A comment.
a.list:
  params: { limit: integer }
  both:
    call: GET /a
    result:
      $each: .
      $where:
        $all:
          - .id
          - $limti.n
      $to:
        id: .id
        name:
          $first:
            - .name
            - { $trmi: .title }
";
    for text in [routes.to_owned(), routes.replace('\n', "\r\n")] {
        let mistakes = load_files([("routes/a.yaml", text.as_str())]).unwrap_err();

        let lines = Vec::from_iter(mistakes.0.iter().map(|mistake| mistake.line));
        assert_eq!(lines, [Some(11), Some(17), Some(4)], "{mistakes}");
    }
}

#[test]
fn files_as_editors_save_them_give_the_same_code() {
    let code = |save: &dyn Fn(&str) -> String| {
        let (routes, tools) = (save(ROUTES), save(TOOLS));
        rust(&load_files([("routes/a.yaml", routes.as_str()), ("tools/a.yaml", &tools)]).unwrap())
            .to_string()
    };

    let saved = code(&|text| format!("\u{feff}---{}\r\n\r\n", text.replace('\n', "  \r\n")));

    assert_eq!(saved, code(&str::to_owned));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 400, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_spec_gives_a_placed_mistake_or_valid_rust(at in 0..ROUTES.len() + TOOLS.len(), insert in "[-$.{}:?* 1a\n]{0,2}", removed in 0..3_usize) {
        let mut texts = [ROUTES.to_owned(), TOOLS.to_owned()];
        let (text, at) = if at < ROUTES.len() { (&mut texts[0], at) } else { (&mut texts[1], at - ROUTES.len()) };
        text.replace_range(at..text.len().min(at + removed), &insert);

        match load_files([("routes/a.yaml", texts[0].as_str()), ("tools/a.yaml", &texts[1])]) {
            Ok(spec) => prop_assert!(syn::parse2::<syn::File>(rust(&spec)).is_ok()),
            Err(mistakes) => prop_assert!(mistakes.0.iter().all(|mistake| mistake.place.file.ends_with("a.yaml") && mistake.line.is_some())),
        }
    }
}
