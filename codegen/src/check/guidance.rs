//! Checks the guidance for agents, above all that it names only tools that exist.

use super::checker::{Checker, is_snake_case};
use crate::{
    format::{Guidance, GuidanceKind},
    mistakes::Place,
};

impl Checker<'_> {
    pub(super) fn guidance(&mut self, at: &Place, name: &str, guidance: &Guidance) {
        let is_command = guidance.kind == GuidanceKind::Command;
        let is_file_name = is_snake_case(&name.replace('-', "")) && !name.contains('_');
        self.require(at, is_file_name, "the name is lower-case words joined by hyphens");
        self.require(
            at,
            guidance.description.is_some() == (guidance.kind != GuidanceKind::Rule),
            "a command or a skill has a description, and a rule has none",
        );
        self.require(
            at,
            guidance.text.iter().any(|paragraph| paragraph.contains("{request}")) == is_command,
            "a command's text has `{request}`, and no other text has",
        );
        let is_taken = is_command && self.spec.prompts.contains_key(name);
        self.require(at, !is_taken, "a command is a prompt too, and a prompt has this name");
        self.mentions(at, guidance);
    }

    fn mentions(&mut self, at: &Place, guidance: &Guidance) {
        let mut known = guidance.needs.clone();
        for name in &guidance.needs {
            let Some(tool) = self.find(&at.key("needs"), "tool", name, &self.spec.tools) else {
                continue;
            };
            for (name, param) in self.spec.params(tool) {
                known.extend(param.choices.into_iter().chain([name]));
            }
        }
        // A word in double quotes keeps them, and so is not taken for a name.
        let words = guidance.text.iter().chain(&guidance.description).flat_map(|paragraph| {
            paragraph.split(|c: char| !c.is_alphanumeric() && !['_', '"'].contains(&c))
        });
        for word in words.filter(|word| word.contains('_') && is_snake_case(word)) {
            if !known.iter().any(|name| name == word)
                && self.find(&at.key("text"), "tool", word, &self.spec.tools).is_some()
            {
                self.found.add(&at.key("needs"), format!("the text also names `{word}`"));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    const TOOLS: &str = "say_hello: { description: Hi., effect: read, handler: true, params: { first_name: { type: string } } }";

    fn mistakes(rule: &str) -> String {
        let guidance = format!("habit: {{ kind: rule, {rule} }}");
        let loaded = crate::load_files([("tools/a.yaml", TOOLS), ("guidance.yaml", &*guidance)]);
        loaded.err().map(|mistakes| mistakes.to_string()).unwrap_or_default()
    }

    #[test]
    fn a_text_names_only_the_tools_that_it_needs_and_their_parameters() {
        assert_eq!(mistakes("needs: [say_hello], text: [Call say_hello with first_name.]"), "");
        for (rule, expected) in [
            ("text: [Call say_hallo.]", "unknown tool `say_hallo`; did you mean `say_hello`?"),
            ("text: [Call say_hello.]", "the text also names `say_hello`"),
            ("needs: [wave], text: [Wave.]", "unknown tool `wave`"),
        ] {
            assert!(mistakes(rule).contains(expected), "{rule}: {}", mistakes(rule));
        }
    }
}
