//! The typed arguments of hand-written tools.

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::{feature_gate, field_name, type_name};
use crate::{
    Spec,
    format::{Kind, Map, Param},
};

pub(super) fn emit(spec: &Spec) -> TokenStream {
    // A group of several parameters stays one value, so that handlers can pass it on whole.
    let is_bundle = |mention: &str| spec.groups.get(mention).is_some_and(|group| group.len() > 1);
    let bundles = spec.groups.iter().filter(|(name, _)| is_bundle(name));
    let bundles = bundles.map(|(name, group)| structure(name, group, &[], None));
    let tools = spec.tools.iter().filter(|(_, tool)| tool.handler).map(|(name, tool)| {
        let (bundles, singles): (Vec<&String>, Vec<&String>) =
            tool.with.iter().partition(|mention| is_bundle(mention));
        let mut params = tool.params.clone();
        params.extend(singles.into_iter().flat_map(|mention| spec.group(mention)).flatten());
        structure(name, &params, &bundles, feature_gate(tool.feature.as_ref()))
    });
    quote!(pub mod args { #(#bundles)* #(#tools)* })
}

fn structure(
    owner: &str,
    params: &Map<Param>,
    bundles: &[&String],
    gate: Option<TokenStream>,
) -> TokenStream {
    let mut enums = TokenStream::new();
    let mut fields = Vec::new();
    for (name, param) in params {
        let field = field_name(name);
        let rust_type = rust_type(&format!("{owner}_{name}"), param, &mut enums);
        let always_there = param.required || param.default.is_some();
        let rust_type = if always_there { rust_type } else { quote!(Option<#rust_type>) };
        fields.push(quote!(#[serde(rename = #name)] pub #field: #rust_type));
    }
    for bundle in bundles {
        let (field, rust_type) = (field_name(bundle), type_name(bundle));
        fields.push(quote!(#[serde(flatten)] pub #field: #rust_type));
    }
    let name = type_name(owner);
    quote! {
        #gate
        #[derive(Debug, Clone, serde::Deserialize, serde::Serialize)]
        pub struct #name { #(#fields),* }
        #enums
    }
}

fn rust_type(name: &str, param: &Param, enums: &mut TokenStream) -> TokenStream {
    match (param.kind, &param.items) {
        (Kind::String, _) if !param.choices.is_empty() => {
            let (name, words) = (type_name(name), &param.choices);
            let variants: Vec<_> = words.iter().map(|word| type_name(word)).collect();
            enums.extend(quote! {
                #[derive(Debug, Clone, Copy, PartialEq, serde::Deserialize, serde::Serialize)]
                pub enum #name { #(#[serde(rename = #words)] #variants),* }
            });
            quote!(#name)
        }
        (Kind::String, _) => quote!(String),
        (Kind::Integer, _) if param.minimum.is_some_and(|least| least >= 0.0) => quote!(usize),
        (Kind::Integer, _) => quote!(i64),
        (Kind::Number, _) => quote!(f64),
        (Kind::Boolean, _) => quote!(bool),
        (Kind::Array, Some(items)) => {
            let item = rust_type(name, items, enums);
            quote!(Vec<#item>)
        }
        (Kind::Array | Kind::Object, _) => quote!(serde_json::Value),
    }
}
