//! The names and small pieces that all generated code shares.

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

/// The name of the type generated for a tool's arguments, a route or a group.
pub fn type_name(name: &str) -> Ident {
    Ident::new(&name.to_upper_camel_case(), Span::call_site())
}

pub(super) fn field_name(name: &str) -> Ident {
    let name = name.to_snake_case();
    syn::parse_str(&name).unwrap_or_else(|_| Ident::new_raw(&name, Span::call_site()))
}

pub(super) fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

pub(super) fn feature_gate(feature: Option<&String>) -> Option<TokenStream> {
    feature.map(|feature| quote!(#[cfg(feature = #feature)]))
}

pub(super) fn static_name(route: &str) -> Ident {
    format_ident!("{}", route.to_shouty_snake_case())
}
