//! The table of tools: each one's schema, parameters and way to run.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{
    arguments,
    expressions::{closure, object_closure},
    feature_gate, option,
    routes::static_name,
    type_name,
};
use crate::{
    Entry, Spec,
    expr::Expr,
    format::{Param, Tool},
    schema,
};

pub(super) fn emit(spec: &Spec) -> TokenStream {
    let arguments = arguments::emit(spec);
    let contracts =
        spec.tools.iter().filter(|(_, tool)| tool.handler).map(|(name, tool)| contract(name, tool));
    let tools = spec.tools.iter().map(|(name, tool)| entry(spec, name, tool));
    quote! {
        #arguments
        /// One trait per hand-written tool, which `#[handler]` implements.
        pub mod contracts {
            use super::*;
            pub struct Handlers;
            #(#contracts)*
        }
        pub static TOOLS: &[Tool] = &[#(#tools),*];
    }
}

fn contract(name: &str, tool: &Entry<Tool>) -> TokenStream {
    let (contract, args) = (format_ident!("{name}"), type_name(name));
    let message = format!("the tool `{name}` has no handler");
    let note = format!(
        "spec/{} says `handler: true`; write `#[handler] async fn {name}(call: &Call, args: args::{args}) -> Result<Reply>`",
        tool.file
    );
    let gate = feature_gate(tool.feature.as_ref());
    quote! {
        #gate
        #[allow(non_camel_case_types)]
        #[diagnostic::on_unimplemented(message = #message, label = "no handler", note = #note)]
        pub trait #contract {
            fn run(call: &Call, args: args::#args) -> Running<'_>;
        }
    }
}

fn entry(spec: &Spec, name: &str, tool: &Entry<Tool>) -> TokenStream {
    let params = spec.params(tool);
    let (description, toolset) = (&tool.description, tool.toolset());
    let effect = format_ident!("{}", format!("{:?}", tool.effect));
    let (schema, annotations) =
        (schema::input(&params).to_string(), schema::annotations(tool).to_string());
    let described = params.iter().map(|(name, each)| param(name, each));
    let run = run(spec, tool.alias_of.as_deref().unwrap_or(name), spec.target(tool));
    let (gate, alias_of) = (feature_gate(tool.feature.as_ref()), option(tool.alias_of.as_ref()));
    quote! {
        #gate
        Tool {
            name: #name, description: #description, toolset: #toolset, effect: Effect::#effect, alias_of: #alias_of,
            schema: #schema, annotations: #annotations, params: &[#(#described),*], run: #run,
        }
    }
}

fn run(spec: &Spec, name: &str, tool: &Tool) -> TokenStream {
    let Some(route) = &tool.route else {
        let contract = format_ident!("{name}");
        return quote!(|call, args| typed(call, args, <contracts::Handlers as contracts::#contract>::run));
    };
    let params = spec.params(tool);
    let args = object_closure(
        &spec.routes[route].bind(&tool.args, |name| params.contains_key(name)),
        None,
    );
    let session = option(params.iter().find(|(_, param)| param.session).map(|(name, _)| name));
    let under_data = Expr::Object(vec![("data".into(), Expr::current())]);
    let result = closure(tool.text.as_ref().or(tool.result.as_ref()).unwrap_or(&under_data), None);
    let (route, is_text) = (static_name(route), tool.text.is_some());
    quote!(|call, args| {
        static TOOL: RouteTool = RouteTool { route: &routes::#route, session: #session, args: #args, result: #result, is_text: #is_text };
        TOOL.run(call, args)
    })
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
