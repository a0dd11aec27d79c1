//! The way from a tool's name to its work: a route, or a hand-written handler.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{
    expressions::{closure, object_closure},
    tokens::{feature_gate, option, static_name, type_name},
};
use crate::{Entry, Spec, expr::Expr, format::Tool};

pub fn dispatch(spec: &Spec) -> TokenStream {
    let contracts =
        spec.tools.iter().filter(|(_, tool)| tool.handler).map(|(name, tool)| contract(name, tool));
    let arms = spec.tools.iter().filter(|(_, tool)| tool.alias_of.is_none()).map(|(name, tool)| {
        let (gate, run) = (feature_gate(tool.feature.as_ref()), run(spec, name, tool));
        quote!(#gate #name => #run)
    });
    quote! {
        /// One trait per hand-written tool, which `#[handler]` implements.
        pub mod contracts {
            use super::*;
            pub struct Handlers;
            #(#contracts)*
        }
        /// Starts a tool on arguments that have passed its spec.
        pub fn start<'a>(tool: &Tool, call: &'a Call, args: Value) -> Running<'a> {
            match tool.alias_of.unwrap_or(tool.name) {
                #(#arms,)*
                other => unreachable!("`{other}` is not from the table of tools"),
            }
        }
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

fn run(spec: &Spec, name: &str, tool: &Tool) -> TokenStream {
    let Some(route) = &tool.route else {
        let contract = format_ident!("{name}");
        return quote!(typed(call, args, <contracts::Handlers as contracts::#contract>::run));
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
    quote!({
        static TOOL: RouteTool = RouteTool { route: &routes::#route, session: #session, args: #args, result: #result, is_text: #is_text };
        TOOL.run(call, args)
    })
}
