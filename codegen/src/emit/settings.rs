//! The settings as a table, and as a struct with a typed field for each.

use proc_macro2::TokenStream;
use quote::quote;

use super::tokens::{field_name, option};
use crate::{
    Spec,
    format::{Setting, SettingKind},
};

pub(super) fn table(spec: &Spec) -> TokenStream {
    let table = spec.settings.iter().map(|(key, setting)| {
        let Setting { description, env, keep_empty, .. } = &setting.item;
        let (flag, default) = (option(setting.flag(key)), option(setting.default.as_ref()));
        let is_switch = setting.kind == SettingKind::Switch;
        let is_path = setting.kind == SettingKind::Path;
        quote!(Setting {
            key: #key, flag: #flag, env: &[#(#env),*], description: #description, default: #default,
            is_switch: #is_switch, is_path: #is_path, keep_empty: #keep_empty,
        })
    });
    quote!(pub static SETTINGS: &[Setting] = &[#(#table),*];)
}

/// The `Settings` struct, and how it is read from its `Sources`.
pub fn settings(spec: &Spec) -> TokenStream {
    let fields = spec.settings.iter().map(|(key, setting)| {
        let (field, rust_type, description) =
            (field_name(key), rust_type(setting.kind), &setting.description);
        let rust_type =
            if setting.default.is_some() { rust_type } else { quote!(Option<#rust_type>) };
        quote!(#[doc = #description] pub #field: #rust_type)
    });
    let reads = spec.settings.iter().map(|(key, setting)| {
        let field = field_name(key);
        let always = setting.default.as_ref().map(|_| quote!(.expect("it has a default")));
        quote!(#field: sources.read(#key)? #always)
    });
    quote! {
        pub struct Settings { #(#fields),* }
        impl Settings {
            pub fn read(sources: &Sources) -> Result<Self> { Ok(Self { #(#reads),* }) }
        }
    }
}

fn rust_type(kind: SettingKind) -> TokenStream {
    match kind {
        SettingKind::Text | SettingKind::Secret => quote!(String),
        SettingKind::Path => quote!(std::path::PathBuf),
        SettingKind::Paths => quote!(Vec<std::path::PathBuf>),
        SettingKind::List => quote!(Vec<String>),
        SettingKind::Switch => quote!(bool),
        SettingKind::Count => quote!(u64),
        SettingKind::Number => quote!(f64),
        SettingKind::Port => quote!(u16),
    }
}

impl Setting {
    pub(crate) fn flag(&self, key: &str) -> Option<String> {
        (self.kind != SettingKind::Secret).then(|| key.replace('_', "-"))
    }
}
