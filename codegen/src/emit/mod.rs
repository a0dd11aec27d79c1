//! Writes the specs as Rust. The output names runtime types, which the including module imports.

mod arguments;
mod catalog;
mod expressions;
mod guidance;
mod routes;
mod settings;
mod tools;

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};

use crate::Spec;

pub fn routes(spec: &Spec) -> TokenStream {
    routes::emit(spec)
}

pub fn surface(spec: &Spec) -> TokenStream {
    let mut output = tools::emit(spec);
    if !spec.profiles.is_empty() {
        output.extend(catalog::emit(spec));
    }
    if !spec.guidance.is_empty() {
        output.extend(guidance::table(spec));
    }
    if !spec.settings.is_empty() {
        output.extend(settings::emit(spec));
    }
    output
}

/// The name of the type generated for a tool's arguments, a route or a group.
pub fn type_name(name: &str) -> Ident {
    Ident::new(&name.to_upper_camel_case(), Span::call_site())
}

fn field_name(name: &str) -> Ident {
    let name = name.to_snake_case();
    syn::parse_str(&name).unwrap_or_else(|_| Ident::new_raw(&name, Span::call_site()))
}

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn feature_gate(feature: Option<&String>) -> Option<TokenStream> {
    feature.map(|feature| quote!(#[cfg(feature = #feature)]))
}
