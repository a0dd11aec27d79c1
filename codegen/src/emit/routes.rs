//! Routes as static descriptions, with a typed call for each; and the shapes that they use.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::{
    expressions::{closure, object_closure, shape},
    tokens::{field_name, option, static_name, type_name},
};
use crate::{
    Dialect, Request, Segment, Spec,
    expr::Expr,
    format::{ErrorCode, Form, Kind, Map, Route},
};

pub fn routes(spec: &Spec) -> TokenStream {
    let routes = spec
        .routes
        .iter()
        .map(|(name, route)| [description(spec, name, route), typed_call(name, route)]);
    let routes = routes.flatten();
    let shapes = spec.shapes.iter().flat_map(|(name, both)| {
        [shape(name, &both.v1, Dialect::V1), shape(name, &both.v2, Dialect::V2)]
    });
    let mut events: Vec<&String> = spec
        .routes
        .values()
        .flat_map(|route| &route.cache)
        .flat_map(|cache| &cache.cleared_by)
        .collect();
    events.sort();
    events.dedup();
    quote! {
        pub mod routes {
            use super::*;
            /// Every type of host event that clears something cached.
            pub static CLEARING_EVENTS: &[&str] = &[#(#events),*];
            #(#routes)*
        }
        pub mod shapes {
            use super::*;
            #(#shapes)*
        }
    }
}

fn typed_call(name: &str, route: &Route) -> TokenStream {
    let (call, description) = (type_name(name), static_name(name));
    let fields = route.typed_params().map(|(param, kind, required)| {
        let field = field_name(param);
        let rust_type = match kind {
            Some(Kind::String) => quote!(&'a str),
            Some(Kind::Integer) => quote!(i64),
            Some(Kind::Number) => quote!(f64),
            Some(Kind::Boolean) => quote!(bool),
            _ => quote!(Value),
        };
        let rust_type = if required { rust_type } else { quote!(Option<#rust_type>) };
        quote!(#[serde(rename = #param)] pub #field: #rust_type)
    });
    let lifetime =
        route.typed_params().any(|(_, kind, _)| kind == Some(Kind::String)).then(|| quote!(<'a>));
    let body = if route.params.is_empty() { quote!(;) } else { quote!({ #(#fields),* }) };
    quote! {
        #[derive(Default, serde::Serialize)]
        pub struct #call #lifetime #body
        impl #lifetime RouteCall for #call #lifetime {
            fn route(&self) -> &'static Route { &#description }
        }
    }
}

fn description(spec: &Spec, name: &str, route: &Route) -> TokenStream {
    let ident = static_name(name);
    let Route { clears_cache, pins_directory, holds_secrets, .. } = route;
    let cache = option(route.cache.as_ref().map(|cache| {
        let (seconds, events) = (cache.seconds, &cache.cleared_by);
        quote!(Caching { seconds: #seconds, cleared_by: &[#(#events),*] })
    }));
    let [v1, v2] = Dialect::BOTH.map(|dialect| FormWriter { spec, route, dialect }.form());
    quote! {
        pub static #ident: Route = Route {
            name: #name, cache: #cache, clears_cache: #clears_cache, pins_directory: #pins_directory,
            holds_secrets: #holds_secrets, v1: #v1, v2: #v2,
        };
    }
}

fn error_code(code: ErrorCode) -> TokenStream {
    let variant = format_ident!("{}", format!("{code:?}"));
    quote!(Code::#variant)
}

struct FormWriter<'a> {
    spec: &'a Spec,
    route: &'a Route,
    dialect: Dialect,
}

impl FormWriter<'_> {
    fn form(&self) -> TokenStream {
        let form = self.route.form(self.dialect).expect("checked: every dialect has a form");
        let uses = form.uses.iter().enumerate().map(|(earlier, (variable, used))| {
            let call = self.inner_call(form, earlier, &used.route, &used.args);
            let when = option(used.when.as_ref().map(|when| self.closure(when)));
            quote!(Use { variable: #variable, when: #when, call: #call })
        });
        let refuses = form.refuses.iter().map(|(param, reason)| quote!((#param, #reason)));
        let action = self.action(form);
        let passes_on = form.no_route.is_some();
        let unshaped = if passes_on { Expr::current() } else { Expr::Literal(true.into()) };
        let result = self.closure(form.result.as_ref().unwrap_or(&unshaped));
        let fails = form.fails.iter().map(|failure| {
            let (when, message) = (self.closure(&failure.when), self.closure(&failure.message));
            let code = error_code(failure.code);
            quote!(Failure { when: #when, code: #code, message: #message })
        });
        let if_refused = option(form.if_refused.as_ref().map(|explanation| {
            let (code, next) = (option(explanation.code.map(error_code)), &explanation.next);
            quote!(Explanation { code: #code, next: #next })
        }));
        quote!(Form {
            refuses: &[#(#refuses),*], uses: &[#(#uses),*], action: #action, fails: &[#(#fails),*],
            if_refused: #if_refused, result: #result,
        })
    }

    fn action(&self, form: &Form) -> TokenStream {
        if let Some(call) = &form.call {
            let Request { method, path } = Request::parse(call).expect("checked");
            let path = path.iter().map(|segment| match segment {
                Segment::Fixed(text) => quote!(Segment::Fixed(#text)),
                Segment::Variable(name) => quote!(Segment::Variable(#name)),
                Segment::Rest(name) => quote!(Segment::Rest(#name)),
            });
            let query = object_closure(&form.query, Some(self.dialect));
            let (body, raw) = (option(form.body.as_ref().map(|body| self.closure(body))), form.raw);
            return quote!(Action::Http(Http { method: #method, path: &[#(#path),*], query: #query, body: #body, raw: #raw }));
        }
        let Some(no_route) = &form.no_route else { return quote!(Action::Nothing) };
        let instead = option(no_route.instead.as_ref());
        let other = no_route.route.as_ref();
        let other =
            other.map(|other| self.inner_call(form, form.uses.len(), other, &no_route.args));
        if let Some(function) = &no_route.local {
            let (function, remote) = (format_ident!("{function}"), option(other));
            quote!(Action::Local { run: local::#function, remote: #remote, instead: #instead })
        } else if let Some(call) = other {
            quote!(Action::Route(#call))
        } else {
            let reason = &no_route.unavailable;
            quote!(Action::Unavailable { reason: #reason, instead: #instead })
        }
    }

    /// A call of another route, which sees the parameters and the `earlier` first of the form's uses.
    fn inner_call(
        &self,
        form: &Form,
        earlier: usize,
        route: &str,
        given: &Map<Expr>,
    ) -> TokenStream {
        let visible = |name: &str| {
            self.route.params.contains_key(name)
                || form.uses.keys().take(earlier).any(|used| used == name)
        };
        let args =
            object_closure(&self.spec.routes[route].bind(given, visible), Some(self.dialect));
        let route = static_name(route);
        quote!(InnerCall { route: &#route, args: #args })
    }

    fn closure(&self, expr: &Expr) -> TokenStream {
        closure(expr, Some(self.dialect))
    }
}
