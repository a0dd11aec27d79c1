//! A crate's modules, and where each path that they mention leads. Code for tests is left out.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::{Item, Visibility};

use crate::tokens::{Mentions, Path, imports};

#[derive(Default)]
pub struct Crate {
    /// By their path from the crate's root.
    pub modules: BTreeMap<Path, Module>,
}

#[derive(Default)]
pub struct Module {
    pub file: String,
    /// What its code and its private `use` lines mention.
    pub mentions: Mentions,
    pub re_exports: Vec<Path>,
    defined: BTreeSet<String>,
    imported: BTreeMap<String, Path>,
    globs: Vec<Path>,
}

pub enum Target {
    Module(Path),
    /// Something that this module of the crate defines.
    ItemOf(Path),
    /// The path in another crate, from that crate's name on.
    Outside(Path),
}

impl Crate {
    pub fn read(root: &str, files: &BTreeMap<String, String>) -> Self {
        let mut read = Self::default();
        let folder = root.rsplit_once('/').expect("a crate's root lies in `src`").0;
        read.add(Vec::new(), root, &items_of(root, files), folder, files);
        read
    }

    fn add(
        &mut self,
        path: Path,
        file: &str,
        items: &[Item],
        folder: &str,
        files: &BTreeMap<String, String>,
    ) {
        let mut module = Module { file: file.into(), ..Module::default() };
        for item in items.iter().filter(|item| !is_for_tests(item)) {
            match item {
                Item::Mod(inner) => {
                    let name = inner.ident.to_string();
                    let folder = format!("{folder}/{name}");
                    let path = [path.clone(), vec![name]].concat();
                    if let Some((_, items)) = &inner.content {
                        self.add(path, file, items, &folder, files);
                    } else {
                        let flat =
                            Some(format!("{folder}.rs")).filter(|file| files.contains_key(file));
                        let file = flat.unwrap_or(format!("{folder}/mod.rs"));
                        self.add(path, &file, &items_of(&file, files), &folder, files);
                    }
                }
                Item::Use(line) => {
                    for (name, target) in imports(&line.tree) {
                        match line.vis {
                            Visibility::Inherited => module.mentions.paths.push(target.clone()),
                            _ => module.re_exports.push(target.clone()),
                        }
                        match name.as_str() {
                            "*" => module.globs.push(target),
                            _ => drop(module.imported.insert(name, target)),
                        }
                    }
                }
                other => {
                    module.defined.extend(name_of(other));
                    module.mentions.scan(other.to_token_stream());
                }
            }
        }
        self.modules.insert(path, module);
    }

    pub fn resolve(&self, from: &Path, path: &[String]) -> Target {
        self.follow(from, path, &mut Vec::new())
    }

    /// `open` has the names that are being looked up, since globs can import each other.
    fn follow(&self, from: &Path, path: &[String], open: &mut Vec<(Path, String)>) -> Target {
        let mut target = Target::Module(from.clone());
        for (index, name) in path.iter().enumerate() {
            target = match target {
                Target::Module(module) => match self.look_up(&module, name, open) {
                    Some(found) => found,
                    None if index == 0 => Target::Outside(vec![name.clone()]),
                    // A macro defines it.
                    None => Target::ItemOf(module),
                },
                Target::Outside(outer) => Target::Outside([outer, vec![name.clone()]].concat()),
                item => return item,
            };
        }
        target
    }

    fn look_up(&self, at: &Path, name: &str, open: &mut Vec<(Path, String)>) -> Option<Target> {
        let (module, child) = (&self.modules[at], [at.clone(), vec![name.into()]].concat());
        let question = (at.clone(), name.to_owned());
        match name {
            "crate" => Some(Target::Module(Vec::new())),
            "self" | "*" => Some(Target::Module(at.clone())),
            "super" => Some(Target::Module(at.split_last()?.1.into())),
            _ if self.modules.contains_key(&child) => Some(Target::Module(child)),
            _ if module.defined.contains(name) => Some(Target::ItemOf(at.clone())),
            _ if open.contains(&question) => None,
            _ => {
                open.push(question);
                let found = match module.imported.get(name) {
                    Some(path) => Some(self.follow(at, path, open)),
                    None => {
                        module.globs.iter().find_map(|glob| match self.follow(at, glob, open) {
                            Target::Module(other) => self.look_up(&other, name, open),
                            _ => None,
                        })
                    }
                };
                open.pop();
                found
            }
        }
    }
}

fn items_of(file: &str, files: &BTreeMap<String, String>) -> Vec<Item> {
    let text = files.get(file).unwrap_or_else(|| panic!("{file} is missing"));
    syn::parse_file(text).unwrap_or_else(|error| panic!("{file}: {error}")).items
}

fn is_for_tests(item: &Item) -> bool {
    let code = item.to_token_stream().into_iter().collect::<Vec<_>>();
    let mut attributes = code.chunks(2).take_while(|pair| pair[0].to_string() == "#");
    attributes.any(|pair| {
        let attribute = pair[1].to_string().replace(' ', "");
        attribute == "[cfg(test)]" || attribute.starts_with("[cfg(all(test,")
    })
}

fn name_of(item: &Item) -> Option<String> {
    let name = match item {
        Item::Const(item) => &item.ident,
        Item::Enum(item) => &item.ident,
        Item::Fn(item) => &item.sig.ident,
        Item::Static(item) => &item.ident,
        Item::Struct(item) => &item.ident,
        Item::Trait(item) => &item.ident,
        Item::Type(item) => &item.ident,
        _ => return None,
    };
    Some(name.to_string())
}
