//! Reads the outline of a file: where it may be cut, and what it defines.

use std::{
    ops::{ControlFlow, RangeInclusive},
    time::{Duration, Instant},
};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

/// Some texts take a grammar minutes. They are cut by their layout instead.
const PARSE_TIME: Duration = Duration::from_secs(2);
/// In bytes. Every excerpt inside a definition repeats its name.
const LONGEST_NAME: usize = 200;

/// The depth of a line before which a cut is the last resort.
const UNBROKEN: u8 = 64;

/// The kinds of node that define a name, in all the grammars.
const DEFINITIONS: &str = "abstract_class_declaration annotation_type_declaration class class_declaration \
    class_definition class_specifier const_item const_spec enum_declaration enum_item enum_specifier \
    function_declaration function_definition function_item generator_function_declaration interface_declaration \
    macro_definition method method_declaration method_definition module preproc_def preproc_function_def \
    property_declaration record_declaration singleton_method static_item struct_declaration struct_item \
    struct_specifier trait_declaration trait_item type_alias type_alias_declaration type_definition type_item \
    type_spec union_item union_specifier";
/// These define a name worth finding only at the top of a file.
const VARIABLES: [&str; 3] = ["assignment", "var_spec", "variable_declarator"];
const TOP_DEPTH: u8 = 3;

pub struct Outline {
    /// For each line, how deep in the structure a cut before it would be.
    pub depths: Vec<u8>,
    pub definitions: Vec<Definition>,
}

pub struct Definition {
    pub name: String,
    /// Of the name, in bytes.
    pub offset: usize,
    /// From the line of the name, counted from 0.
    pub lines: RangeInclusive<usize>,
}

pub fn outline(path: &str, text: &str, lines: &[&str]) -> Outline {
    let extension = path
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_ascii_lowercase())
        .unwrap_or_default();
    let parsed = language(&extension).and_then(|language| parse(&language, text, lines));
    parsed.unwrap_or_else(|| Outline { depths: layout_depths(lines), definitions: Vec::new() })
}

fn language(extension: &str) -> Option<Language> {
    Some(Language::new(match extension {
        "rs" => tree_sitter_rust::LANGUAGE,
        "py" | "pyi" => tree_sitter_python::LANGUAGE,
        "js" | "jsx" | "mjs" | "cjs" => tree_sitter_javascript::LANGUAGE,
        "ts" | "mts" | "cts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "c" => tree_sitter_c::LANGUAGE,
        "h" | "cc" | "cpp" | "cxx" | "hh" | "hpp" => tree_sitter_cpp::LANGUAGE,
        "cs" => tree_sitter_c_sharp::LANGUAGE,
        "rb" => tree_sitter_ruby::LANGUAGE,
        "php" => tree_sitter_php::LANGUAGE_PHP,
        "sh" | "bash" => tree_sitter_bash::LANGUAGE,
        _ => return None,
    }))
}

fn parse(language: &Language, text: &str, lines: &[&str]) -> Option<Outline> {
    let mut parser = Parser::new();
    parser.set_language(language).expect("the grammars match the tree-sitter version");
    let deadline = Instant::now() + PARSE_TIME;
    let mut in_time = |_: &ParseState| {
        if Instant::now() < deadline { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut in_time);
    let mut read = |at: usize, _| text.as_bytes().get(at..).unwrap_or_default();
    let tree = parser.parse_with_options(&mut read, None, Some(options))?;
    let defines: Vec<bool> = (0..language.node_kind_count() as u16)
        .map(|id| {
            language
                .node_kind_for_id(id)
                .is_some_and(|kind| DEFINITIONS.split(' ').any(|known| known == kind))
        })
        .collect();
    let mut outline = Outline { depths: vec![UNBROKEN; lines.len()], definitions: Vec::new() };
    let indents: Vec<_> = lines.iter().map(|line| line.len() - line.trim_start().len()).collect();
    // The line after a comment or attribute, which belongs with it.
    let mut annotated_line = None;
    let (mut cursor, mut depth) = (tree.walk(), 0);
    loop {
        let node = cursor.node();
        let start = node.start_position();
        if depth > 0 && node.is_named() && start.row < lines.len() {
            if start.column <= indents[start.row] {
                let cut_depth = depth + u8::from(annotated_line == Some(start.row));
                outline.depths[start.row] = outline.depths[start.row].min(cut_depth);
                if ["comment", "attribute_item", "decorator"]
                    .iter()
                    .any(|kind| node.kind().ends_with(kind))
                {
                    let end = node.end_position();
                    annotated_line = Some(end.row + usize::from(end.column > 0));
                }
            }
            if defines.get(usize::from(node.kind_id())) == Some(&true)
                || (depth <= TOP_DEPTH && VARIABLES.contains(&node.kind()))
            {
                outline.definitions.extend(definition(node, text));
            }
        }
        if depth < UNBROKEN && !node.kind().ends_with("comment") && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return Some(outline);
            }
            depth -= 1;
        }
    }
}

fn definition(node: Node, text: &str) -> Option<Definition> {
    // In C, `struct point` without a body only mentions the type.
    if node.kind().ends_with("_specifier") {
        node.child_by_field_name("body")?;
    }
    let mut name = named_part(node)?;
    while let Some(inner) = named_part(name) {
        name = inner;
    }
    let spelled = text.get(name.byte_range())?;
    let lines = name.start_position().row..=node.end_position().row;
    let is_name = (1..=LONGEST_NAME).contains(&spelled.len());
    (is_name && !spelled.contains(char::is_whitespace)).then(|| Definition {
        name: spelled.trim_end_matches(['?', '!']).to_owned(),
        offset: name.start_byte(),
        lines,
    })
}

fn named_part(node: Node) -> Option<Node> {
    ["name", "declarator", "left"].iter().find_map(|field| node.child_by_field_name(field))
}

/// For text without a grammar: headings first, then paragraphs, then lines, each the sooner the less it is indented.
fn layout_depths(lines: &[&str]) -> Vec<u8> {
    let depth = |(at, line): (usize, &&str)| {
        let indent = (line.len() - line.trim_start().len()).min(20) as u8;
        match at > 0 && lines[at - 1].trim().is_empty() {
            _ if line.trim().is_empty() => UNBROKEN,
            true if line.starts_with('#') => 1,
            true => 2 + indent,
            false => 30 + indent,
        }
    };
    lines.iter().enumerate().map(depth).collect()
}
