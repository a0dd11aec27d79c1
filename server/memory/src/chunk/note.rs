//! Cuts a note at headings, paragraphs, list items and sentences.

use std::ops::Range;

use super::pieces;

/// The embedder reads a note of this size at once, so it stays whole. All sizes are in characters.
const WHOLE_NOTE: usize = 1000;
/// The size of a passage with its context.
const PASSAGE: usize = 460;
const CONTEXT: usize = 130;
/// Small enough to fit under any context.
const PIECE: usize = PASSAGE - CONTEXT - 1;
/// A shorter paragraph is joined by the next.
const SHORT: usize = 100;

#[derive(Debug, PartialEq, Eq)]
pub struct Passage {
    /// The headings and lead-in that govern the text and stand before it.
    pub context: String,
    /// A stretch of the note. Together they cover it.
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Heading(usize),
    /// Ends in a colon, and governs what follows.
    LeadIn,
    Item,
    Paragraph,
}

struct Block {
    kind: Kind,
    span: Range<usize>,
}

pub fn passages(note: &str) -> Vec<Passage> {
    if size(note) <= WHOLE_NOTE {
        return vec![Passage { context: String::new(), text: note.to_owned() }];
    }
    let mut labels = Labels::default();
    let mut spans: Vec<(String, Range<usize>)> = Vec::new();
    let mut previous = Kind::Paragraph;
    for Block { kind, span } in blocks(note) {
        let text = &note[span.clone()];
        labels.close(kind, previous);
        for (at, (offset, piece)) in pieces(text, PIECE).into_iter().enumerate() {
            let piece = span.start + offset..span.start + offset + piece.len();
            match spans.last_mut() {
                Some((context, open))
                    if (at > 0 || continues(previous, kind, size(&note[open.clone()])))
                        && size(context) + 1 + size(&note[open.start..piece.end]) <= PASSAGE =>
                {
                    open.end = piece.end;
                }
                _ => spans.push((labels.context(), piece)),
            }
        }
        labels.open(kind, text);
        previous = kind;
    }
    spans
        .into_iter()
        .map(|(context, span)| Passage { context, text: note[span].to_owned() })
        .collect()
}

/// Whether a block belongs in the passage before it, size allowing.
fn continues(previous: Kind, next: Kind, size_so_far: usize) -> bool {
    match (previous, next) {
        (Kind::Heading(above), Kind::Heading(level)) => above < level,
        (_, Kind::Heading(_)) => false,
        (Kind::Heading(_) | Kind::LeadIn, _) | (Kind::Item, Kind::Item) => true,
        (Kind::Item, _) | (_, Kind::LeadIn) => false,
        (Kind::Paragraph, _) => size_so_far < SHORT,
    }
}

/// The headings and lead-in in force.
#[derive(Default)]
struct Labels<'a> {
    headings: Vec<(usize, &'a str)>,
    lead_in: Option<&'a str>,
}

impl<'a> Labels<'a> {
    fn close(&mut self, next: Kind, previous: Kind) {
        if let Kind::Heading(level) = next {
            self.headings.retain(|&(above, _)| above < level);
        }
        if !matches!(
            (previous, next),
            (Kind::LeadIn, Kind::Paragraph | Kind::Item) | (Kind::Item, Kind::Item)
        ) {
            self.lead_in = None;
        }
    }

    fn open(&mut self, kind: Kind, text: &'a str) {
        match kind {
            Kind::Heading(level) => self.headings.push((level, text.trim())),
            Kind::LeadIn => {
                self.lead_in = text.trim().lines().last().and_then(|line| line.rsplit(". ").next())
            }
            Kind::Item | Kind::Paragraph => {}
        }
    }

    /// As many of the nearest labels as fit. The nearest is cut short if need be, since its start says the most.
    fn context(&self) -> String {
        let mut nearest_first =
            self.headings.iter().map(|&(_, text)| text).chain(self.lead_in).rev();
        let mut context: String =
            nearest_first.next().unwrap_or_default().chars().take(CONTEXT).collect();
        for label in nearest_first {
            if label.len() + 1 + size(&context) <= CONTEXT {
                context = format!("{label}\n{context}");
            }
        }
        context
    }
}

fn blocks(note: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    let (mut end, mut fenced, mut after_blank) = (0, false, true);
    for line in note.split_inclusive('\n') {
        let span = end..end + line.len();
        end = span.end;
        let text = line.trim();
        if text.is_empty() {
            after_blank = true;
            continue;
        }
        let kind = kind_of(text);
        let indented = line.starts_with([' ', '\t']);
        match blocks.last_mut() {
            Some(open) if fenced || (open.kind == Kind::Item && indented) => open.span.end = end,
            Some(open)
                if open.kind == Kind::Paragraph && kind == Kind::Paragraph && !after_blank =>
            {
                open.span.end = end
            }
            // The last line of a wrapped sentence.
            Some(open)
                if open.kind == Kind::Paragraph
                    && kind == Kind::LeadIn
                    && !after_blank
                    && text.starts_with(char::is_lowercase) =>
            {
                *open = Block { kind, span: open.span.start..end };
            }
            _ => blocks.push(Block { kind, span }),
        }
        fenced ^= text.starts_with("```") || text.starts_with("~~~");
        after_blank = false;
    }
    blocks
}

fn kind_of(line: &str) -> Kind {
    let level = line.len() - line.trim_start_matches('#').len();
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let numbered = unnumbered.len() < line.len()
        && (unnumbered.starts_with(". ") || unnumbered.starts_with(") "));
    if (1..=6).contains(&level) && line[level..].starts_with(' ') {
        Kind::Heading(level)
    } else if numbered || ["- ", "* ", "+ ", "• "].iter().any(|bullet| line.starts_with(bullet)) {
        Kind::Item
    } else if line.trim_end_matches(['*', '_']).ends_with([':', '：']) {
        Kind::LeadIn
    } else {
        Kind::Paragraph
    }
}

fn size(text: &str) -> usize {
    text.chars().count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::chunk::testing::{seeded, visible};

    #[test]
    fn every_item_of_a_long_list_keeps_its_heading_and_lead_in() {
        let items: String = (0..40).map(|n| format!("- forbidden thing number {n}\n")).collect();
        let note = format!(
            "# Rules\n\nNever do the following:\n\n{items}\nTabs are fine.\n\n# Other\n\nUnrelated."
        );
        let shown: Vec<String> =
            passages(&note).iter().map(|each| format!("{}\n{}", each.context, each.text)).collect();
        assert!(shown.len() > 3);
        for passage in shown {
            assert_eq!(
                passage.contains("forbidden"),
                passage.contains("Never do the following:"),
                "{passage}"
            );
            assert_eq!(passage.contains("Unrelated"), !passage.contains("# Rules"), "{passage}");
        }
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn passages_are_small_and_cover_the_note(
            lines in prop::collection::vec("(#{1,3} |- |1\\. |```|  )?([a-zé数😀]{1,12}[.]? ){0,40}(x{500})?:?\n?", 1..30),
        ) {
            let note = format!("x{}", lines.join("\n"));
            let passages = passages(&note);
            prop_assert_eq!(passages.iter().map(|each| visible(&each.text)).collect::<String>(), visible(&note));
            let limit = if size(&note) <= WHOLE_NOTE { WHOLE_NOTE } else { PASSAGE };
            prop_assert!(passages.iter().all(|each| size(&each.context) + size(&each.text) <= limit));
        }
    }
}
