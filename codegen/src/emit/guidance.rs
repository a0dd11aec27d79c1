//! The guidance for agents as a static table, and its commands as prompts.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::{Spec, format::GuidanceKind};

pub(super) fn table(spec: &Spec) -> TokenStream {
    let entries = spec.guidance.iter().map(|(name, guidance)| {
        let kind = format_ident!("{}", format!("{:?}", guidance.kind));
        let description = guidance.description.as_deref().unwrap_or_default();
        let (needs, text) = (&guidance.needs, &guidance.text);
        quote!(Guidance {
            name: #name, kind: GuidanceKind::#kind, description: #description,
            needs: &[#(#needs),*], text: &[#(#text),*],
        })
    });
    quote!(pub static GUIDANCE: &[Guidance] = &[#(#entries),*];)
}

pub(super) fn prompts(spec: &Spec) -> impl Iterator<Item = TokenStream> {
    let commands = spec.guidance.iter().filter(|(_, entry)| entry.kind == GuidanceKind::Command);
    commands.map(|(name, command)| {
        let (description, text) = (&command.description, &command.text);
        let request = quote!(PromptArgument {
            name: "request",
            description: "What follows the command.",
            required: false,
        });
        quote!(Prompt {
            name: #name, description: #description, arguments: &[#request],
            text: &[#(#text),*], needs: &[], otherwise: &[],
        })
    })
}
