//! Cuts notes and files into the pieces that a search returns.

mod code;
mod note;
mod syntax;

pub use code::excerpts;
pub use note::{Passage, passages};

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
