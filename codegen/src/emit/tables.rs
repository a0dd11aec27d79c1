//! The part of the specs that is plain data, and so needs nothing of the server.

use proc_macro2::TokenStream;

use super::{arguments, catalog, guidance, settings, tools};
use crate::Spec;

/// The static tables, and the types of the tools' arguments.
pub fn tables(spec: &Spec) -> TokenStream {
    let mut output = arguments::emit(spec);
    output.extend(tools::table(spec));
    if !spec.profiles.is_empty() {
        output.extend(catalog::emit(spec));
    }
    if !spec.guidance.is_empty() {
        output.extend(guidance::table(spec));
    }
    if !spec.settings.is_empty() {
        output.extend(settings::table(spec));
    }
    output
}
