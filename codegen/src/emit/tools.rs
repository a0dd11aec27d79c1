//! The table of tools: each one's schema and parameters.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::tokens::{feature_gate, option, type_name};
use crate::{
    Entry, Spec,
    format::{Param, Tool},
    schema,
};

pub(super) fn table(spec: &Spec) -> TokenStream {
    let tools = spec.tools.iter().map(|(name, tool)| entry(spec, name, tool));
    quote!(pub static TOOLS: &[Tool] = &[#(#tools),*];)
}

fn entry(spec: &Spec, name: &str, tool: &Entry<Tool>) -> TokenStream {
    let params = spec.params(tool);
    let (description, toolset) = (&tool.description, tool.toolset());
    let effect = format_ident!("{}", format!("{:?}", tool.effect));
    let (schema, annotations) =
        (schema::input(&params).to_string(), schema::annotations(tool).to_string());
    let described = params.iter().map(|(name, each)| param(name, each));
    let (gate, alias_of) = (feature_gate(tool.feature.as_ref()), option(tool.alias_of.as_ref()));
    quote! {
        #gate
        Tool {
            name: #name, description: #description, toolset: #toolset, effect: Effect::#effect, alias_of: #alias_of,
            schema: #schema, annotations: #annotations, params: &[#(#described),*],
        }
    }
}

fn param(name: &str, param: &Param) -> TokenStream {
    let Param { required, choices, aliases, .. } = param;
    let kind = type_name(param.kind.name());
    let default = option(param.default.as_ref().map(|value| value.to_string()));
    let (minimum, maximum, shorthand) =
        (option(param.minimum), option(param.maximum), option(param.shorthand.as_ref()));
    let items = option(
        param.items.as_ref().map(|items| self::param("", items)).map(|items| quote!(&#items)),
    );
    let properties = param.properties.iter().map(|(name, each)| self::param(name, each));
    quote!(Param {
        name: #name, kind: Kind::#kind, required: #required, default: #default, choices: &[#(#choices),*],
        minimum: #minimum, maximum: #maximum, items: #items, properties: &[#(#properties),*],
        shorthand: #shorthand, aliases: &[#(#aliases),*],
    })
}
