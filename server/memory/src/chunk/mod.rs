//! Cuts notes and files into the pieces that a search returns.

mod code;
mod note;
mod syntax;

pub use code::excerpts;
pub use note::{Passage, passages};
use text_splitter::TextSplitter;

/// Pieces of at most `size` characters, with their offsets.
fn pieces(text: &str, size: usize) -> Vec<(usize, &str)> {
    // The splitter takes time with the square of a line's length.
    const STRETCH: usize = 8192;
    let splitter = TextSplitter::new(size);
    let (mut pieces, mut start) = (Vec::new(), 0);
    while start < text.len() {
        let end = text.floor_char_boundary(start + STRETCH);
        let found = splitter.chunk_indices(&text[start..end]);
        let mut found: Vec<_> = found.map(|(at, piece)| (start + at, piece)).collect();
        // The last piece may go on past the stretch.
        let last = if end < text.len() && found.len() > 1 { found.pop() } else { None };
        start = last.map_or(end, |(at, _)| at);
        pieces.extend(found);
    }
    pieces
}

#[test]
fn a_line_of_many_stretches_is_cut_without_loss() {
    let line = "é word, ".repeat(5000);
    let found = pieces(&line, 100);
    assert!(
        found
            .iter()
            .all(|(at, piece)| line[*at..].starts_with(piece) && piece.chars().count() <= 100)
    );
    let joined: String = found.iter().map(|(_, piece)| *piece).collect();
    assert_eq!(joined.replace(' ', ""), line.replace(' ', ""));
}

#[cfg(test)]
mod testing {
    use proptest::test_runner::{Config, RngSeed};

    pub fn seeded() -> Config {
        Config {
            cases: 48,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }

    pub fn visible(text: &str) -> String {
        text.split_whitespace().collect()
    }
}
