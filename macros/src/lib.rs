//! A thin front on `ocmcp-codegen`.

use ocmcp_codegen::emit;
use proc_macro::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, FnArg, ItemFn, LitStr, ReturnType, Signature, Type, parse_macro_input};

/// Expands the tables and argument types of the specs in a folder, named relative to the calling file.
#[proc_macro]
pub fn tables(input: TokenStream) -> TokenStream {
    expand(input, emit::tables)
}

/// Expands the dispatch of those specs' tools, and the contracts of their handlers.
#[proc_macro]
pub fn dispatch(input: TokenStream) -> TokenStream {
    expand(input, emit::dispatch)
}

/// Expands the `Settings` struct of those specs.
#[proc_macro]
pub fn settings(input: TokenStream) -> TokenStream {
    expand(input, emit::settings)
}

/// Expands the routes and shapes of those specs.
#[proc_macro]
pub fn routes(input: TokenStream) -> TokenStream {
    expand(input, emit::routes)
}

fn expand<T: Into<TokenStream>>(
    input: TokenStream,
    part: fn(&ocmcp_codegen::Spec) -> T,
) -> TokenStream {
    let literal = parse_macro_input!(input as LitStr);
    let caller = proc_macro::Span::call_site().local_file().unwrap_or_default();
    match ocmcp_codegen::load(&caller.with_file_name(literal.value())) {
        Ok(spec) => part(&spec).into(),
        Err(mistakes) => mistakes
            .0
            .iter()
            .map(|mistake| {
                TokenStream::from(Error::new(literal.span(), mistake).into_compile_error())
            })
            .collect(),
    }
}

/// Makes a function the handler of the tool that it is named after.
#[proc_macro_attribute]
pub fn handler(_: TokenStream, item: TokenStream) -> TokenStream {
    let function = parse_macro_input!(item as ItemFn);
    let tool = &function.sig.ident;
    let args = emit::type_name(&tool.to_string());
    let body = if matches_spec(&function.sig, &args) {
        quote_spanned!(tool.span()=> Box::pin(#tool(call, args)))
    } else {
        let expected = format!("async fn {tool}(call: &Call, args: args::{args}) -> Result<Reply>");
        Error::new(tool.span(), format!("the handler of the tool `{tool}` must be `{expected}`"))
            .into_compile_error()
    };
    let (call, given) =
        (syn::Ident::new("call", tool.span()), syn::Ident::new("args", tool.span()));
    quote! {
        #function
        impl crate::tools::contracts::#tool for crate::tools::contracts::Handlers {
            fn run(#call: &crate::tools::Call, #given: crate::spec::args::#args) -> crate::tools::Running<'_> {
                #body
            }
        }
    }
    .into()
}

fn matches_spec(signature: &Signature, args: &syn::Ident) -> bool {
    let ends_in = |written: &Type, name: &str| matches!(written, Type::Path(path) if path.path.segments.last().is_some_and(|last| last.ident == name));
    signature.asyncness.is_some()
        && signature.inputs.len() == 2
        && matches!(&signature.inputs[1], FnArg::Typed(second) if ends_in(&second.ty, &args.to_string()))
        && matches!(&signature.output, ReturnType::Type(_, output) if ends_in(output, "Result"))
}
