//! Compiles expressions to calls of the server's `shaping` functions.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use serde_json::Value;

use crate::{
    Dialect,
    expr::{Expr, FUNCTIONS},
    format::Map,
};

/// A closure from the variables and the current value to the expression's value.
pub(super) fn closure(expr: &Expr, dialect: Option<Dialect>) -> TokenStream {
    let body = Compiler { dialect, locals: Vec::new() }.owned(expr);
    quote!(|vars: &Value, it: &Value| -> Value { #body })
}

pub(super) fn object_closure(fields: &Map<Expr>, dialect: Option<Dialect>) -> TokenStream {
    closure(&Expr::Object(fields.clone().into_iter().collect()), dialect)
}

pub(super) fn shape(name: &str, expr: &Expr, dialect: Dialect) -> TokenStream {
    let function = format_ident!("{name}_{}", dialect.key());
    let body = Compiler { dialect: Some(dialect), locals: Vec::new() }.owned(expr);
    quote! {
        pub fn #function(it: &Value) -> Value {
            if it.is_null() { Value::Null } else { #body }
        }
    }
}

struct Compiler {
    dialect: Option<Dialect>,
    /// Names bound by the `$each` operators around the expression.
    locals: Vec<String>,
}

impl Compiler {
    fn borrowed(&mut self, expr: &Expr) -> TokenStream {
        let Expr::Path { variable, keys } = expr else {
            let value = self.owned(expr);
            return quote!(&#value);
        };
        match variable {
            None => quote!(shaping::at(it, &[#(#keys),*])),
            Some(name) if self.locals.contains(name) => {
                let local = format_ident!("each_{name}");
                quote!(shaping::at(#local, &[#(#keys),*]))
            }
            Some(name) => quote!(shaping::at(vars, &[#name #(, #keys)*])),
        }
    }

    fn owned(&mut self, expr: &Expr) -> TokenStream {
        match expr {
            Expr::Literal(Value::Null) => quote!(Value::Null),
            Expr::Literal(Value::String(text)) => quote!(Value::from(#text)),
            Expr::Literal(Value::Bool(truth)) => quote!(Value::Bool(#truth)),
            Expr::Literal(other) => {
                let json = other.to_string();
                quote!(shaping::literal(#json))
            }
            Expr::Path { .. } => {
                let value = self.borrowed(expr);
                quote!(#value.clone())
            }
            Expr::Object(fields) => {
                let keys = fields.iter().map(|(key, _)| key);
                let values: Vec<_> = fields.iter().map(|(_, value)| self.owned(value)).collect();
                quote!(shaping::object(vec![#((#keys, #values)),*]))
            }
            Expr::List(items) => {
                let items: Vec<_> = items.iter().map(|item| self.owned(item)).collect();
                quote!(shaping::list(vec![#(#items),*]))
            }
            Expr::Function { name, args } => {
                let function = format_ident!("{name}");
                let args: Vec<_> = args.iter().map(|arg| self.borrowed(arg)).collect();
                if FUNCTIONS.contains(&(name.as_str(), None)) {
                    quote!(shaping::#function(&[#(#args),*]))
                } else {
                    quote!(shaping::#function(#(#args),*))
                }
            }
            Expr::If { condition, then, otherwise } => {
                let (condition, then, otherwise) =
                    (self.borrowed(condition), self.owned(then), self.owned(otherwise));
                quote!({ if shaping::holds(#condition) { #then } else { #otherwise } })
            }
            Expr::Each { of, name, filter, to } => {
                self.each(of, name.as_ref(), filter.as_deref(), to)
            }
            Expr::Shape { name, of } => {
                let dialect = self.dialect.expect("checked: only routes and shapes use shapes");
                let (function, of) = (format_ident!("{name}_{}", dialect.key()), self.borrowed(of));
                quote!(shapes::#function(#of))
            }
            Expr::Invalid(why) => unreachable!("checked: {why}"),
        }
    }

    fn each(
        &mut self,
        of: &Expr,
        name: Option<&String>,
        filter: Option<&Expr>,
        to: &Expr,
    ) -> TokenStream {
        let of = self.borrowed(of);
        let outer = self.locals.len();
        self.locals.extend(name.cloned().into_iter().chain(["key".into()]));
        let binding =
            name.map(|name| format_ident!("each_{name}")).map(|local| quote!(let #local = it;));
        let filter = filter.map(|filter| self.borrowed(filter));
        let filter =
            filter.map(|filter| quote!(if !shaping::holds(#filter) { return Value::Null; }));
        let to = self.owned(to);
        self.locals.truncate(outer);
        quote!(shaping::each(#of, &|each_key: &Value, it: &Value| { #binding #filter #to }))
    }
}
