//! Cuts a file into runs of whole lines, as high in its structure as their size allows.

use std::ops::Range;

use super::syntax::{Definition, Outline, outline};

/// About what the embedder reads. Sizes are in bytes.
const EXCERPT: usize = 1200;
/// A shorter excerpt is joined by the next definition.
const SHORT: usize = 200;

#[derive(Debug)]
pub struct Excerpt {
    /// Counted from 1.
    pub first_line: u32,
    pub last_line: u32,
    pub text: String,
    /// The names of the definitions that it lies inside.
    pub inside: Vec<String>,
    pub defines: Vec<String>,
}

pub fn excerpts(path: &str, text: &str) -> Vec<Excerpt> {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let Outline { depths, definitions } = outline(path, text, &lines);
    let ends = lines.iter().scan(0, |end, line| {
        *end += line.len();
        Some(*end)
    });
    let mut defining = vec![false; lines.len()];
    for definition in &definitions {
        if let Some(line) = defining.get_mut(*definition.lines.start()) {
            *line = true;
        }
    }
    let mut cutter = Cutter {
        offsets: [0].into_iter().chain(ends).collect(),
        depths,
        defining,
        runs: Vec::new(),
    };
    if !lines.is_empty() {
        cutter.cut(0..lines.len());
    }
    let described =
        |run: &Range<usize>| describe(run.clone(), &lines, &cutter.offsets, &definitions);
    cutter.runs.iter().flat_map(described).collect()
}

struct Cutter {
    offsets: Vec<usize>,
    depths: Vec<u8>,
    defining: Vec<bool>,
    runs: Vec<Range<usize>>,
}

impl Cutter {
    fn cut(&mut self, lines: Range<usize>) {
        let inner = lines.start + 1..lines.end;
        let shallowest = self.depths[inner.clone()].iter().copied().min();
        // The whole file is always cut once, so that each top-level definition can stand alone.
        let whole_file = lines.len() == self.depths.len();
        let Some(shallowest) = shallowest.filter(|_| whole_file || self.size(&lines) > EXCERPT)
        else {
            return self.keep(lines);
        };
        let mut start = lines.start;
        for line in inner {
            if self.depths[line] == shallowest {
                self.cut(start..line);
                start = line;
            }
        }
        self.cut(start..lines.end);
    }

    fn keep(&mut self, lines: Range<usize>) {
        if let Some(open) = self.runs.last() {
            let leaves_block = open.start > 0 && self.depths[lines.start] < self.depths[open.start];
            let new_subject =
                self.defining[lines.clone()].contains(&true) && self.size(open) >= SHORT;
            let joined = open.start..lines.end;
            if !leaves_block && !new_subject && self.size(&joined) <= EXCERPT {
                self.runs.pop();
                return self.runs.push(joined);
            }
        }
        self.runs.push(lines);
    }

    fn size(&self, lines: &Range<usize>) -> usize {
        self.offsets[lines.end] - self.offsets[lines.start]
    }
}

/// One excerpt, none for blank lines, or several for a line that is too long.
fn describe(
    mut run: Range<usize>,
    lines: &[&str],
    offsets: &[usize],
    definitions: &[Definition],
) -> Vec<Excerpt> {
    run.start += lines[run.clone()].iter().take_while(|line| line.trim().is_empty()).count();
    run.end -= lines[run.clone()].iter().rev().take_while(|line| line.trim().is_empty()).count();
    let text = lines[run.clone()].concat();
    let pieces = match text.len() {
        0 => Vec::new(),
        1..=EXCERPT => vec![(0, text.trim_end())],
        _ => super::pieces(&text, EXCERPT),
    };
    let here: Vec<_> = definitions.iter().filter(|each| run.contains(each.lines.start())).collect();
    let around = definitions
        .iter()
        .filter(|each| *each.lines.start() < run.start && each.lines.contains(&run.start));
    let inside: Vec<String> = around.map(|each| each.name.clone()).collect();
    let excerpt = |(at, piece): (usize, &str)| Excerpt {
        first_line: run.start as u32 + 1,
        last_line: run.end as u32,
        text: piece.to_owned(),
        inside: inside.clone(),
        defines: here
            .iter()
            .filter(|each| (at..at + piece.len()).contains(&(each.offset - offsets[run.start])))
            .map(|each| each.name.clone())
            .collect(),
    };
    pieces.into_iter().map(excerpt).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chunk::testing::{seeded, visible};

    #[test]
    fn each_language_names_its_definitions() {
        for (path, text) in [
            ("a.rs", "struct Shape; impl Shape { fn area() { let local = other(); } }"),
            ("a.py", "class Shape:\n    def area(self):\n        local = other()\n"),
            ("a.js", "class Shape {}\nexport const area = () => { const local = other(); };"),
            ("a.ts", "interface Shape {}\nexport function area(): void {}"),
            ("a.tsx", "type Shape = {};\nconst area = () => <b />;"),
            ("a.go", "package a\ntype Shape struct{}\nfunc (s Shape) area() {}"),
            ("a.java", "class Shape { int area() { int local = 1; return local; } }"),
            ("a.c", "struct Shape { int side; };\nint *area(struct Shape shape) { return 0; }"),
            ("a.cpp", "class Shape {};\nint Shape::area() { return 0; }"),
            ("a.cs", "class Shape { int area() { return 0; } }"),
            ("a.rb", "class Shape\n  def area\n  end\nend\n"),
            ("a.php", "<?php class Shape { function area() {} }"),
            ("a.sh", "Shape() { :; }\narea() { :; }"),
        ] {
            let defined: Vec<String> =
                excerpts(path, text).into_iter().flat_map(|each| each.defines).collect();
            assert_eq!(defined, ["Shape", "area"], "{path}");
        }
    }

    #[test]
    fn the_pieces_of_a_long_line_name_only_their_own_definitions() {
        let pieces = excerpts("a.js", &"var a=1;".repeat(1000));
        assert_eq!(pieces.iter().map(|each| each.defines.len()).sum::<usize>(), 1000);
    }

    #[test]
    fn a_function_stays_whole_and_keeps_its_comment() {
        let body = "    step();\n".repeat(30);
        let function =
            |n| format!("/// About {n}.\n/// More.\n#[inline]\nfn function_{n}() {{\n{body}}}");
        let functions: Vec<String> = (0..5).map(function).collect();
        let texts: Vec<String> =
            excerpts("a.rs", &functions.join("\n\n")).into_iter().map(|each| each.text).collect();
        assert_eq!(texts, functions);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn excerpts_are_small_cover_the_file_and_know_their_lines(
            path in "a\\.(rs|py|ts|md)",
            lines in prop::collection::vec(" {0,8}(fn f\\(\\) \\{|def f\\(\\):|\\}|// |# |\")?([a-zé数]{1,9} ){0,9}((y{9} ){150})?", 0..60),
        ) {
            let text = lines.join("\n");
            let excerpts = excerpts(&path, &text);
            prop_assert_eq!(excerpts.iter().map(|each| visible(&each.text)).collect::<String>(), visible(&text));
            for each in excerpts {
                prop_assert!(each.text.chars().count() <= EXCERPT);
                prop_assert!(lines[each.first_line as usize - 1..each.last_line as usize].join("\n").contains(&each.text));
            }
        }
    }
}
