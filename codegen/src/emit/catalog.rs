//! Prompts, resources, profiles and instructions as static tables.

use proc_macro2::TokenStream;
use quote::quote;

use crate::Spec;

pub(super) fn emit(spec: &Spec) -> TokenStream {
    let prompts = spec.prompts.iter().map(|(name, prompt)| {
        let (description, text) = (&prompt.description, &prompt.text);
        let arguments = prompt.arguments.iter().map(|(name, argument)| {
            let (description, required) = (&argument.description, argument.required);
            quote!(PromptArgument { name: #name, description: #description, required: #required })
        });
        let (needs, otherwise) = (&prompt.needs, &prompt.otherwise);
        quote!(Prompt {
            name: #name, description: #description, arguments: &[#(#arguments),*],
            text: &[#(#text),*], needs: &[#(#needs),*], otherwise: &[#(#otherwise),*],
        })
    });
    let prompts = prompts.chain(super::guidance::prompts(spec));
    let resources = spec.resources.iter().map(|(uri, resource)| {
        let (name, description, tool) = (&resource.name, &resource.description, &resource.tool);
        let rename = resource.rename.iter().map(|(variable, param)| quote!((#variable, #param)));
        let is_text = spec.target(&spec.tools[tool]).text.is_some();
        quote!(Resource { uri: #uri, name: #name, description: #description, tool: #tool, rename: &[#(#rename),*], is_text: #is_text })
    });
    let profiles = spec.profiles.iter().map(|(name, profile)| {
        let tools = spec.listed(profile);
        let defaults = profile.defaults.iter().flat_map(|(tool, defaults)| {
            defaults.iter().map(move |(param, value)| {
                let json = value.to_string();
                quote!((#tool, #param, #json))
            })
        });
        let settings = profile.settings.iter().map(|(key, value)| quote!((#key, #value)));
        quote!(Profile { name: #name, tools: &[#(#tools),*], defaults: &[#(#defaults),*], settings: &[#(#settings),*] })
    });
    let instructions = spec.instructions.values().map(|instruction| {
        let (needs, text) = (&instruction.needs, &instruction.text);
        quote!(Instruction { needs: &[#(#needs),*], text: #text })
    });
    quote! {
        pub static PROMPTS: &[Prompt] = &[#(#prompts),*];
        pub static RESOURCES: &[Resource] = &[#(#resources),*];
        pub static PROFILES: &[Profile] = &[#(#profiles),*];
        pub static INSTRUCTIONS: &[Instruction] = &[#(#instructions),*];
    }
}
