//! Reading and editing files that belong to the user.

mod change;
mod lines;

pub use change::Change;
use jsonc_parser::ParseOptions;
use serde::de::DeserializeOwned;

/// The cause, for a file that is left alone.
pub type Edited<T = String> = std::result::Result<T, String>;

/// What editors accept. The parser's default would also pass files that no client can read.
pub const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// An empty file is null.
pub fn parse_json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    jsonc_parser::parse_to_serde_value(&lines::plain(text), &JSONC)
        .map_err(|error| error.to_string())
}
